//! A shell script that manages a server, and reads commands from its standard input. The input closes whenever this
//! process exits, even by a crash, and the script then stops the server.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

pub(crate) struct Supervisor(Child);

impl Supervisor {
    pub fn start(script: &mut Command) -> Self {
        Self(script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("sh runs"))
    }

    /// Keeps the server running until the process `parent` exits, even after this process exits.
    pub fn hand_over(mut self, parent: u32) {
        let wait = format!("while kill -0 {parent} 2>/dev/null; do sleep 1; done");
        let mut holder = Command::new("sh");
        holder.args(["-c", &wait]).stdout(self.0.stdin.take().expect("it is piped")).stderr(Stdio::null());
        std::mem::forget((holder.process_group(0).spawn().expect("sh runs"), self));
    }

    /// Sends a command, and waits for the line that the script prints when it has finished.
    pub fn order(&mut self, order: &str) {
        writeln!(self.0.stdin.as_ref().expect("it is piped"), "{order}").expect("the keeper listens");
        let said = BufReader::new(self.0.stdout.as_mut().expect("it is piped")).lines().next();
        assert!(matches!(said, Some(Ok(_))), "the server could not {order}. `make test` installs it");
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // `wait` closes the script's standard input, which makes it exit.
        self.0.wait().ok();
    }
}
