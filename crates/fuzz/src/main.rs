//! Coverage-guided fuzzing of the parser that `PARSER` names. Run it with `scripts/fuzz`.
#![no_main]

static PARSER: std::sync::LazyLock<fn(&[u8])> = std::sync::LazyLock::new(|| {
    let name = std::env::var("PARSER").unwrap_or_default();
    fuzz::PARSERS.into_iter().find(|(one, _)| *one == name).expect("PARSER names a folder of crates/fuzz/seeds").1
});

// Its own hook would also abort at a panic that the parser catches.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |bytes: &[u8]| PARSER(bytes));
