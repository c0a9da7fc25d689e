//! The volume claim on which a script's working folder lives.
//!
//! The plugin creates the claim, the operator's binary fills and reads it from inside pods, and the controller frees it
//! once it holds nothing that would be lost. This module has what the three must agree on.

mod first_pod;
pub mod helper_pod;

pub use first_pod::{FIRST_POD_HOST, OTHER_PODS, OTHER_TRAINERS};

use crate::json::items;
use crate::{Kind, labels};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The path of the operator's binary in its image.
pub const BINARY: &str = "/tfjob-operator";
/// Where a container that runs that binary mounts the claim.
pub const MOUNT_PATH: &str = "/volume";

/// How much a job has written or changed in its working folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    pub files: u64,
    pub bytes: u64,
}

/// A claim that holds the outputs of a job.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct Claim(pub PersistentVolumeClaim);

impl Claim {
    pub fn name(&self) -> &str {
        self.0.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.0.metadata.namespace.as_deref().unwrap_or_default()
    }

    fn label(&self, key: &str) -> Option<&str> {
        Some(self.0.metadata.labels.as_ref()?.get(key)?)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        Some(self.0.metadata.annotations.as_ref()?.get(key)?)
    }

    /// The kind and name of the job that the claim was made for.
    pub fn job(&self) -> Option<(Kind, &str)> {
        let kind = self.label(labels::OUTPUTS_KIND)?.parse().ok()?;
        Some((kind, self.label(labels::OUTPUTS_OF)?))
    }

    /// The job's UID. It is None until the job has been created.
    pub fn job_uid(&self) -> Option<&str> {
        self.label(labels::JOB_UID)
    }

    /// What the claim was found to hold once its job had stopped.
    pub fn contents(&self) -> Option<Contents> {
        serde_json::from_str(self.annotation(labels::OUTPUTS_CONTENTS)?).ok()
    }

    pub fn is_bound(&self) -> bool {
        let volume = self.0.spec.as_ref().and_then(|spec| spec.volume_name.as_deref());
        volume.is_some_and(|name| !name.is_empty())
    }

    /// Whether Kubernetes deletes the claim along with its job.
    pub fn is_owned(&self) -> bool {
        self.0.metadata.owner_references.iter().flatten().next().is_some()
    }

    pub fn is_terminating(&self) -> bool {
        self.0.metadata.deletion_timestamp.is_some()
    }

    /// A label selector for the job and the pods that use the claim. It holds even if a manifest was given another name.
    pub fn users_selector(&self) -> String {
        format!("{}={}", labels::OUTPUTS, self.name())
    }

    /// Picks the claim's job from those that the selector finds. Any other is a copy, which the volume refuses.
    pub fn own_job(&self, mut jobs: Vec<Value>) -> Option<Value> {
        jobs.sort_by_key(|job| job["metadata"]["uid"].as_str() == self.job_uid());
        jobs.pop()
    }

    /// Whether a pod mounts the claim, and has not ended.
    pub fn is_in_use_by(&self, pod: &Value) -> bool {
        let is_this = |volume: &Value| volume["persistentVolumeClaim"]["claimName"] == self.name();
        items(&pod["spec"]["volumes"]).iter().any(is_this) && !helper_pod::has_ended(pod)
    }
}

/// The `ownerReferences` of an object that is to be deleted along with `owner`.
pub fn owned_by(owner: &Value) -> Value {
    let metadata = &owner["metadata"];
    json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": metadata["name"], "uid": metadata["uid"]}])
}

/// Whether a container runs the operator's binary.
pub fn runs_binary(container: &Value) -> bool {
    container["command"][0] == BINARY
}
