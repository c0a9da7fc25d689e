//! Tests on a real node. The operator runs as pods, installed by the chart and bound by its roles.

mod availability;
mod faults;
mod migration;
mod pytorch;
mod releases;
mod sdk;
mod tensorflow;

use serde_json::{Value, json};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use tfjob_api::Kind;
use tfjob_e2e::jobs::{job, merged, pod_specs, summary, tfjob, with_pod, yaml};
use tfjob_e2e::{eventually, shell::Shell, space::Space};

const RELEASE: &str = "tfjob charts/tfjob-operator -n tfjob-system --wait";

static SHELL: LazyLock<Shell> = LazyLock::new(|| {
    let shell = Shell::from_environment();
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "tfjob-system", "labels": labels}});
    shell.run_with(&format!("kubectl apply -f -; helm upgrade --install {RELEASE}"), &namespace.to_string());
    shell
});
static OPERATOR: RwLock<()> = RwLock::new(());
static PROCESSORS: Mutex<()> = Mutex::new(());

/// For a test that leaves the operator alone.
fn shared(name: &str) -> (RwLockReadGuard<'static, ()>, Space) {
    (OPERATOR.read().unwrap_or_else(PoisonError::into_inner), Space::new(&SHELL, name))
}

/// For a test that disturbs the operator, and puts it back.
fn exclusive(name: &str) -> (RwLockWriteGuard<'static, ()>, Space) {
    (OPERATOR.write().unwrap_or_else(PoisonError::into_inner), Space::new(&SHELL, name))
}

/// One framework at a time is all that two cores can load.
fn training(name: &str) -> ((MutexGuard<'static, ()>, RwLockReadGuard<'static, ()>), Space) {
    let turn = PROCESSORS.lock().unwrap_or_else(PoisonError::into_inner);
    let (guard, space) = shared(name);
    ((turn, guard), space)
}

/// Submits a manifest from `docs/examples`, after `edit` has changed its job.
fn submit_example(space: &Space, name: &str, edit: impl FnOnce(&mut Value)) {
    let mut objects = Vec::from_iter(SHELL.run(&format!("cat docs/examples/{name}.yaml")).split("\n---\n").map(yaml));
    edit(&mut objects[0]);
    space.kubectl("create configmap example-programs --from-file docs/examples/programs");
    SHELL.run_with(
        &format!("kubectl -n {} apply -f -", space.name),
        &String::from_iter(objects.iter().map(Value::to_string)),
    );
}

/// Sets the one variable of an example, which says how long it trains.
fn set_length(job: &mut Value, length: u32) {
    pod_specs(job).for_each(|spec| spec["containers"][0]["env"][0]["value"] = length.to_string().into());
}

fn losses(log: &str) -> Vec<f64> {
    log.lines().filter_map(|line| line.split_once(" loss ")?.1.split(' ').next()?.parse().ok()).collect()
}

#[track_caller]
fn assert_learned(log: &str) {
    assert!(matches!(losses(log)[..], [first, .., last] if last < first / 4.), "{log}");
}

/// Mounts a folder of this machine at `/gate`, through which a test tells pods when to go on, with `pass NAME`.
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

/// Each pod's UID, restart count and deletion time: what changes if anything touches it.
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
