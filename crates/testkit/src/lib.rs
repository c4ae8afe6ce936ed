//! Temporary databases, a test clock, and stand-ins (mock servers) for each vendor's protocol.

pub mod aiosmtpd;
pub mod aliyun;
pub mod chat;
pub mod clock;
pub mod database;
pub mod gateway;
pub mod imap;
pub mod link;
pub mod oauth;
pub mod pgbouncer;
mod port;
pub mod postgres;
pub mod push;
pub mod python;
pub mod rabbitmq;
pub mod robot;
pub mod smtp;
pub mod source;
pub mod stand_in;
mod supervisor;
mod templates;
pub mod tencent;
pub mod twilio;
mod wait;
pub mod webhook;
pub mod wechat;
