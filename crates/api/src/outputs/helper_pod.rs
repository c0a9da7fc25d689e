//! A short-lived pod that mounts a claim and runs the operator's binary, so that the user's image needs no tool.

use super::{BINARY, MOUNT_PATH};
use crate::helper_container::NOBODY;
use crate::json::items;
use crate::labels;
use serde_json::{Value, json};

pub const CONTAINER: &str = "helper";

/// The pods to try, in order, until the namespace's policy accepts one.
///
/// Root can read a model that was saved with mode 0600. Where root is forbidden, an `fsGroup` makes most volumes
/// readable. A cluster that assigns the IDs itself refuses both.
pub fn variants(name: &str, claim: &str, image: &str, subcommand: &str) -> [Value; 3] {
    let confined = json!({"drop": ["ALL"]});
    let identities = [
        (json!({"runAsUser": 0}), Value::Null),
        (json!({"runAsNonRoot": true, "fsGroup": NOBODY}), confined.clone()),
        (json!({"runAsNonRoot": true}), confined),
    ];
    identities.map(|(mut identity, capabilities)| {
        identity["seccompProfile"] = json!({"type": "RuntimeDefault"});
        let container = json!({
            "name": CONTAINER,
            "image": image,
            "imagePullPolicy": "IfNotPresent",
            "command": [BINARY, "folder", subcommand],
            "volumeMounts": [{"name": "outputs", "mountPath": MOUNT_PATH}],
            // A ResourceQuota may require all four.
            "resources": {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"cpu": "1", "memory": "256Mi"}},
            "securityContext": {"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": capabilities},
            "terminationMessagePolicy": "FallbackToLogsOnError",
        });
        json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, "labels": {labels::OUTPUTS_HELPER: claim, "sidecar.istio.io/inject": "false"}},
            "spec": {
                "restartPolicy": "Never",
                "automountServiceAccountToken": false,
                "terminationGracePeriodSeconds": 1,
                "securityContext": identity,
                "containers": [container],
                "volumes": [{"name": "outputs", "persistentVolumeClaim": {"claimName": claim}}],
            },
        })
    })
}

pub fn selector(claim: &str) -> String {
    format!("{}={claim}", labels::OUTPUTS_HELPER)
}

pub fn has_ended(pod: &Value) -> bool {
    matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed"))
}

/// The scheduler's reason for not placing a pod.
pub fn why_unschedulable(pod: &Value) -> Option<&str> {
    let mut conditions = items(&pod["status"]["conditions"]).iter();
    conditions.find(|condition| condition["reason"] == "Unschedulable")?["message"].as_str()
}

/// A patch that lets the pod onto tainted nodes, if taints keep it from being placed. A volume may be tied to the GPU
/// node that its job ran on. A helper that fits elsewhere stays off such nodes.
pub fn toleration_patch(pod: &Value) -> Option<Value> {
    let any_taint = json!({"operator": "Exists", "effect": "NoSchedule"});
    let mut tolerations = items(&pod["spec"]["tolerations"]).to_vec();
    if !why_unschedulable(pod)?.contains("taint") || tolerations.contains(&any_taint) {
        return None;
    }
    tolerations.push(any_taint);
    Some(json!({"spec": {"tolerations": tolerations}}))
}
