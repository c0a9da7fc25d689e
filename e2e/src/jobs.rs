//! Manifests for tests, and the pod statuses that a kubelet would write.

use serde_json::{Value, json};
use tfjob_api::Kind;

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{error}"))
}

pub fn merged(mut object: Value, patch: &Value) -> Value {
    json_patch::merge(&mut object, patch);
    object
}

/// A job with roles such as `PS=1 Worker=2:ExitCode`, whose pods run `script`. The YAML `fields` are added to its spec.
pub fn job(kind: Kind, name: &str, roles: &str, script: &str, fields: &str) -> Value {
    let profile = kind.profile();
    // As process 1, a shell ignores SIGTERM unless it has a trap.
    let command = [
        "sh",
        "-c",
        &format!("trap 'exit 143' TERM; idle() {{ sleep 9999 & wait; }}; {script}"),
    ];
    let image = std::env::var("TFJOB_TEST_IMAGE").unwrap_or("tfjob.test/shell:1".into());
    let container = json!({"name": profile.container, "image": image, "command": command});
    let mut spec = json!({profile.replicas_field: {}});
    for (key, rest) in roles.split_whitespace().filter_map(|role| role.split_once('=')) {
        let (count, policy) = rest
            .split_once(':')
            .map_or((rest, None), |(count, policy)| (count, Some(policy)));
        let role = json!({"replicas": count.parse::<i64>().ok(), "restartPolicy": policy});
        spec[profile.replicas_field][key] = merged(json!({"template": {"spec": {"containers": [container]}}}), &role);
    }
    let spec = merged(spec, &yaml(&format!("{{{fields}}}")));
    json!({"apiVersion": kind.api_version(), "kind": profile.kind, "metadata": {"name": name}, "spec": spec})
}

/// A TFJob whose pods run until they are stopped.
pub fn tfjob(name: &str, roles: &str, fields: &str) -> Value {
    job(Kind::TFJob, name, roles, "idle", fields)
}

/// Gives every role's main container an argument of this many bytes, like a script that is inlined in a template.
pub fn padded(mut job: Value, bytes: usize) -> Value {
    for spec in pod_specs(&mut job) {
        spec["containers"][0]["args"] = json!(["x".repeat(bytes)]);
    }
    job
}

/// Gives every role's main container this many short environment variables.
pub fn with_variables(mut job: Value, count: usize) -> Value {
    for spec in pod_specs(&mut job) {
        spec["containers"][0]["env"] = (0..count)
            .map(|number| json!({"name": format!("V{number}"), "value": "1"}))
            .collect();
    }
    job
}

pub fn labelled(job: Value, labels: Value) -> Value {
    merged(job, &json!({"metadata": {"labels": labels}}))
}

/// An entry of an object's `status.conditions`, or null.
pub fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions
        .find(|condition| condition["type"] == type_)
        .unwrap_or(&Value::Null)
}

pub fn kind_of(job: &Value) -> Kind {
    Kind::of(job["apiVersion"].as_str().unwrap(), job["kind"].as_str().unwrap()).unwrap()
}

pub fn pod_specs(job: &mut Value) -> impl Iterator<Item = &mut Value> {
    let field = kind_of(job).profile().replicas_field;
    job["spec"][field]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .map(|role| &mut role["template"]["spec"])
}

/// Merges YAML fields into every role's pod spec, and into its first container.
pub fn with_pod(mut job: Value, pod: &str, container: &str) -> Value {
    for spec in pod_specs(&mut job) {
        json_patch::merge(spec, &yaml(&format!("{{{pod}}}")));
        json_patch::merge(&mut spec["containers"][0], &yaml(&format!("{{{container}}}")));
    }
    job
}

/// The status of a TFJob's pod that runs, or has exited with a code.
pub fn pod_status(exit: Option<i32>) -> Value {
    let now = k8s_openapi::apimachinery::pkg::apis::meta::v1::Time(jiff::Timestamp::now());
    let (phase, state) = match exit {
        None => ("Running", json!({"running": {"startedAt": now}})),
        Some(code) => (
            if code == 0 { "Succeeded" } else { "Failed" },
            json!({"terminated": {"exitCode": code, "finishedAt": now}}),
        ),
    };
    let ready = json!({"type": "Ready", "status": if exit.is_none() { "True" } else { "False" }});
    let container = json!({"name": "tensorflow", "image": "", "imageID": "", "ready": exit.is_none(), "restartCount": 0, "state": state});
    json!({"status": {"phase": phase, "conditions": [ready], "containerStatuses": [container]}})
}

/// The job's state and reason, such as `Failed ReplicaFailed`.
pub fn summary(job: &Value) -> String {
    let state = job["status"]["conditions"]
        .as_array()
        .and_then(|conditions| conditions.last()?["type"].as_str());
    Vec::from_iter(state.into_iter().chain(job["status"]["reason"].as_str())).join(" ")
}
