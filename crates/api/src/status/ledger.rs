//! What the operator must remember about a job, so that the operator can be restarted at any moment.

use super::index_set::IndexSet;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::{BTreeMap, BTreeSet};

/// Replica indices, by role.
pub type Replicas = BTreeMap<String, IndexSet>;

/// The operator's memory of a job.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    /// The attempt for which the present generation of pods was created. Pods labelled with a lower number are deleted,
    /// and their exits are ignored.
    #[serde(rename = "attempt", default, skip_serializing_if = "is_default")]
    #[schemars(with = "i64")]
    pub first_attempt: u32,
    /// How many later attempts have begun in those pods.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "i64")]
    pub restarts_in_place: u32,
    /// When the latest restart in place began. It is set until the new attempt's programs may start.
    pub barrier_since: Option<Time>,
    /// Replicas whose pod has been seen. If such a pod disappears, that counts as a disruption.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "BTreeMap<String, String>")]
    pub seen: Replicas,
    /// Replicas that succeeded, and do not run again.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "BTreeMap<String, String>")]
    pub succeeded: Replicas,
    /// Replicas that failed, and do not run again.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "BTreeMap<String, String>")]
    pub failed: Replicas,
    /// UIDs of pods that have been accounted for and are being deleted.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Vec<String>")]
    pub retired: BTreeSet<String>,
    /// How many container restarts have already been counted, by pod UID.
    #[serde(rename = "charged", default, skip_serializing_if = "is_default")]
    pub counted_restarts: BTreeMap<String, i32>,
    /// The delay before failed pods are replaced.
    pub backoff: Option<Backoff>,
    /// When the operator became free to create this attempt's pods. It is set while the start-up deadline runs.
    pub due_time: Option<Time>,
    /// Whether all of this attempt's pods have started. It is set only for a job with a start-up deadline.
    #[serde(default, skip_serializing_if = "is_default")]
    pub started: bool,
    /// When the job's success became certain. It is set while the job waits for sidecars.
    pub decided_time: Option<Time>,
    /// Whether the trainers must restart together, as shown by one of them crashing after another was lost.
    #[serde(default, skip_serializing_if = "is_default")]
    pub coupled: bool,
    /// The latest fault during which the other trainers were left running.
    pub fault: Option<OpenFault>,
    /// Whether pods were still alive when the job ended. If so, container restarts beyond those in `charged` happened
    /// after the end.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outlived: bool,
    /// The job's Kueue queue. It is recorded once the operator has made the job wait for that queue.
    pub queue: Option<QueueRecord>,
    /// How many trainers this attempt has in each role.
    pub size: Option<String>,
    /// Whether the latest restart has yet to be counted. It uses no retry if an old pod turns out to have been lost.
    #[serde(rename = "uncounted", default, skip_serializing_if = "is_default")]
    pub is_restart_uncounted: bool,
}

/// The pods of a job that were created for one attempt, and the pods that have since replaced some of them. If the job
/// restarts in place, they serve later attempts too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PodGeneration {
    /// The attempt for which the generation was created. Its pods carry this number in a label.
    pub first_attempt: u32,
}

impl Ledger {
    pub fn pod_generation(&self) -> PodGeneration {
        PodGeneration {
            first_attempt: self.first_attempt,
        }
    }

    /// The number of the present attempt, which the programs see as `JOB_ATTEMPT`.
    pub fn attempt(&self) -> u32 {
        self.first_attempt.saturating_add(self.restarts_in_place)
    }

    /// Whether the job is restarting in place, and the new attempt's programs may not start yet.
    pub fn is_at_barrier(&self) -> bool {
        self.barrier_since.is_some()
    }

    pub fn count_succeeded(&self, role: &str) -> u32 {
        count(&self.succeeded, role)
    }

    pub fn count_failed(&self, role: &str) -> u32 {
        count(&self.failed, role)
    }

    /// Counts the replicas of a role that have succeeded or failed, and so do not run again.
    pub fn count_finished(&self, role: &str) -> u32 {
        self.count_succeeded(role) + self.count_failed(role)
    }
}

fn count(replicas: &Replicas, role: &str) -> u32 {
    replicas.get(role).map_or(0, |indices| indices.0.len() as u32)
}

/// A record of the job's place in Kueue. Removing the job's labels must not let it escape its queue.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueRecord {
    /// The LocalQueue that the job named last.
    pub name: String,
    /// The UID of the latest Workload that the operator created for the job.
    pub workload_uid: Option<String>,
    /// A digest of what that Workload asks for.
    pub demand_hash: Option<String>,
}

/// A trainer's fault that may still cause other trainers to crash.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenFault {
    /// The pod that failed or was lost.
    pub pod: String,
    /// When the fault happened, by the API server's clock.
    pub time: Option<Time>,
    /// Whether the pod was removed by the cluster or the operator.
    #[serde(default, skip_serializing_if = "is_default")]
    pub disruption: bool,
    /// When the disrupted replica ran again, by the API server's clock.
    pub return_time: Option<Time>,
    /// Whether the pod's log says only that it lost a peer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost_peer: bool,
    /// When the operator put off counting this fault's retry. The retry is never counted if another trainer turns out
    /// to have caused the fault.
    pub uncounted_since: Option<Time>,
    /// The trainers whose next crash may be part of this fault.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "BTreeMap<String, String>")]
    pub excused: Replicas,
}

/// A series of pod replacements with no healthy period between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Backoff {
    /// When the series began.
    pub since: Time,
    /// No pod is created before this time.
    pub until: Time,
    /// The latest delay.
    pub seconds: i64,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
