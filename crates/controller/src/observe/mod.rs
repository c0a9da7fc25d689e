//! What the planner knows about one job and its children.

mod activity;
mod child_object;
mod create_error;
mod ending;
mod exit_check;
mod failure_logs;
mod first_seen;
pub mod nodes;
mod pod;
mod probe;
mod restarts;
mod rival;
mod snapshot;
mod stall_check;
mod supervisor;
#[cfg(test)]
mod tests;
mod wire;

pub use activity::{ActivityCheck, TakenStacks};
pub use child_object::{ChildObject, UnlabelledChild};
pub use create_error::{CreateError, CreateErrorKind, Holder};
pub use ending::{Ending, EndingKind};
pub use exit_check::PodEvent;
pub use failure_logs::{FailedRun, FailureLogs, LogSource, SaveState};
pub use pod::Pod;
pub use rival::{Contested, Precedence, Rival};
pub use stall_check::{LastLine, StallCheck, StallQuery};
pub use supervisor::Supervisor;
pub use wire::{Condition, Phase};

use crate::error::ApiError;
use crate::object::Metadata;
use crate::resource::Resource;
use crate::time::{Moment, moment};
use std::{collections::BTreeMap, sync::Arc};
use tfjob_api::{
    Kind, Supervision, labels,
    status::{JobStatus, PodGeneration},
    text,
};

#[derive(Clone, Debug)]
pub struct Observed {
    pub meta: Arc<JobMeta>,
    pub status: JobStatus,
    /// The job's pods. A deleted pod stays here until the job's status accounts for it.
    pub pods: Vec<Arc<Pod>>,
    /// Children other than pods.
    pub child_objects: Vec<Arc<ChildObject>>,
    /// The resource and name of each child whose creation may or may not have happened.
    pub unconfirmed: Vec<(Resource, String)>,
    pub unlabelled: Vec<UnlabelledChild>,
    pub pending_batch: Option<PendingBatch>,
    pub create_errors: Vec<CreateError>,
    /// The namespace's other jobs that wait for a quota or a name. It is empty unless this job has a create error.
    pub rivals: Vec<Arc<Rival>>,
    pub sandbox_warning: Option<SandboxWarning>,
    pub failure_logs: Option<Arc<FailureLogs>>,
    pub stall_check: Option<Arc<StallCheck>>,
    pub activity: Option<Arc<ActivityCheck>>,
    pub stacks: Option<Arc<TakenStacks>>,
    pub lookups: Vec<Arc<Lookup>>,
    /// The number of accelerators that the job's pods hold through ResourceClaims.
    pub claimed_accelerators: usize,
    /// Whether Workloads have been listed. Until then, the job may have a Workload that `child_objects` lacks.
    pub are_workloads_listed: bool,
    /// The unreachable nodes. It is None if the controller may not watch nodes.
    pub lost_nodes: Option<Arc<nodes::LostNodes>>,
}

impl Observed {
    pub fn held_accelerators(&self) -> i64 {
        let holders = self.pods.iter().filter(|pod| pod.holds_resources());
        holders.map(|pod| i64::from(pod.accelerators)).sum::<i64>() + self.claimed_accelerators as i64
    }

    pub fn child_objects_of(&self, resource: Resource) -> impl Iterator<Item = &ChildObject> + Clone {
        self.child_objects
            .iter()
            .map(|object| &**object)
            .filter(move |object| object.resource == resource)
    }

    /// Returns the latest answer to a lookup, however old it is.
    pub fn lookup(&self, resource: Resource, name: Option<&str>) -> Option<&Lookup> {
        let mut lookups = self.lookups.iter().map(|lookup| &**lookup);
        lookups.find(|lookup| lookup.resource == resource && lookup.name.as_deref() == name)
    }

    /// Whether the latest answer is that there is no such object.
    pub fn is_known_absent(&self, resource: Resource, name: Option<&str>) -> bool {
        let error = self
            .lookup(resource, name)
            .and_then(|lookup| lookup.answer.as_ref().err());
        error.is_some_and(|error| error.code == ApiError::NOT_FOUND)
    }

    pub fn unreachable_since(&self, pod: &Pod) -> Option<Moment> {
        pod.unreachable_since(self.lost_nodes.as_deref())
    }
}

/// A job's metadata.
#[derive(Clone, Debug)]
pub struct JobMeta {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub generation: i64,
    pub created: Moment,
    pub deleting: bool,
    pub annotations: BTreeMap<String, String>,
    /// The job's labels that Kueue defines.
    pub queue_labels: BTreeMap<String, String>,
    /// The annotation [`labels::KUEUE_GATES`], unless it is empty.
    pub admission_gates: Option<String>,
    pub is_katib_trial: bool,
}

impl JobMeta {
    pub fn new(kind: Kind, mut metadata: Metadata) -> Self {
        metadata
            .annotations
            .remove("kubectl.kubernetes.io/last-applied-configuration");
        metadata.labels.retain(|key, _| {
            [labels::KUEUE_QUEUE, labels::KUEUE_PRIORITY, labels::KUEUE_TIME_LIMIT].contains(&key.as_str())
        });
        let gates = metadata.annotations.get(labels::KUEUE_GATES);
        let admission_gates = gates
            .filter(|gates| !gates.is_empty())
            .map(|gates| text::head(gates, 256));
        Self {
            kind,
            version: metadata.version(),
            generation: metadata.generation,
            created: metadata.creation_timestamp.as_ref().map_or(0, moment),
            deleting: metadata.deletion_timestamp.is_some(),
            is_katib_trial: Supervision::is_katib_trial(metadata.owner_references.iter().map(|owner| &*owner.kind)),
            namespace: metadata.namespace,
            name: metadata.name,
            uid: metadata.uid,
            annotations: metadata.annotations,
            queue_labels: metadata.labels,
            admission_gates,
        }
    }

    /// A copy with one annotation at most. The others are never cloned, because they may take 256 KiB.
    pub fn with_only_annotation(&self, key: &str) -> Self {
        let kept = self.annotations.get(key).map(|value| (key.to_owned(), value.clone()));
        Self {
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            uid: self.uid.clone(),
            annotations: kept.into_iter().collect(),
            queue_labels: self.queue_labels.clone(),
            admission_gates: self.admission_gates.clone(),
            ..*self
        }
    }
}

/// A batch of creations that an earlier plan asked for, and that has not finished.
#[derive(Clone, Copy, Debug)]
pub struct PendingBatch {
    pub pod_generation: PodGeneration,
    pub attempt: u32,
    /// Whether any child in the batch belongs to a replica.
    pub has_pods: bool,
    /// Whether the API server is slow to create objects in this namespace.
    pub is_slow: bool,
}

/// The result of reading an object that the controller does not watch.
#[derive(Debug)]
pub struct Lookup {
    pub resource: Resource,
    pub name: Option<String>,
    pub time: Moment,
    pub answer: Result<Arc<serde_json::Value>, ApiError>,
}

/// The warning event that explains why a pod has no sandbox. A pod's own status does not mention its volumes.
#[derive(Clone, Debug)]
pub struct SandboxWarning {
    pub pod_uid: String,
    pub warning: Option<String>,
    pub time: Moment,
}

impl SandboxWarning {
    pub fn new(pod_uid: &str, events: Vec<PodEvent>, time: Moment) -> Self {
        let warnings = events
            .into_iter()
            .filter(|event| event.type_ == "Warning" && event.reason != "FailedScheduling");
        // While a volume cannot be attached, the kubelet only says that it timed out waiting.
        let is_cause = |event: &PodEvent| !event.message.starts_with("Unable to attach or mount volumes");
        let latest = warnings.max_by_key(|event| (is_cause(event), event.last_timestamp.clone()));
        Self {
            pod_uid: pod_uid.into(),
            warning: latest.map(|event| event.message),
            time,
        }
    }
}
