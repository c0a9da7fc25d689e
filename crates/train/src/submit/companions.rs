//! The objects that share a file with a job. What is in the file must be what the job gets, and no object that another
//! job may be using is changed.

use super::{Draft, attachments};
use crate::cluster::{CONFLICT, Cluster, code, plain};
use crate::screen;
use crate::transaction::Transaction;
use anyhow::{Context, bail, ensure};
use k8s_openapi::ByteString;
use kube::api::{ApiResource, GroupVersionKind, Patch, PatchParams, TypeMeta};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tfjob_api::json::entries;

const INVALID: u16 = 422;

pub fn title(object: &Value) -> String {
    let kind = object["kind"].as_str().unwrap_or("the object");
    format!("{kind} {}", object["metadata"]["name"].as_str().unwrap_or_default())
}

/// Returns the companions that do not exist yet. A ConfigMap or Secret that exists with other contents becomes an
/// attachment of the draft, under a new name.
pub async fn sort_out(cluster: &Cluster, draft: &mut Draft) -> anyhow::Result<Vec<(ApiResource, Value)>> {
    let mut missing = Vec::new();
    for object in std::mem::take(&mut draft.companions) {
        let title = title(&object);
        let resource = resource_of(cluster, &object)
            .await
            .with_context(|| format!("cannot create {title}"))?;
        let name = object["metadata"]["name"]
            .as_str()
            .with_context(|| format!("a {} in the file has no name", resource.kind))?;
        let Some(existing) = cluster.get(&resource, name).await? else {
            missing.push((resource, object));
            continue;
        };
        let is_going = existing["metadata"]["deletionTimestamp"].is_string();
        if !is_going && is_same(cluster, &resource, &object, &existing).await? {
            continue;
        } else if attachments::resource_of(&resource.kind).is_some() {
            if let Some(copy) = attachments::adopt(&mut draft.job, &object) {
                let own = copy["metadata"]["name"].as_str().unwrap_or_default();
                screen::eprint(&format!(
                    "{title} exists with other contents, so this job gets the file's as {own}"
                ));
                draft.attachments.push(copy);
                continue;
            }
        } else if !is_going && resource.kind == "PersistentVolumeClaim" {
            // A claim's data matters more than its spec, and it may have been resized since.
            screen::eprint(&format!(
                "warning: {title} exists with another spec, and is used as it is"
            ));
            continue;
        }
        ensure!(!is_going, "{title} is being deleted; run this again in a moment");
        bail!(
            "{title} exists, and differs from the file's; other jobs may be using it, so rename it, or change it with `kubectl apply`"
        );
    }
    Ok(missing)
}

/// Creates a companion that was missing. Another `run` of the same file may have created it since.
pub async fn create(transaction: &Transaction<'_>, resource: &ApiResource, object: &Value) -> anyhow::Result<()> {
    let Err(error) = transaction.create(resource, object.clone()).await else {
        return Ok(());
    };
    let cluster = transaction.cluster;
    if code(&error) == Some(CONFLICT)
        && let Some(existing) = cluster
            .get(resource, object["metadata"]["name"].as_str().unwrap_or_default())
            .await?
        && is_same(cluster, resource, object, &existing).await?
    {
        return Ok(());
    }
    Err(plain(error).context(format!("cannot create {}", title(object))))
}

async fn resource_of(cluster: &Cluster, object: &Value) -> anyhow::Result<ApiResource> {
    let kind = GroupVersionKind::try_from(TypeMeta::deserialize(object)?)?;
    let (resource, traits) = kube::discovery::pinned_kind(&cluster.client, &kind)
        .await
        .map_err(plain)?;
    ensure!(
        traits.scope == kube::discovery::Scope::Namespaced,
        "it belongs to no namespace, so use `kubectl apply` for it"
    );
    Ok(resource)
}

/// The entries of a ConfigMap or a Secret, as the API server would store them.
fn data(object: &Value) -> BTreeMap<&String, Value> {
    let stored = entries(&object["data"])
        .chain(entries(&object["binaryData"]))
        .map(|(key, value)| (key, value.clone()));
    let encoded = |text: &Value| json!(text.as_str().map(|text| ByteString(text.into())));
    stored
        .chain(entries(&object["stringData"]).map(|(key, text)| (key, encoded(text))))
        .collect()
}

/// Whether applying the object would change nothing but metadata. The API server is asked, since it fills in defaults.
async fn is_same(cluster: &Cluster, resource: &ApiResource, object: &Value, existing: &Value) -> anyhow::Result<bool> {
    if attachments::resource_of(&resource.kind).is_some() {
        return Ok(data(object) == data(existing));
    }
    let body = |object: &Value| {
        let fields = entries(object).filter(|(field, _)| !["metadata", "status"].contains(&field.as_str()));
        Value::Object(fields.map(|(field, value)| (field.clone(), value.clone())).collect())
    };
    let name = existing["metadata"]["name"].as_str().unwrap_or_default();
    match cluster
        .objects(resource)
        .patch(name, &PatchParams::default().dry_run(), &Patch::Merge(body(object)))
        .await
    {
        Ok(patched) => Ok(body(&json!(patched)) == body(existing)),
        Err(error) if code(&error) == Some(INVALID) || resource.kind == "PersistentVolumeClaim" => Ok(false),
        Err(error) => Err(plain(error)),
    }
}
