//! Coverage-guided fuzzing of the parser that `PARSER` names. Run it with `scripts/fuzz`.
#![no_main]

static PARSER: std::sync::LazyLock<fn(&[u8])> = std::sync::LazyLock::new(|| {
    let name = std::env::var("PARSER").unwrap_or_default();
    fuzz::PARSERS.into_iter().find(|(one, _)| *one == name).expect("PARSER names a folder of crates/fuzz/seeds").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));
