//! Reads only those parts of a job that its row in the table needs. Decoding whole templates took most of the time.

use crate::facts::summary::Summary;
use crate::job::StoredJob;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;
use tfjob_api::{Kind, labels};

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
    #[serde(default)]
    labels: BTreeMap<String, String>,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
struct Role {
    replicas: Option<Value>,
    template: Template,
}

#[derive(Deserialize, Serialize)]
struct Template {
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Value>,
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
    name: Option<Value>,
    command: Option<Value>,
    args: Option<Value>,
    resources: Option<Value>,
    restart_policy: Option<Value>,
}

pub fn summary(kind: Kind, text: &str) -> serde_json::Result<Summary> {
    let object = read(kind, text).map_or_else(|| serde_json::from_str(text), Ok)?;
    Ok(Summary::of(&StoredJob::new(kind, object)))
}

/// Returns None for a job that must be read whole: one of an unusual shape, or one whose variables are shown.
fn read(kind: Kind, text: &str) -> Option<Value> {
    let job: Job = serde_json::from_str(text).ok()?;
    if job.metadata.annotations.contains_key(labels::SWEPT_VARIABLES) {
        return None;
    }
    let mut abridged = json!({"metadata": job.metadata});
    for (field, value) in job.spec {
        abridged["spec"][field] = if field == kind.profile().replicas_field {
            json!(serde_json::from_str::<BTreeMap<String, Role>>(value.get()).ok()?)
        } else {
            serde_json::from_str(value.get()).ok()?
        };
    }
    if let Some(status) = job.status {
        abridged["status"] = status;
    }
    Some(abridged)
}
