//! The components from which console screens are built.
//!
//! Each component returns an `AnyView` and has no type parameter, so the wasm bundle contains it only once. The few
//! generic functions are thin wrappers around non-generic ones.

mod badge;
pub mod browser;
mod button;
mod choice;
mod confirm;
mod copy;
mod dialog;
mod editor;
mod field;
mod file;
mod filter;
mod form;
mod icon;
mod keyed;
mod leaving;
mod load;
mod message;
mod navigate;
mod page;
mod problem;
mod qr;
mod rebuild;
mod table;
mod tabs;
mod time;
mod timeline;
mod toast;
mod unsaved;
mod upload;

pub use badge::{Badge, Tone, Toned, status_badge};
pub use button::{Button, DownloadButton, LinkButton, Look, SubmitButton};
pub use choice::{Checkbox, Checkboxes, Choice, Radios, Select, choices};
pub use confirm::Confirm;
pub use copy::{Copyable, ShownOnce};
pub use dialog::{Dialog, dialog_footer};
pub use editor::{Editing, Editor, insert_into_editor};
pub use field::{FieldGroup, TextArea, TextField};
pub use file::{FileButton, PickButton, Picked};
pub use filter::{Filter, Filtered};
pub use form::{Fields, Form, Seen, Submission};
pub use icon::Icon;
pub use keyed::{each, rebuild_on};
pub use leaving::{Changes, ask_before_leaving, check_before_leaving};
pub use load::{Loads, load};
pub use message::{MailTab, message_view};
pub use navigate::use_navigate;
pub use page::{Card, EmptyState, Fact, Facts, PageHeader, Section, tab_title};
pub use problem::{Note, problem_note};
pub use qr::Qr;
pub use rebuild::always_rebuild;
pub use table::{Pager, Table};
pub use tabs::Tabs;
pub use time::{from_input, local_time, planned_time, to_input, worded_time};
pub use timeline::{Moment, Timeline};
pub use toast::{Toaster, Toasts};
pub use unsaved::UnsavedCopy;
pub use upload::upload;

use crate::paths::Query;

/// Sets up the context that the components share. The console calls this once, at its root.
pub fn provide() {
    browser::watch_hydration();
    leaving::watch();
    leptos::context::provide_context(Loads::default());
    leptos::context::provide_context(Toasts::default());
}
