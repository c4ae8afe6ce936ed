//! The history, explanations of it, resending and erasure.

mod answers;
mod calls;
mod explanations;
mod guardians;
mod history;
mod personal_data;
mod resend;
mod timeline;

pub use calls::FAULTS_KEPT;
