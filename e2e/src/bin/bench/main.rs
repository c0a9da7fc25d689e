//! Measures operators against two plain clients, each run on a fresh control plane.
//! docs/reference/performance.md has the method.

mod chart;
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
use contender::{BARE, Contender, Driver, FAIR, OURS};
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
    /// Leave out the bare and the fair client
    #[arg(long)]
    alone: bool,
    /// Leave out the runs with `services: PerJob`
    #[arg(long)]
    skip_per_job: bool,
    /// Another operator to compare: a command that runs it against KUBECONFIG. A script must end in `exec`.
    #[arg(long = "operator", value_name = "NAME=COMMAND", value_parser = named_command)]
    operators: Vec<(String, String)>,
    /// Draw the main figures here, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

fn named_command(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, command)| (name.into(), command.into()))
        .ok_or("write NAME=COMMAND")
}

fn contenders(workload: Workload, flags: &Flags) -> Vec<Contender> {
    let ours = Driver::Command(format!(
        "prlimit --data={MEMORY_CAP} tfjob-operator controller --read-logs --metrics-bind-address 0 --health-probe-bind-address 0"
    ));
    let mut contenders = Vec::new();
    let mut add = |name: &str, driver: &Driver, run_policy| {
        contenders.push(Contender {
            name: name.into(),
            driver: driver.clone(),
            run_policy,
        })
    };
    if workload.has_yardstick() && !flags.alone {
        add(BARE, &Driver::BareClient, "");
        // These two create their pods themselves, so a fair client would only repeat the bare one.
        if !matches!(workload, Workload::Recovery | Workload::Verbose) {
            add(FAIR, &Driver::FairClient, "");
        }
    }
    if workload.has_kubelet() {
        add(&format!("{OURS}, in place"), &Driver::Chart, "supervise: true");
        add(&format!("{OURS}, new pods"), &Driver::Chart, "");
    } else {
        add(OURS, &ours, "");
    }
    if matches!(workload, Workload::Many | Workload::Tenfold | Workload::Teams) && !flags.skip_per_job && !flags.alone {
        add(&format!("{OURS}, PerJob"), &ours, "services: PerJob");
    }
    for (name, command) in flags.operators.iter().filter(|_| workload.is_compared()) {
        add(name, &Driver::Command(command.clone()), "");
    }
    contenders
}

fn main() {
    let flags = Flags::parse();
    let mut report = Report::default();
    let all = <Workload as clap::ValueEnum>::value_variants();
    for workload in if flags.workloads.is_empty() {
        all
    } else {
        &flags.workloads
    } {
        let contenders = contenders(*workload, &flags);
        // The contenders take turns, so that a spell of noise on the machine affects them all.
        for contender in (0..flags.repeats).flat_map(|_| &contenders) {
            let figures = workload.run(contender, flags.scale);
            eprintln!("{workload:?}, {}: {figures:.3?}", contender.name);
            report.add(*workload, &contender.name, figures);
        }
    }
    print!("{}", report.table());
    if let Some(file) = flags.chart {
        std::fs::write(file, chart::draw(&report)).unwrap();
    }
}
