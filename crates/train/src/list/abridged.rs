//! Reads only those parts of a job that its row in the table needs. Decoding whole templates took most of the time.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;
use tfjob_api::Kind;

#[derive(Deserialize)]
struct Job<'a> {
    metadata: Metadata,
    #[serde(borrow)]
    spec: BTreeMap<&'a str, &'a RawValue>,
    status: Option<Value>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    name: String,
    namespace: String,
    creation_timestamp: String,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
struct Role {
    replicas: Option<Value>,
    template: Template,
}

#[derive(Deserialize, Serialize)]
struct Template {
    spec: Pod,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Pod {
    containers: Vec<Container>,
    init_containers: Option<Vec<Container>>,
    resource_claims: Option<Value>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Container {
    resources: Option<Value>,
    restart_policy: Option<Value>,
}

/// Returns None for a job of an unusual shape, which must then be read whole.
pub fn read(kind: Kind, text: &str) -> Option<Value> {
    let job: Job = serde_json::from_str(text).ok()?;
    let field = kind.profile().replicas_field;
    let roles: BTreeMap<String, Role> = serde_json::from_str(job.spec.get(field)?.get()).ok()?;
    let mut abridged = json!({"metadata": job.metadata, "spec": {field: roles}});
    if let Some(status) = job.status {
        abridged["status"] = status;
    }
    Some(abridged)
}
