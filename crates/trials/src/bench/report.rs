use std::time::Duration;

use trials::Node;

pub struct Figure {
    pub what: String,
    pub value: f64,
    target: Option<Target>,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    Under(f64),
}

impl Figure {
    pub fn new(what: &str, value: f64) -> Self {
        Self { what: what.to_owned(), value, target: None }
    }

    pub fn rate(what: &str, count: usize, took: Duration) -> Self {
        Self::new(what, count as f64 / took.as_secs_f64())
    }

    /// In milliseconds, by nearest rank.
    pub fn percentile(what: &str, percent: usize, times: &mut [Duration]) -> Self {
        times.sort();
        Self::new(what, times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3)
    }

    pub fn peak_memory(what: &str, node: &Node) -> Option<Self> {
        node.peak_memory().map(|bytes| Self::new(&format!("{what}, MB"), bytes as f64 / 1e6))
    }

    pub fn aiming(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }
}

pub fn print_heading() {
    print_row("", ["median", "lowest", "highest"].map(String::from), "target");
}

/// Every run gives the same figures, in the same order.
pub fn print(title: &str, runs: &[Vec<Figure>]) {
    println!("\n{title}");
    for (index, figure) in runs[0].iter().enumerate() {
        let (values, median) = (sorted(runs, index), median(runs, index));
        let verdict = |met| if met { "met" } else { "MISSED" };
        let target = figure.target.map(|target| match target {
            Target::AtLeast(bound) => format!("at least {bound}: {}", verdict(median >= bound)),
            Target::Under(bound) => format!("under {bound}: {}", verdict(median < bound)),
        });
        let decimals = usize::from(median < 100.0) + usize::from(median < 10.0);
        let values = [median, values[0], values[values.len() - 1]].map(|value| format!("{value:.decimals$}"));
        print_row(&figure.what, values, &target.unwrap_or_default());
    }
}

/// Returns the median of the figure at `index` over all runs.
pub fn median(runs: &[Vec<Figure>], index: usize) -> f64 {
    let (values, last) = (sorted(runs, index), runs.len() - 1);
    values[last / 2].midpoint(values[last.div_ceil(2)])
}

/// Each sample has the same figures. Gives each one's median in the first quarter of the samples, and in the last.
pub fn first_and_last_quarter(samples: &[Vec<Figure>]) -> impl Iterator<Item = Figure> {
    let quarter = samples.len().div_ceil(4);
    let ends = [("first", &samples[..quarter]), ("last", &samples[samples.len() - quarter..])];
    samples[0].iter().enumerate().flat_map(move |(index, figure)| {
        ends.map(|(which, part)| Figure::new(&format!("{}, {which} quarter", figure.what), median(part, index)))
    })
}

fn sorted(runs: &[Vec<Figure>], index: usize) -> Vec<f64> {
    let mut values: Vec<f64> = runs.iter().map(|run| run[index].value).collect();
    values.sort_by(f64::total_cmp);
    values
}

fn print_row(what: &str, [median, lowest, highest]: [String; 3], target: &str) {
    println!("{}", format!("  {what:<44}{median:>9}{lowest:>9}{highest:>9}   {target}").trim_end());
}
