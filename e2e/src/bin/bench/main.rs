//! Measures operators against a bare client, each run on a fresh control plane. docs/performance.md has the method.

mod report;
mod stage;
mod tally;
mod workloads;

use clap::Parser;
use report::Report;
use std::path::PathBuf;
use workloads::Workload;

#[derive(Parser)]
struct Flags {
    /// Which workloads to run [default: all]
    #[arg(long, value_delimiter = ',')]
    workloads: Vec<Workload>,
    /// How often to repeat each run
    #[arg(long, default_value_t = 3)]
    repeats: usize,
    /// Another operator to compare: a command that runs it against KUBECONFIG. A script must end in `exec`.
    #[arg(long = "operator", value_name = "NAME=COMMAND", value_parser = named_command)]
    operators: Vec<(String, String)>,
    /// Draw the launch times here, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

fn named_command(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, command)| (name.into(), command.into())).ok_or("write NAME=COMMAND")
}

#[derive(Clone)]
pub struct Contender {
    pub name: String,
    /// None for the bare client.
    pub command: Option<String>,
    /// The `runPolicy` fields of its jobs, in YAML.
    pub run_policy: &'static str,
}

pub const BARE: &str = "bare client";
pub const OURS: &str = "tfjob-operator";

fn main() {
    let flags = Flags::parse();
    let ours = Some("tfjob-operator controller --metrics-bind-address 0 --health-probe-bind-address 0".to_owned());
    let contender = |name: &str, command, run_policy| Contender { name: name.into(), command, run_policy };
    let mut report = Report::default();
    let all = <Workload as clap::ValueEnum>::value_variants();
    for workload in if flags.workloads.is_empty() { all } else { &flags.workloads } {
        let has_many_jobs = matches!(workload, Workload::Many | Workload::Tenfold);
        let mut contenders =
            Vec::from_iter((workload.is_compared() || has_many_jobs).then(|| contender(BARE, None, "")));
        contenders.push(contender(OURS, ours.clone(), ""));
        if has_many_jobs {
            contenders.push(contender("tfjob-operator, PerJob", ours.clone(), "services: PerJob"));
        }
        let others = flags.operators.iter().filter(|_| workload.is_compared());
        contenders.extend(others.map(|(name, command)| contender(name, Some(command.clone()), "")));
        // Taking turns spreads a noisy spell over all of them.
        for contender in (0..flags.repeats).flat_map(|_| &contenders) {
            let figures = workload.run(contender);
            eprintln!("{workload:?}, {}: {figures:.3?}", contender.name);
            report.add(*workload, &contender.name, figures);
        }
    }
    print!("{}", report.table());
    if let Some(file) = flags.chart {
        std::fs::write(file, report.chart()).unwrap();
    }
}
