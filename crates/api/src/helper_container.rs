//! The init containers that the operator adds to users' pods.

use serde_json::{Value, json};

const NOBODY: i64 = 65532;

/// With the main container's amounts, the pod passes the same quotas, reserves no more, and keeps its class of service.
pub(crate) fn beside(main: &Value, name: &str, image: &str) -> Value {
    json!({
        "name": name,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "resources": {"requests": basic(&main["resources"]["requests"]), "limits": basic(&main["resources"]["limits"])},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    })
}

/// A security context that the strictest Pod Security Standard accepts.
pub(crate) fn restricted(would_be_root: bool) -> Value {
    let mut context = json!({
        "runAsNonRoot": true,
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    // Otherwise left open, because some clusters assign user ids.
    if would_be_root {
        context["runAsUser"] = NOBODY.into();
    }
    context
}

fn basic(amounts: &Value) -> Value {
    let names = ["cpu", "memory", "ephemeral-storage"].into_iter();
    names
        .filter_map(|name| Some((name, amounts.get(name)?.clone())))
        .collect()
}
