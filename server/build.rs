//! Builds the console's wasm bundle, and lists it with the styles in `assets.rs` for the server to embed.

use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

const WASM: &str = "wasm32-unknown-unknown";
const SOURCES: [&str; 8] =
    ["app", "crates/domain", "crates/i18n", "frontend", "style", "widget", "Cargo.toml", "Cargo.lock"];
const ASSETS: [(&str, &str); 10] = [
    ("icon.png", "image/png"),
    ("inbox-worker.js", "text/javascript; charset=utf-8"),
    ("console.css", "text/css; charset=utf-8"),
    ("console.js", "text/javascript; charset=utf-8"),
    ("console_bg.wasm", "application/wasm"),
    ("icon.svg", "image/svg+xml"),
    ("inbox.js", "text/javascript; charset=utf-8"),
    ("learner.css", "text/css; charset=utf-8"),
    ("lti.js", "text/javascript; charset=utf-8"),
    ("widget.js", "text/javascript; charset=utf-8"),
];

fn main() -> Result<()> {
    for source in SOURCES {
        println!("cargo::rerun-if-changed=../{source}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let release = env::var("PROFILE")? == "release";

    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    if env::var_os("CLIPPY_ARGS").is_some() {
        // Linting makes no binary, so it need not wait for the bundle.
        ASSETS.iter().try_for_each(|(name, _)| fs::write(out.join(name), ""))?;
        return list_assets(&out, release);
    }
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(build_wasm(&out, release)?)
        .web(true)?
        .omit_default_module_path(false)
        .out_name("console")
        .generate(&out)?;
    for name in ["console", "learner"] {
        fs::write(out.join(format!("{name}.css")), stylesheet(name)?)?;
    }
    fs::write(out.join("inbox.js"), script(&["follow", "page", "push"])?)?;
    fs::write(out.join("inbox-worker.js"), script(&["worker/push"])?)?;
    fs::write(out.join("lti.js"), script(&["follow", "lti"])?)?;
    fs::write(out.join("widget.js"), script(&["follow", "bell-look", "bell"])?)?;
    for name in ["icon.png", "icon.svg"] {
        fs::copy(format!("../style/{name}"), out.join(name))?;
    }
    list_assets(&out, release)
}

fn build_wasm(out: &Path, release: bool) -> Result<PathBuf> {
    // `out` is TARGET/PROFILE/build/PACKAGE/out. Cargo holds the lock on its own folder, so this
    // build has another, which tests and builds share.
    let target = out.ancestors().nth(4).context("OUT_DIR is not in a target folder")?.join("wasm");
    let profile = if release { "wasm-release" } else { "wasm-dev" };
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "-p", "frontend", "--target", WASM, "--profile", profile])
        .arg("--target-dir")
        .arg(&target)
        .status()?;
    ensure!(
        status.success(),
        "the console's bundle did not build. If its target is missing, run `rustup target add {WASM}`"
    );
    Ok(target.join(WASM).join(profile).join("frontend.wasm"))
}

/// The tokens, then `style/NAME/*.css` in the order of their names.
fn stylesheet(name: &str) -> Result<String> {
    let mut files = vec![PathBuf::from("../style/tokens.css")];
    for entry in fs::read_dir(format!("../style/{name}"))? {
        files.push(entry?.path());
    }
    files[1..].sort();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "css"));
    Ok(files.iter().map(fs::read_to_string).collect::<Result<_, _>>()?)
}

/// Files of `widget/` as they are written, in a scope of their own.
fn script(parts: &[&str]) -> Result<String> {
    let parts = parts.iter().map(|part| fs::read_to_string(format!("../widget/{part}.js")));
    Ok(format!("(() => {{\n\"use strict\";\n{}}})();\n", parts.collect::<Result<String, _>>()?))
}

fn list_assets(out: &Path, release: bool) -> Result<()> {
    let (mut hasher, mut list) = (DefaultHasher::new(), String::new());
    for (name, media_type) in ASSETS {
        let plain = out.join(name);
        let bytes = fs::read(&plain)?;
        bytes.hash(&mut hasher);
        let mut encoded = String::new();
        for (encoding, bytes) in compressed(name, &bytes, release)? {
            let path = out.join(format!("{name}.{encoding}"));
            fs::write(&path, bytes)?;
            write!(encoded, "({encoding:?}, include_bytes!({path:?})),")?;
        }
        write!(
            list,
            "Asset {{ name: {name:?}, media_type: {media_type:?}, \
             plain: include_bytes!({plain:?}), encoded: &[{encoded}] }},"
        )?;
    }
    let folder = format!("/assets/{:016x}", hasher.finish());
    let code = format!("pub const FOLDER: &str = {folder:?}; static ASSETS: &[Asset] = &[{list}];");
    Ok(fs::write(out.join("assets.rs"), code)?)
}

/// The smallest first. Browsers take Brotli only over HTTPS and from their own machine.
fn compressed(name: &str, mut bytes: &[u8], release: bool) -> Result<Vec<(&'static str, Vec<u8>)>> {
    // A debug bundle is large, slow to compress, and fetched only from this machine.
    if !release && name.ends_with(".wasm") {
        return Ok(Vec::new());
    }
    let (mut gzip, mut brotli) = (GzEncoder::new(Vec::new(), Compression::best()), Vec::new());
    gzip.write_all(bytes)?;
    brotli::BrotliCompress(&mut bytes, &mut brotli, &Default::default())?;
    Ok(vec![("br", brotli), ("gzip", gzip.finish()?)])
}
