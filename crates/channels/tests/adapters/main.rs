mod harness;
mod independent_mail_server;
mod settings;
mod smtp;
