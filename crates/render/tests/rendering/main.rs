mod built_ins;
mod channels;
mod checks;
mod harness;
mod language;
mod mail;
mod properties;
mod variables;
