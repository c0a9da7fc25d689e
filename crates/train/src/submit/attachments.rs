//! The ConfigMaps and Secrets that belong to one job alone, and are deleted with it.

use super::script::attachment_name;
use crate::cluster::{Cluster, resource};
use crate::job::StoredJob;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::ApiResource;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use tfjob_api::json::items;

/// The fields of a pod that refer to a ConfigMap or a Secret, and the kind of each.
const REFERENCES: [(&str, &str); 7] = [
    ("configMap", "ConfigMap"),
    ("configMapRef", "ConfigMap"),
    ("configMapKeyRef", "ConfigMap"),
    ("secret", "Secret"),
    ("secretRef", "Secret"),
    ("secretKeyRef", "Secret"),
    ("imagePullSecrets", "Secret"),
];

/// The resource of a kind that can be an attachment.
pub fn resource_of(kind: &str) -> Option<ApiResource> {
    match kind {
        "ConfigMap" => Some(resource::<ConfigMap>()),
        "Secret" => Some(resource::<Secret>()),
        _ => None,
    }
}

/// Calls `visit` with the kind and the name of each ConfigMap and Secret that `value` refers to.
fn visit_references(value: &mut Value, kind: Option<&'static str>, visit: &mut impl FnMut(&'static str, &mut String)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit_references(item, kind, visit)),
        Value::Object(fields) => {
            for (field, value) in fields {
                match (kind, value) {
                    (Some(kind), Value::String(name)) if field == "name" || field == "secretName" => visit(kind, name),
                    (_, value) => {
                        let reference = REFERENCES.iter().find(|(known, _)| known == field);
                        visit_references(value, reference.map(|(_, kind)| *kind), visit);
                    }
                }
            }
        }
        _ => {}
    }
}

/// Copies a ConfigMap or a Secret under a new name, and has the job use the copy. Returns None if the job does not
/// refer to the object.
pub fn adopt(job: &mut Value, object: &Value) -> Option<Value> {
    let purpose = if object["kind"] == "Secret" { "secret" } else { "config" };
    let new_name = attachment_name(job, purpose);
    let mut is_used = false;
    visit_references(&mut job["spec"], None, &mut |kind, name| {
        if object["kind"] == kind && object["metadata"]["name"] == *name {
            name.clone_from(&new_name);
            is_used = true;
        }
    });
    let mut copy = object.clone();
    copy["metadata"] = json!({"name": new_name});
    is_used.then_some(copy)
}

/// Gives a new job its own copy of each attachment of the job that it is made from, apart from that job's code.
pub async fn copy_from(cluster: &Cluster, old: &StoredJob, job: &mut Value) -> Vec<Value> {
    let mut named = BTreeSet::new();
    visit_references(&mut job["spec"], None, &mut |kind, name| {
        _ = named.insert((kind, name.clone()))
    });
    let mut copies = Vec::new();
    for (kind, name) in named
        .into_iter()
        .filter(|(_, name)| Some(name.as_str()) != old.annotation(super::script::CODE))
    {
        // An object that the user cannot read was not made by this plugin.
        let Some(resource) = resource_of(kind) else { continue };
        let Ok(Some(object)) = cluster.get(&resource, &name).await else {
            continue;
        };
        let metadata = &object["metadata"];
        let is_attached = items(&metadata["ownerReferences"])
            .iter()
            .any(|owner| owner["uid"] == old.uid() && owner["controller"] != true);
        if is_attached {
            copies.extend(adopt(job, &object));
        }
    }
    copies
}
