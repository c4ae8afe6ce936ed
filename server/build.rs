//! Builds the console's wasm bundle, and lists it with the styles in `assets.rs` for the server to embed.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

const WASM: &str = "wasm32-unknown-unknown";
const SOURCES: [&str; 8] =
    ["app", "crates/domain", "crates/i18n", "frontend", "style", "widget", "Cargo.toml", "Cargo.lock"];
/// The files of `leptos-tiptap` that the visual editor imports. The first has Tiptap and ProseMirror.
const TIPTAP: [&str; 17] = [
    "bridge_runtime",
    "tiptap_blockquote",
    "tiptap_bold",
    "tiptap_bullet_list",
    "tiptap_document",
    "tiptap_gapcursor",
    "tiptap_hard_break",
    "tiptap_heading",
    "tiptap_history",
    "tiptap_horizontal_rule",
    "tiptap_italic",
    "tiptap_link",
    "tiptap_list_item",
    "tiptap_ordered_list",
    "tiptap_paragraph",
    "tiptap_strike",
    "tiptap_text",
];
const SCRIPT: &str = "text/javascript; charset=utf-8";
const ASSETS: [(&str, &str); 12] = [
    ("editor.js", SCRIPT),
    ("icon.png", "image/png"),
    ("inbox-worker.js", SCRIPT),
    ("console.css", "text/css; charset=utf-8"),
    ("console.js", SCRIPT),
    ("parts.js", SCRIPT),
    ("parts.json", "application/json"),
    ("icon.svg", "image/svg+xml"),
    ("inbox.js", SCRIPT),
    ("learner.css", "text/css; charset=utf-8"),
    ("lti.js", SCRIPT),
    ("widget.js", SCRIPT),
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
        assets().try_for_each(|(name, _)| fs::write(out.join(name), ""))?;
        return list_assets(&out, release);
    }
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(split_wasm(&build_wasm(&out, release)?, &out)?)
        // The parts link to these.
        .keep_lld_exports(true)
        .demangle(false)
        .remove_name_section(true)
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
    let editor =
        ["schema", "paste", "tools", "mount"].map(|part| fs::read_to_string(format!("../widget/editor/{part}.js")));
    fs::write(out.join("editor.js"), editor.into_iter().collect::<Result<String, _>>()?)?;
    let tiptap = package_folder("leptos-tiptap")?.join("src/js/generated");
    for name in TIPTAP.map(|name| format!("{name}.js")) {
        fs::write(out.join(&name), fs::read(tiptap.join(name))?)?;
    }
    for name in ["icon.png", "icon.svg"] {
        fs::copy(format!("../style/{name}"), out.join(name))?;
    }
    list_assets(&out, release)
}

fn assets() -> impl Iterator<Item = (String, &'static str)> {
    let own = ASSETS.into_iter().map(|(name, media_type)| (name.to_owned(), media_type));
    own.chain(TIPTAP.map(|name| (format!("{name}.js"), SCRIPT)))
}

/// Where Cargo has unpacked a package that is never compiled. Only its scripts are used, so that the console's bundle
/// does not grow, and the build needs no Node.js.
fn package_folder(name: &str) -> Result<PathBuf> {
    let metadata = Command::new(env::var("CARGO")?)
        .args([
            "metadata",
            "--locked",
            "--format-version",
            "1",
            "--features",
            "frontend/scripts",
            "--filter-platform",
            &env::var("TARGET")?,
        ])
        .current_dir("..")
        .output()?;
    ensure!(metadata.status.success(), "{}", String::from_utf8_lossy(&metadata.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&metadata.stdout)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    let manifest =
        package.and_then(|package| package["manifest_path"].as_str()).context("the package is not listed")?;
    Ok(Path::new(manifest).with_file_name(""))
}

fn build_wasm(out: &Path, release: bool) -> Result<PathBuf> {
    // `out` is TARGET/PROFILE/build/PACKAGE/out. Cargo holds the lock on its own folder, so this
    // build has another, which tests and builds share.
    let target = out.ancestors().nth(4).context("OUT_DIR is not in a target folder")?.join("wasm");
    let profile = if release { "wasm-release" } else { "wasm-dev" };
    let status = Command::new(env::var("CARGO")?)
        .args(["rustc", "--locked", "-p", "frontend", "--target", WASM, "--profile", profile])
        .arg("--target-dir")
        .arg(&target)
        .args(["--", "-C", "link-arg=--emit-relocs"])
        .status()?;
    ensure!(
        status.success(),
        "the console's bundle did not build. If its target is missing, run `rustup target add {WASM}`"
    );
    Ok(target.join(WASM).join(profile).join("frontend.wasm"))
}

/// Moves the code that only some screens use into files of its own, and returns the rest.
fn split_wasm(whole: &Path, out: &Path) -> Result<PathBuf> {
    parts(out)?.iter().try_for_each(|name| fs::remove_file(out.join(name)))?;
    let (bytes, main) = (fs::read(whole)?, out.join("main.part"));
    let mut options = wasm_split_cli_support::Options::new(&bytes);
    (options.output_dir, options.main_out_path) = (out, &main);
    (options.link_name, options.main_module) = ("./parts.js", "./console.js");
    let split = wasm_split_cli_support::transform(options).map_err(|error| anyhow!("{error:?}"))?;
    fs::write(out.join("parts.json"), serde_json::to_vec(&BTreeMap::from_iter(split.prefetch_map))?)?;
    Ok(main)
}

/// The names of the bundle's files, which depend on how the parts share code.
fn parts(out: &Path) -> Result<Vec<String>> {
    let names = fs::read_dir(out)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<Result<Vec<_>>>()?;
    names.retain(|name| name.ends_with(".wasm"));
    names.sort();
    Ok(names)
}

/// The tokens, then `style/NAME/*.css` in the order of their names, then the styles of a letter.
fn stylesheet(name: &str) -> Result<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(format!("../style/{name}"))? {
        files.push(entry?.path());
    }
    files.sort();
    files.insert(0, PathBuf::from("../style/tokens.css"));
    files.push(PathBuf::from("../style/formatted.css"));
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
    for (name, media_type) in assets().chain(parts(out)?.into_iter().map(|name| (name, "application/wasm"))) {
        let plain = out.join(&name);
        let bytes = fs::read(&plain)?;
        bytes.hash(&mut hasher);
        let mut encoded = String::new();
        for (encoding, bytes) in compressed(&name, &bytes, release)? {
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
