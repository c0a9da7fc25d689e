//! Tests against a real API server and controller manager. No pod runs, so the tests report for the kubelet.

mod admission;
mod chart;
mod evidence;
mod gangs;
mod harness;
mod kueue;
mod lifecycle;
mod limits;
mod manifests;
mod manual;
mod memory;
mod monitoring;
mod observability;
mod plugin;
mod ports;
mod progress;
mod recovery;
mod refusals;
mod submission;
mod supervisors;
mod take_over;
mod waiting;
mod watches;

use serde_json::{Value, json};
use std::sync::LazyLock;
use tfjob_api::Kind;
use tfjob_e2e::jobs::{job, tfjob, with_pod, yaml};
use tfjob_e2e::local::{self, Component};
use tfjob_e2e::{eventually, shell::Shell, space::Space};

struct Operator {
    shell: Shell,
    controller: Component,
    webhook: Component,
    admission_port: u16,
}

static OPERATOR: LazyLock<Operator> = LazyLock::new(|| {
    let shell = Shell::from_environment();
    let port = local::reserve_port();
    local::install(&shell, "tfjob", "--set log.format=json,log.level=debug", port);
    // This selector lets a test bypass admission, to store a job as if the operator had not been installed yet.
    let selector = json!({"matchExpressions": [{"key": "unguarded", "operator": "DoesNotExist"}]});
    let patch =
        [0, 1].map(|n| json!({"op": "add", "path": format!("/webhooks/{n}/namespaceSelector"), "value": selector}));
    let both = "mutatingwebhookconfiguration/tfjob-operator validatingwebhookconfiguration/tfjob-operator";
    shell.run(&format!("kubectl patch {both} --type json -p '{}'", json!(patch)));
    let controller = Component::start(&shell, "tfjob", "controller", "");
    let webhook = Component::webhook(&shell, "tfjob", port);
    shell.run("tfjob-operator wait --timeout 60");
    controller.await_ready();
    Operator {
        shell,
        controller,
        webhook,
        admission_port: port,
    }
});

fn space(name: &str) -> Space {
    Space::new(&OPERATOR.shell, name)
}

/// Waits for an event with this reason, and returns its message.
fn await_event(space: &Space, reason: &str) -> String {
    let events = format!("events?fieldSelector=reason={reason}");
    let event = space.until(reason, || space.list(&events).into_values().next());
    event["message"].as_str().unwrap().into()
}

/// Stores a job that admission never saw.
fn smuggle(space: &Space, job: &Value) {
    unguarded(space, || space.submit(job));
}

/// Calls `act` while admission is off for this namespace.
fn unguarded(space: &Space, act: impl FnOnce()) {
    let namespace = format!("/api/v1/namespaces/{}", space.name);
    let bad = tfjob("bad", "PS=1", "");
    space.api.write(
        "PATCH",
        &namespace,
        &json!({"metadata": {"labels": {"unguarded": "yes"}}}),
    );
    eventually("admission is off", || space.try_submit(&bad, "dryRun=All").is_ok());
    act();
    space.api.write(
        "PATCH",
        &namespace,
        &json!({"metadata": {"labels": {"unguarded": null}}}),
    );
    eventually("admission is on", || space.try_submit(&bad, "dryRun=All").is_err());
}
