use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Returns `BELFRY_TEST_PYTHON` if set, or else the Python that `scripts/python-tools` installs.
pub fn interpreter() -> PathBuf {
    let ours = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/python/bin/python");
    std::env::var_os("BELFRY_TEST_PYTHON").map_or_else(ours, PathBuf::from)
}

/// Runs a command of `python/peers.py`.
pub fn peer(command: &str, input: &Value) -> Value {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("python/peers.py");
    let ended = Command::new(interpreter())
        .arg(script)
        .args([command, &input.to_string()])
        .output()
        .expect("run scripts/python-tools");
    serde_json::from_slice(&ended.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&ended.stderr)))
}
