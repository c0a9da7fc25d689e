//! The ConfigMap that holds the ends of failed pods' logs.
//!
//! It has no descriptor, because it is only ever written: to watch it, the controller would need the right to list
//! every ConfigMap. It goes with its job.

use super::owner_references;
use crate::observe::JobMeta;
use crate::replica::selector;
use serde_json::{Value, json};
use tfjob_api::Outline;

/// With part of the UID, it is not that of an earlier job of this name.
pub fn name(owner: &JobMeta) -> String {
    format!("{}-evidence-{:.8}", owner.name, owner.uid)
}

/// As it is created, with its first log.
pub fn with_log(job: &Outline, owner: &JobMeta, key: &str, log: &str) -> Value {
    let metadata = json!({"name": name(owner), "labels": selector(job, None), "ownerReferences": owner_references(&owner.uid, job)});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {key: log}})
}
