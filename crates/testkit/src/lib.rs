pub mod aiosmtpd;
mod patience;
pub mod smtp;
