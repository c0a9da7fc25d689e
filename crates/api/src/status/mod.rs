//! What the operator reports about a job, and what it must remember about it.

mod history;
mod index_set;
mod ledger;
mod reason;

pub use history::{AcceleratorUse, JobPhase, Metric, PastFault, Silence, TimeSpent, TrainerStatus};
pub use index_set::IndexSet;
pub use ledger::{Backoff, Ledger, OpenFault, PodGeneration, QueueRecord, Replicas};
pub use reason::Reason;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, Time};
use ledger::is_default;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

/// The job's state, as the operator last saw it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStatus {
    /// The states that the job has been in. The last entry is its present state.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Counts of replicas, by role.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub replica_statuses: BTreeMap<String, ReplicaStatus>,
    /// A copy of replicaStatuses, for a job submitted as v1alpha2.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tf_replica_statuses: BTreeMap<String, ReplicaStatus>,
    /// When the operator was first free to create the job's pods, or was free to again after a suspension.
    pub start_time: Option<Time>,
    /// When the job was marked Succeeded or Failed.
    pub completion_time: Option<Time>,
    /// Only Kubeflow's operator writes this field.
    pub last_reconcile_time: Option<Time>,
    /// The generation of the spec that this status describes.
    pub observed_generation: Option<i64>,
    /// The number of ready pods out of all replicas, such as 2/3.
    pub ready: Option<String>,
    /// The number of retries that counted against backoffLimit.
    pub restarts: Option<i32>,
    /// The number of recoveries that did not count against backoffLimit, such as from evictions, lost or deleted pods,
    /// a change of size, and failures that a rule ignores.
    pub disruptions: Option<i32>,
    /// The first pod to fail in the latest fault.
    pub last_failure: Option<Failure>,
    /// One word for why the job waits, or why it ended.
    pub reason: Option<Reason>,
    /// A message that explains the reason field.
    pub message: Option<String>,
    /// The job's present state, which is the type of its last condition. You can select jobs by it with --field-selector.
    #[serde(rename = "state")]
    pub selectable_state: Option<String>,
    /// The first fault and the latest ones, up to 10 in total.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<PastFault>,
    /// The name of a ConfigMap. It holds the last lines of the log of each fault in status.history, and the stacks of each hang.
    pub evidence: Option<String>,
    /// Present while a supervised job has written no output for a long time, which may mean that it has hung.
    pub silence: Option<Silence>,
    /// Nodes that were lost, on which a rank hung, or on which the job failed twice. Later pods prefer other nodes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub avoided_nodes: Vec<String>,
    /// The indices of the replicas, by role, that never finished although the job succeeded. Either clean-up stopped
    /// them, or they had no pod.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "BTreeMap<String, String>")]
    pub stopped_replicas: Replicas,
    /// How the job spent its time.
    pub time_spent: Option<TimeSpent>,
    /// How many accelerators the job holds, and has used. It is absent if the job has never held one.
    pub accelerators: Option<AcceleratorUse>,
    /// The program's latest progress report, if runPolicy.reportProgress is true.
    pub trainer_status: Option<TrainerStatus>,
    /// The last values of metrics that earlier reports had, and that the latest report lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_metrics: Vec<Metric>,
    /// The reported progress in readable form, such as 42%.
    pub progress: Option<String>,
    /// The reported time left in readable form, such as 1h20m. It is set only while the job runs.
    pub time_left: Option<String>,
    /// The operator's internal state, which lets it be restarted at any moment. Other programs should not rely on it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ledger: Ledger,
}

/// A state that a job can be in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum State {
    Created,
    Running,
    Restarting,
    Suspended,
    Succeeded,
    Failed,
}

impl State {
    /// The type of the condition that reports this state.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Created => "Created",
            Self::Running => "Running",
            Self::Restarting => "Restarting",
            Self::Suspended => "Suspended",
            Self::Succeeded => "Succeeded",
            Self::Failed => "Failed",
        }
    }

    pub fn is_final(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed)
    }
}

impl JobStatus {
    /// The condition for `state`, if it is True.
    pub fn true_condition(&self, state: State) -> Option<&Condition> {
        self.conditions
            .iter()
            .find(|condition| condition.type_ == state.as_str() && condition.status == "True")
    }

    /// The last value of each metric that the job has reported.
    pub fn last_metrics(&self) -> impl Iterator<Item = &Metric> {
        let latest = self.trainer_status.iter().flat_map(|report| &report.metrics);
        latest.chain(&self.earlier_metrics)
    }

    /// The job's present state. Kubeflow may have left several conditions True; the most final one counts.
    pub fn state(&self) -> Option<State> {
        use State::*;
        [Succeeded, Failed, Suspended, Restarting, Running, Created]
            .into_iter()
            .find(|s| self.true_condition(*s).is_some())
    }
}

/// Whether the job is in one state, and why.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// The state: Created, Running, Restarting, Suspended, Succeeded or Failed.
    #[serde(rename = "type")]
    pub type_: String,
    /// Whether the job is in this state: True or False.
    pub status: String,
    /// The job's kind followed by what happened, such as TFJobSucceeded.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The cause, in readable form.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// When anything in this entry last changed.
    pub last_update_time: Option<Time>,
    /// When this condition's status last changed.
    pub last_transition_time: Option<Time>,
}

/// Counts of one role's replicas.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplicaStatus {
    /// Pods that are running, including those that are being stopped.
    #[serde(default, skip_serializing_if = "is_default")]
    pub active: i32,
    /// Replicas that succeeded, even if their pods are gone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub succeeded: i32,
    /// Replicas that failed and will not be retried.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed: i32,
    /// The label selector for this role's pods, which the scale subresource uses.
    pub selector: Option<String>,
    /// Only older releases of Kubeflow's operator write this field.
    pub label_selector: Option<LabelSelector>,
}

/// What is known about a pod that failed or was lost.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// The pod's name, which ends in its role and index. It is empty if a job of several pods hung, and no rank
    /// stood out.
    pub pod: String,
    /// The container that failed.
    pub container: Option<String>,
    /// The node that the pod ran on.
    pub node: Option<String>,
    /// The exit code of the container that failed.
    pub exit_code: Option<i32>,
    /// Why the pod failed, such as Error, OOMKilled or EvictionByEvictionAPI.
    pub reason: String,
    /// The program's last output, or the cause of the disruption.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// When the failure happened or, if that is unknown, when it was noticed.
    pub time: Option<Time>,
}

impl Failure {
    /// The `reason` of a failure in which the whole job hung.
    pub const STALLED: &str = "Stalled";

    pub fn is_hang(&self) -> bool {
        self.reason == Self::STALLED
    }
}
