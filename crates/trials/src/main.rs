mod bench;

use clap::Parser;

/// Trials of a built belfry, from outside
#[derive(Parser)]
enum Trial {
    /// Measures speed and memory, and checks that nothing was lost meanwhile
    Bench(bench::Bench),
}

// One thread, to leave the rest of the machine to what is measured.
#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    match Trial::parse() {
        Trial::Bench(bench) => bench.run().await,
    }
}
