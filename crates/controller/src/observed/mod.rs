//! What the planner knows about one job's world.

mod pod;
mod pod_status;
mod refusal;

pub use pod::{Ending, Exit, Phase, Pod};
pub use refusal::{Cause, Refusal};

use crate::cluster::Resource;
use crate::object::{Metadata, Object, decode};
use crate::time::{Moment, moment};
use serde::Deserialize;
use std::{collections::BTreeMap, sync::Arc};
use tfjob_api::{Kind, labels, status::JobStatus};

#[derive(Clone, Debug)]
pub struct Observed {
    pub header: Arc<Header>,
    pub status: JobStatus,
    /// Includes pods that have gone, until status accounts for them.
    pub pods: Vec<Arc<Pod>>,
    /// Children other than pods.
    pub others: Vec<Arc<Other>>,
    pub refusal: Option<Refusal>,
    pub diagnosis: Option<Diagnosis>,
}

/// A job's metadata.
#[derive(Clone, Debug)]
pub struct Header {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub generation: i64,
    pub created: Moment,
    pub deleting: bool,
    pub annotations: BTreeMap<String, String>,
}

impl Header {
    pub fn new(kind: Kind, mut metadata: Metadata) -> Self {
        metadata.annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        Self {
            kind,
            version: metadata.version(),
            generation: metadata.generation,
            created: metadata.creation_timestamp.as_ref().map_or(0, moment),
            deleting: metadata.deletion_timestamp.is_some(),
            namespace: metadata.namespace,
            name: metadata.name,
            uid: metadata.uid,
            // Collected afresh, because an emptied map keeps its storage.
            annotations: metadata.annotations.into_iter().collect(),
        }
    }
}

/// A Service, gang object or autoscaler.
#[derive(Clone, Debug)]
pub struct Other {
    pub resource: Resource,
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub deleting: bool,
    /// Whether a collection delete can be expected to find it. Kubeflow's Services lack the label that one selects by.
    pub is_selectable: bool,
    pub spec_hash: Option<String>,
    /// The keys of a PodGroup's `minResources`.
    pub min_resources: Vec<String>,
    /// Why Volcano has not admitted this PodGroup.
    pub queued: Option<String>,
}

impl Other {
    pub fn read(resource: Resource, object: &Object) -> Self {
        let metadata = &object.metadata;
        Self {
            resource,
            name: metadata.name.clone(),
            uid: metadata.uid.clone(),
            version: metadata.version(),
            deleting: metadata.deletion_timestamp.is_some(),
            is_selectable: metadata.labels.get(labels::JOB_UID).map(String::as_str) == metadata.job().map(|job| job.1),
            spec_hash: metadata.labels.get(labels::SPEC_HASH).cloned(),
            min_resources: if resource.is_optional() { min_resources(object) } else { Vec::new() },
            queued: (resource == Resource::VolcanoGroup).then(|| why_queued(object)).flatten(),
        }
    }
}

fn min_resources(group: &Object) -> Vec<String> {
    let spec: serde_json::Value = decode(&group.spec).unwrap_or_default();
    spec["minResources"].as_object().into_iter().flat_map(|amounts| amounts.keys().cloned()).collect()
}

fn why_queued(group: &Object) -> Option<String> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Status {
        phase: String,
        conditions: Vec<pod_status::Condition>,
    }
    let status: Status = decode(&group.status).unwrap_or_default();
    let unschedulable = status.conditions.into_iter().rfind(|condition| condition.is("Unschedulable", "True"));
    matches!(status.phase.as_str(), "" | "Pending").then(|| unschedulable.map(|c| c.message).unwrap_or_default())
}

/// What the kubelet's events say about a pod that has no sandbox. A pod's own status does not mention its volumes.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    pub pod_uid: String,
    pub warning: Option<String>,
    pub time: Moment,
}
