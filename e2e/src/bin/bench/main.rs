//! Measures operators against a bare client, each run on a fresh control plane. docs/performance.md has the method.

mod contender;
mod kubelets;
mod ports;
mod recovery;
mod report;
mod reviews;
mod stage;
mod statistics;
mod supervisors;
mod tally;
mod tenants;
mod workloads;

use clap::Parser;
use contender::{BARE, Contender, OURS};
use report::Report;
use std::path::PathBuf;
use workloads::Workload;

/// The chart's memory limit for the controller.
const MEMORY_CAP: usize = 512 << 20;

#[derive(Parser)]
struct Flags {
    /// Which workloads to run [default: all]
    #[arg(long, value_delimiter = ',')]
    workloads: Vec<Workload>,
    /// How often to repeat each run
    #[arg(long, default_value_t = 3)]
    repeats: usize,
    /// Multiplies the size of stuck, heavy, verbose, parked, flood, reports, silent, failures and supervisors
    #[arg(long, default_value_t = 1.)]
    scale: f64,
    /// Run this operator alone, with nothing to compare it to
    #[arg(long)]
    alone: bool,
    /// Leave out the runs with `services: PerJob`
    #[arg(long)]
    skip_per_job: bool,
    /// Another operator to compare: a command that runs it against KUBECONFIG. A script must end in `exec`.
    #[arg(long = "operator", value_name = "NAME=COMMAND", value_parser = named_command)]
    operators: Vec<(String, String)>,
    /// Draw the launch times here, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

fn named_command(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, command)| (name.into(), command.into()))
        .ok_or("write NAME=COMMAND")
}

fn main() {
    let flags = Flags::parse();
    let ours = Some(format!(
        "prlimit --data={MEMORY_CAP} tfjob-operator controller --read-logs --metrics-bind-address 0 --health-probe-bind-address 0"
    ));
    let contender = |name: &str, command, run_policy| Contender {
        name: name.into(),
        command,
        run_policy,
    };
    let mut report = Report::default();
    let all = <Workload as clap::ValueEnum>::value_variants();
    for workload in if flags.workloads.is_empty() {
        all
    } else {
        &flags.workloads
    } {
        let has_many_jobs = matches!(workload, Workload::Many | Workload::Tenfold | Workload::Teams);
        let mut contenders = Vec::from_iter(workload.has_yardstick().then(|| contender(BARE, None, "")));
        if workload.has_kubelet() {
            contenders.push(contender("new pods", None, ""));
            contenders.push(contender("in place", None, "supervise: true"));
        } else {
            contenders.push(contender(OURS, ours.clone(), ""));
        }
        if has_many_jobs && !flags.skip_per_job {
            contenders.push(contender("tfjob-operator, PerJob", ours.clone(), "services: PerJob"));
        }
        if workload.is_compared() {
            contenders.extend(
                flags
                    .operators
                    .iter()
                    .map(|(name, command)| contender(name, Some(command.clone()), "")),
            );
        }
        contenders.retain(|contender| !flags.alone || contender.name == OURS || workload.has_kubelet());
        // The contenders take turns, so that a spell of noise on the machine affects them all.
        for contender in (0..flags.repeats).flat_map(|_| &contenders) {
            let figures = workload.run(contender, flags.scale);
            eprintln!("{workload:?}, {}: {figures:.3?}", contender.name);
            report.add(*workload, &contender.name, figures);
        }
    }
    print!("{}", report.table());
    if let Some(file) = flags.chart {
        std::fs::write(file, report.chart()).unwrap();
    }
}
