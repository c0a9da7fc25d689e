//! Runs the real cache, planner and executor against a model cluster, through seeded histories of faults.
//!
//! Most histories are random steps, during which the oracle checks bounds. The rest consist of episodes, each with one
//! fault. After an episode, the job's outcome and counts must be exactly as expected. In both sorts of history, ranks
//! may crash or hang when they lose a peer. Half of the jobs are supervised, and must meet the same expectations.
//!
//! `TFJOB_SEEDS=FIRST..END` picks the histories. A failure prints its seed, and the history shrunk to its fewest steps.

mod episode;
mod expectation;
mod history;
mod kubelet;
mod kueue;
mod model;
mod oracle;
mod ranks;
mod run;
mod specs;
mod supervisors;

use crate::metrics::Metrics;
use history::History;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::{iter, thread};
use tfjob_api::Kind;

/// Returns the job's kind and the reason for which it ended, or what went wrong and the shortest history that shows it.
fn play(seed: u64, metrics: &Metrics) -> Result<(Kind, String), String> {
    let history = History::generate(seed);
    let history = if seed % 2 == 1 {
        history.supervised(seed)
    } else {
        history
    };
    match run::play(&history, metrics) {
        Ok(reason) => Ok((history.kind, reason)),
        Err(_) => {
            let history = history.shrink(|history| run::play(history, metrics).is_err());
            Err(format!("{}\n{history}", run::play(&history, metrics).unwrap_err()))
        }
    }
}

#[test]
fn invariants_hold_through_any_history_of_faults() {
    let seeds =
        std::env::var("TFJOB_SEEDS").unwrap_or(if cfg!(debug_assertions) { "0..500" } else { "0..5000" }.into());
    let (first, end) = seeds.split_once("..").expect("TFJOB_SEEDS is FIRST..END");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    assert!(!seeds.is_empty(), "TFJOB_SEEDS names no seed");
    let unplayed = Mutex::new(seeds.clone());
    let endings = Mutex::new(BTreeMap::<_, u32>::new());
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                let metrics = Metrics::new(&prometheus::Registry::new()).unwrap();
                for seed in iter::from_fn(|| unplayed.lock().next()) {
                    let ending = play(seed, &metrics).unwrap_or_else(|failure| {
                        // One failure is enough, so the other threads get no more seeds.
                        *unplayed.lock() = 0..0;
                        panic!("seed {seed}: {failure}")
                    });
                    *endings.lock().entry(ending).or_default() += 1;
                }
            });
        }
    });
    let endings = endings.into_inner();
    println!("{} histories ended: {endings:?}", seeds.end - seeds.start);
    // Histories that all ended alike would prove little.
    let has_both_outcomes = |kind| {
        let mut reasons = endings.keys().filter(|(of, _)| *of == kind).map(|(_, reason)| reason);
        reasons.clone().any(|reason| reason == "Completed") && reasons.any(|reason| reason != "Completed")
    };
    assert!(Kind::all().all(has_both_outcomes) || seeds.count() < 500, "{endings:?}");
}

/// These cases are too rare for the usual seeds. Each seed reproduces its case only while the generator is unchanged.
#[test]
fn invariants_hold_through_rare_orders_of_events() {
    let metrics = Metrics::new(&prometheus::Registry::new()).unwrap();
    for (seed, case) in [
        (
            33_155,
            "two workers crash before the chief that took them down, which is under Never",
        ),
        (
            34_108,
            "a worker crashes while the exit of a server on its node is still unexplained",
        ),
        (
            177_443,
            "a pod is deleted after the write of its crash has gone unanswered",
        ),
        (
            861_469,
            "two controllers in turn are refused when they stop a crashed pod of a failed job",
        ),
    ] {
        if let Err(violation) = run::play(&History::generate(seed), &metrics) {
            panic!("{case}: {violation}");
        }
    }
}
