//! Tests the api crate's rules through its public interface.

mod coupling;
mod crd;
mod defaults;
mod environment;
mod launchers;
mod mpi;
mod other_kinds;
mod platforms;
mod properties;
mod validation;

use serde_json::{Value, json};
use tfjob_api::{Kind, VariableValue};

/// A job named `j` with roles such as `PS=1 Worker=2`, and `patch`, in YAML, merged into its spec.
fn manifest(kind: Kind, roles: &str, patch: &str) -> Value {
    let profile = kind.profile();
    let mut spec = json!({profile.replicas_field: {}});
    for (key, count) in roles.split_whitespace().filter_map(|role| role.split_once('=')) {
        let template = json!({"spec": {"containers": [{"name": profile.container, "image": "trainer"}]}});
        spec[profile.replicas_field][key] = json!({"replicas": count.parse::<i64>().ok(), "template": template});
    }
    json_patch::merge(&mut spec, &serde_saphyr::from_str(&format!("{{{patch}}}")).unwrap());
    json!({"apiVersion": kind.api_version(), "kind": profile.kind, "metadata": {"name": "j", "namespace": "ml"}, "spec": spec})
}

/// Like [`manifest`], but with the defaults that admission stores.
fn admitted(kind: Kind, roles: &str, patch: &str) -> Value {
    let mut job = manifest(kind, roles, patch);
    tfjob_api::admission::defaults::on_create(kind, kind.version(), &mut job, &Default::default());
    job
}

/// A patch for the pod spec of a TFJob's workers.
fn worker_pod(fields: &str) -> String {
    format!("tfReplicaSpecs: {{Worker: {{template: {{spec: {{{fields}}}}}}}}}")
}

fn text_of(value: VariableValue) -> Option<String> {
    match value {
        VariableValue::Text(text) => Some(text),
        VariableValue::PodField(_) => None,
    }
}
