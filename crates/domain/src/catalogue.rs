//! Templates, scenarios and providers.

pub mod brand;
pub mod category;
pub mod message;
pub mod pause;
pub mod provider;
pub mod scenario;
pub mod template;
