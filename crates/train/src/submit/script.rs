//! Builds the job that runs shipped code, with the settings that an expert would choose.

use super::changes::literal;
use super::code::{self, Code};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use tfjob_api::Kind;

const WORKSPACE: &str = "/workspace";
const RETRIES: u32 = 3;

/// A job with one pod that trains, and no image yet.
pub fn job(kind: Kind, name: &str, code: &Code) -> Value {
    let profile = kind.profile();
    let script = profile.script;
    let role = script.first_role.unwrap_or(profile.worker_role());
    let mut spec = json!({
        "runPolicy": {"restartScope": "Job", "backoffLimit": RETRIES, "reportProgress": true},
        profile.replicas_field: {role: {"replicas": 1, "template": template(kind, code)}},
    });
    if profile.has_hosts() {
        let mut host = template(kind, code);
        // A host idles until the launcher starts the script in it.
        if let Some(container) = host["spec"]["containers"][0].as_object_mut() {
            container.remove("command");
        }
        spec[profile.replicas_field][profile.worker_role()] = json!({"replicas": 1, "template": host});
    } else {
        // The job waits for every pod, so that no pod's last output is cut off.
        spec["successPolicy"] = if script.first_role.is_some() {
            "ChiefAndWorkers"
        } else {
            "AllWorkers"
        }
        .into();
    }
    // By default, the launcher would start a process for each CPU of the node.
    if let Some(field) = script.processes_field {
        spec[field] = script.processes(1);
    }
    let metadata = json!({"name": name, "annotations": {code::ANNOTATION: code.name()}});
    json!({"apiVersion": kind.api_version(), "kind": profile.kind, "metadata": metadata, "spec": spec})
}

fn template(kind: Kind, code: &Code) -> Value {
    let profile = kind.profile();
    let entry = literal(&format!("./{}", code.entry));
    let launcher: &[&str] = if code.entry.ends_with(".py") {
        profile.script.launcher
    } else if code.has_shebang {
        &[]
    } else {
        &["sh"]
    };
    let command = Vec::from_iter(launcher.iter().copied().chain([entry.as_str()]));

    // Each top-level file or folder is mounted separately, so that the program can write beside them.
    let tops = BTreeSet::from_iter(code.keys.keys().filter_map(|path| path.split('/').next()));
    let mut mounts = vec![
        json!({"name": "workspace", "mountPath": WORKSPACE}),
        json!({"name": "shared-memory", "mountPath": "/dev/shm"}),
    ];
    mounts.extend(
        tops.iter()
            .map(|top| json!({"name": "code", "mountPath": format!("{WORKSPACE}/{top}"), "subPath": top})),
    );
    let items = Vec::from_iter(code.keys.iter().map(|(path, key)| json!({"key": key, "path": path})));
    let volumes = json!([
        {"name": "workspace", "emptyDir": {}},
        // A container's default /dev/shm is 64 MiB, which data loaders and NCCL soon fill.
        {"name": "shared-memory", "emptyDir": {"medium": "Memory"}},
        {"name": "code", "configMap": {"name": code.name(), "defaultMode": 0o555, "items": items}},
    ]);
    let container =
        json!({"name": profile.container, "command": command, "workingDir": WORKSPACE, "volumeMounts": mounts});
    // Istio is turned off, because its proxy would intercept the traffic between the ranks.
    json!({"metadata": {"labels": {"sidecar.istio.io/inject": "false", "istio.io/dataplane-mode": "none"}}, "spec": {"containers": [container], "volumes": volumes}})
}
