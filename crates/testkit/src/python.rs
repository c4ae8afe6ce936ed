use std::path::{Path, PathBuf};

/// The one that `scripts/python-tools` sets up, unless `BELFRY_TEST_PYTHON` names another.
pub fn interpreter() -> PathBuf {
    let ours = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/python/bin/python");
    std::env::var_os("BELFRY_TEST_PYTHON").map_or_else(ours, PathBuf::from)
}
