//! The ConfigMap that holds the ends of failed pods' logs, and the stacks of hangs.
//!
//! It has no `ChildType`, because the controller only ever writes it. To watch it, the controller would need the right
//! to list every ConfigMap. It is deleted when its job is deleted.

use super::owner_references;
use crate::observe::JobMeta;
use crate::replica::selector;
use serde_json::{Value, json};
use tfjob_api::Outline;

/// The ConfigMap's name. It includes part of the job's UID, so it differs from that of an earlier job of the same name.
pub fn name(owner: &JobMeta) -> String {
    format!("{}-evidence-{:.8}", owner.name, owner.uid)
}

/// The key of the stacks that were taken when the job was last found silent.
pub const SILENCE_KEY: &str = "silence-stacks.json";

/// The key of the stacks that go with the log of this key.
pub fn stacks_key(log_key: &str) -> String {
    log_key.replace(".log", "-stacks.json")
}

/// Builds the ConfigMap as it is first created, with these keys and texts in it.
pub fn with(job: &Outline, owner: &JobMeta, texts: impl IntoIterator<Item = (String, String)>) -> Value {
    let metadata = json!({"name": name(owner), "labels": selector(job, None), "ownerReferences": owner_references(&owner.uid, job)});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": Value::from_iter(texts)})
}
