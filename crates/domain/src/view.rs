//! Types that only Belfry's own pages use. Unlike `wire`, they may change in any release.

pub mod access;
pub mod announcement;
pub mod connector;
pub mod family;
pub mod history;
pub mod inbox;
pub mod install;
pub mod logs;
pub mod node;
pub mod organisation;
pub mod overview;
pub mod roster;
pub mod scenario;
pub mod support;
pub mod template;
pub mod upcoming;

pub mod home;
pub mod letter;
