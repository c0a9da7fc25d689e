//! Tests with real queues and gang schedulers, against any cluster that has them and the operator.
//! docs/contributing/developing.md says how to run them.

mod gangs;
mod kueue;

use serde_json::{Value, json};
use std::sync::LazyLock;
use tfjob_api::Kind;
use tfjob_e2e::jobs::{job, merged, pod_specs, with_pod, yaml};
use tfjob_e2e::{eventually, shell::Shell, space::Space};

static SHELL: LazyLock<Shell> = LazyLock::new(Shell::from_environment);

/// Whether the cluster has the peer's CRD. If it does not, this prints that the test is left out.
fn has_crd(name: &str, peer: &str) -> bool {
    let is_there = !SHELL
        .run(&format!("kubectl get crd {name} --ignore-not-found"))
        .is_empty();
    if !is_there {
        println!("LEFT OUT: this cluster has no {peer}");
    }
    is_there
}

fn requesting(job: Value, cpu: &str) -> Value {
    with_pod(job, "", &format!("resources: {{requests: {{cpu: {cpu}}}}}"))
}
