//! Real supervisors for pods that have no node. They run as local processes, and call a controller on loopback.

use crate::jobs::pod_status;
use crate::shell::{Process, Shell};
use crate::space::Space;
use serde_json::{Value, json};
use std::process::{Command, Stdio};
use tfjob_api::json::items;
use tfjob_supervisor::Settings;

pub const AUDIENCE: &str = "training.kubeflow.org/supervisor";

/// The token that the kubelet would give this pod, had it asked for this audience.
pub fn token(space: &Space, pod: &str, audience: &str) -> String {
    let bound = json!({"apiVersion": "v1", "kind": "Pod", "name": pod});
    let request = json!({"spec": {"audiences": [audience], "boundObjectRef": bound}});
    let answer = space
        .api
        .send("POST", &space.path("serviceaccounts/default/token"), &request)
        .unwrap();
    serde_json::from_str::<Value>(&answer).unwrap()["status"]["token"]
        .as_str()
        .unwrap()
        .into()
}

/// Stands in for the kubelet: runs the pod's main container, with `log` as its standard error, and reports that.
pub fn start(space: &Space, pod: &str, port: u16, log: impl Into<Stdio>) -> Process {
    let object = space.await_object(&format!("pods/{pod}"));
    let main = &object["spec"]["containers"][0];
    let variable = items(&main["env"])
        .iter()
        .find(|variable| variable["name"] == Settings::VARIABLE);
    let mut settings: Settings = serde_json::from_str(variable.unwrap()["value"].as_str().unwrap()).unwrap();
    let file = |suffix: &str| space.shell.state.join(format!("{}-{pod}.{suffix}", space.name));
    std::fs::write(file("token"), token(space, pod, AUDIENCE)).unwrap();
    let controller = &mut settings.controller;
    (controller.address, controller.token_path) = (([127, 0, 0, 1], port).into(), file("token"));
    settings.socket = file("socket");
    (settings.termination_message_path, settings.shared_memory) = (file("message"), None);

    let mut command = Command::new(Shell::built().join("tfjob-supervisor"));
    command
        .args(items(&main["command"])[1..].iter().filter_map(Value::as_str))
        .current_dir(&space.shell.state);
    command
        .env_clear()
        .envs([("PATH", "/usr/bin:/bin"), ("HOSTNAME", pod), ("JOB_ATTEMPT", "0")]);
    command.env(Settings::VARIABLE, json!(settings).to_string());
    let child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(log)
        .spawn()
        .unwrap();

    let mut status = pod_status(None);
    status["status"]["containerStatuses"][0]["name"] = main["name"].clone();
    space.patch(&format!("pods/{pod}/status"), status);
    Process::stopped_by_signal(child)
}
