//! Tests on real nodes. The operator runs as pods, installed by the chart and bound by its roles.

mod availability;
mod clean_up;
mod endings;
mod evidence;
mod faults;
mod hangs;
mod in_place;
mod kinds;
mod launchers;
mod lost_nodes;
mod manual;
mod migration;
mod mpi;
mod outputs;
mod plugin;
mod pods;
mod progress;
mod projects;
mod pytorch;
mod releases;
mod sdk;
mod stacks;
mod sweeps;
mod tensorflow;
mod turns;
mod ui;

use serde_json::{Value, json};
use std::sync::LazyLock;
use tfjob_api::Kind;
use tfjob_e2e::jobs::{job, merged, pod_specs, summary, tfjob, with_pod, yaml};
use tfjob_e2e::{eventually, shell::Shell, space::Space};
use turns::{Mode, Need, exclusive, in_both_modes, shared, take, training};

/// The arguments of `helm install`, with every kind on.
fn release() -> String {
    let kinds = Vec::from_iter(Kind::distinct().map(|kind| kind.to_string())).join(",");
    format!("tfjob charts/tfjob-operator -n tfjob-system --wait --set 'kinds={{{kinds}}}'")
}

static SHELL: LazyLock<Shell> = LazyLock::new(|| {
    let shell = Shell::from_environment();
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "tfjob-system", "labels": labels}});
    shell.run_with(
        &format!("kubectl apply -f -; helm upgrade --install {}", release()),
        &namespace.to_string(),
    );
    shell
});

/// Submits a manifest from `docs/examples`, after `edit` has changed its job.
fn submit_example(space: &Space, name: &str, edit: impl FnOnce(&mut Value)) {
    let mut objects = Vec::from_iter(
        SHELL
            .run(&format!("cat docs/examples/{name}.yaml"))
            .split("\n---\n")
            .map(yaml),
    );
    edit(&mut objects[0]);
    space.kubectl("create configmap example-programs --from-file docs/examples/programs");
    SHELL.run_with(
        &format!("kubectl -n {} apply -f -", space.name),
        &String::from_iter(objects.iter().map(Value::to_string)),
    );
}

/// Has every role run a Python program in a framework's image. A PyTorchJob's runs under torchrun.
fn with_python(mut job: Value, image: &str, program: &str) -> Value {
    let launcher = if job["kind"] == "PyTorchJob" {
        "python -m torch.distributed.run --nproc-per-node=1 --no-python"
    } else {
        ""
    };
    let command = Vec::from_iter(launcher.split_whitespace().chain(["python", "-c", program]));
    for spec in pod_specs(&mut job) {
        spec["containers"][0]["image"] = image.into();
        spec["containers"][0]["command"] = json!(command);
    }
    job
}

fn message(job: &Value) -> &str {
    job["status"]["message"].as_str().unwrap_or_default()
}

/// The saved log of an entry in the job's history.
fn kept_log(space: &Space, job: &Value, entry: usize) -> String {
    let status = &job["status"];
    let config_map = space.get(&format!("configmaps/{}", status["evidence"].as_str().unwrap()));
    config_map["data"][status["history"][entry]["log"].as_str().unwrap()]
        .as_str()
        .unwrap()
        .to_owned()
}

/// Sets an example's one environment variable, which says how long it trains.
fn set_length(job: &mut Value, length: u32) {
    pod_specs(job).for_each(|spec| spec["containers"][0]["env"][0]["value"] = length.to_string().into());
}

fn losses(log: &str) -> Vec<f64> {
    log.lines()
        .filter_map(|line| line.split_once(" loss ")?.1.split(' ').next()?.parse().ok())
        .collect()
}

#[track_caller]
fn assert_learned(log: &str) {
    assert!(
        matches!(losses(log)[..], [first, .., last] if last < first / 4.),
        "{log}"
    );
}

/// A job that mounts a folder of this machine at `/gate`. In its script, `pass NAME` waits for the test to open NAME.
fn gated(space: &Space, kind: Kind, name: &str, roles: &str, script: &str, fields: &str) -> Value {
    let folder = SHELL.state.join(format!("gate-{}", space.name));
    std::fs::create_dir_all(&folder).unwrap();
    let script = format!("pass() {{ until [ -e /gate/$1 ]; do sleep 1; done; }}; {script}");
    let volume = json!({"name": "gate", "hostPath": {"path": folder}});
    with_pod(
        job(kind, name, roles, &script, fields),
        &format!("volumes: [{volume}]"),
        "volumeMounts: [{name: gate, mountPath: /gate}]",
    )
}

fn open(space: &Space, gate: &str) {
    std::fs::write(SHELL.state.join(format!("gate-{}/{gate}", space.name)), "").unwrap();
}

fn evict(space: &Space, pod: &str) {
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    space.create(&format!("pods/{pod}/eviction"), &eviction);
}

/// The job's `restarts`, which each use a retry, and its `disruptions`, which do not.
fn retries(job: &Value) -> [i64; 2] {
    ["restarts", "disruptions"].map(|count| job["status"][count].as_i64().unwrap())
}

/// Waits until the job has counted this many disruptions and runs again.
#[track_caller]
fn await_recovery(space: &Space, job: &str, disruptions: i64) -> Value {
    space.await_that(job, |job| {
        job["status"]["disruptions"] == disruptions || job["status"]["completionTime"].is_string()
    });
    space.await_state(job, "Running")
}

/// Each pod's UID, restart count and deletion time. One of them changes if the pod is replaced, restarted or deleted.
fn fingerprints(space: &Space) -> Vec<Value> {
    let print = |pod: Value| {
        json!([
            pod["metadata"]["uid"],
            pod["status"]["containerStatuses"][0]["restartCount"],
            pod["metadata"]["deletionTimestamp"]
        ])
    };
    space.list("pods").into_values().map(print).collect()
}
