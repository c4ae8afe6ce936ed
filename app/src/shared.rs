//! Components that several screens use. They are specific to Belfry's features, so they are not in the kit.

pub mod answers;
pub mod descriptions;
pub mod erase;
pub mod first_steps;
pub mod group_choices;
pub mod language;
pub mod not_found;
pub mod passwords;
pub mod resending;
pub mod settings_fields;
pub mod signed_out_layout;
pub mod tasks;
pub mod usage;
pub mod viewer;

pub mod locales;
pub mod planned;
pub mod sheets;
pub mod variable_fields;
