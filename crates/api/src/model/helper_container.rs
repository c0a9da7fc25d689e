//! The init containers that the operator adds to users' pods.

use serde_json::{Value, json};

pub(crate) const NOBODY: i64 = 65532;

/// Builds an init container with the main container's CPU, memory and ephemeral storage. The pod then passes the same
/// quotas, reserves nothing more, and keeps its QoS class.
pub fn with_resources_of(main: &Value, name: &str, image: &str) -> Value {
    json!({
        "name": name,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "resources": {"requests": standard_resources(&main["resources"]["requests"]), "limits": standard_resources(&main["resources"]["limits"])},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    })
}

/// A security context that the strictest Pod Security Standard accepts wherever it accepts `main`. It is for the
/// operator's image, which runs as root only if the pod says so.
pub fn restricted(pod: &Value, main: &Value) -> Value {
    security_context(main, pod["securityContext"]["runAsUser"] == 0)
}

fn security_context(main: &Value, would_be_root: bool) -> Value {
    let mut context = json!({
        "runAsNonRoot": true,
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "capabilities": {"drop": ["ALL"]},
    });
    // The profile is only copied, because adding one would keep the pod out of OpenShift's `anyuid`, which allows none.
    if let Some(profile) = main["securityContext"].get("seccompProfile") {
        context["seccompProfile"] = profile.clone();
    }
    // The user is otherwise left unset, because some clusters assign user IDs.
    if would_be_root {
        context["runAsUser"] = NOBODY.into();
    }
    context
}

/// Like [`restricted`], but for an image that may run as root. It chooses a user ID only if the pod forbids root and
/// sets none, or sets root, because OpenShift refuses any ID that it has not assigned.
pub(crate) fn restricted_for_root_image(pod: &Value, main: &Value) -> Value {
    let setting = |field| {
        [main, pod]
            .into_iter()
            .find_map(|owner| owner["securityContext"].get(field))
    };
    let user = setting("runAsUser").and_then(Value::as_i64);
    let forbids_root = setting("runAsNonRoot").is_some_and(|value| *value == true);
    let mut context = security_context(main, user.map_or(forbids_root, |user| user == 0));
    match user {
        Some(user @ 1..) => context["runAsUser"] = user.into(),
        None if !forbids_root => context["runAsNonRoot"] = Value::Null,
        _ => {}
    }
    context
}

fn standard_resources(amounts: &Value) -> Value {
    let names = ["cpu", "memory", "ephemeral-storage"].into_iter();
    names
        .filter_map(|name| Some((name, amounts.get(name)?.clone())))
        .collect()
}
