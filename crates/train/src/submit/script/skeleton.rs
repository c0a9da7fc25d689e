//! The job that a script starts from, with the settings that an expert would choose.

use serde_json::{Value, json};
use tfjob_api::Kind;
use tfjob_folder::WORKING_DIR;

const RETRIES: u32 = 3;

/// A job with one pod that trains. It has no image, command or working folder yet.
pub fn job(kind: Kind, name: &str) -> Value {
    let profile = kind.profile();
    let script = profile.script;
    let role = script.first_role.unwrap_or(profile.worker_role());
    let replicas = json!({"replicas": 1, "template": template(kind)});
    let mut spec = json!({
        "runPolicy": {"restartScope": "Job", "backoffLimit": RETRIES, "reportProgress": true, "supervise": true},
        profile.replicas_field: {role: replicas},
    });
    if profile.has_hosts() {
        spec[profile.replicas_field][profile.worker_role()] = replicas;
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
    json!({"apiVersion": kind.api_version(), "kind": profile.kind, "metadata": {"name": name}, "spec": spec})
}

fn template(kind: Kind) -> Value {
    // A container's default /dev/shm is 64 MiB, which data loaders and NCCL soon fill.
    let volumes = json!([{"name": "shared-memory", "emptyDir": {"medium": "Memory"}}]);
    let mounts = json!([{"name": "shared-memory", "mountPath": "/dev/shm"}]);
    let container = json!({"name": kind.profile().container, "workingDir": WORKING_DIR, "volumeMounts": mounts});
    // Istio is turned off, because its proxy would intercept the traffic between the ranks.
    json!({"metadata": {"labels": {"sidecar.istio.io/inject": "false", "istio.io/dataplane-mode": "none"}}, "spec": {"containers": [container], "volumes": volumes}})
}
