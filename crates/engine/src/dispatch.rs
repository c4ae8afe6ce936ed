//! Sends what is due: a lane for each channel claims, sends and records.

mod attachments;
mod callbacks;
mod claim;
mod digests;
mod direct;
mod doubt;
mod due;
mod lane;
mod mailboxes;
mod own_lanes;
mod prober;
mod receipts;
mod record;
mod rescuer;
mod routing;
mod send;
mod side_effects;
mod waiting;
mod webhooks;

pub(crate) use attachments::AttachmentCache;
pub use callbacks::VendorRequest;
pub(crate) use direct::{Additions, ProviderFilter};
pub(crate) use lane::Lane;
