//! The files that have unit tests. Compiling the whole engine a second time for them would take minutes.
#![allow(dead_code, reason = "the engine uses the rest")]

#[path = "../src/base/vault/cipher.rs"]
mod cipher;
#[path = "../src/base/clock.rs"]
mod clock;
#[path = "../src/base/csv_file.rs"]
mod csv_file;
#[path = "../src/people/normalise.rs"]
mod normalise;
#[path = "../src/intake/deadlines/typed_times.rs"]
mod typed_times;

use engine::{Result, time_zone};
