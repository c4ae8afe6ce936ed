//! One module for each screen of the console. No screen imports another.

pub mod account;
pub mod alerts;
pub mod announcements;
pub mod audit;
pub mod brand;
pub mod calls;
pub mod connections;
pub mod dead_letters;
pub mod embedding;
pub mod emergencies;
pub mod keys;
pub mod nodes;
pub mod organisations;
pub mod overview;
pub mod password_link;
pub mod providers;
pub mod recipients;
pub mod scenarios;
pub mod sending;
pub mod set_up;
pub mod settings;
pub mod sign_in;
pub mod staff;
pub mod support;
pub mod suppressions;
pub mod tasks;
pub mod templates;
pub mod upcoming;
pub mod webhooks;

pub mod home;
pub mod search;
