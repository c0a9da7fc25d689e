//! What has happened to a job: its faults, its progress, and where its time went.

use crate::spec::choices::choice;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// One fault, by the pod that caused it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PastFault {
    /// The attempt that the pod belonged to, from 0.
    #[schemars(with = "i64")]
    pub attempt: u32,
    /// When it happened, or else when it was noticed.
    pub time: Option<Time>,
    /// The pod's name.
    pub pod: String,
    /// The node that it ran on.
    pub node: Option<String>,
    /// The exit code of the container that failed.
    pub exit_code: Option<i32>,
    /// Such as Error, OOMKilled, Stalled or EvictionByEvictionAPI.
    pub reason: String,
    /// The line that tells what went wrong.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cause: String,
    /// False for a fault that was retried for free.
    pub charged: bool,
    /// A pod that was told to stop for this fault, and was killed before it had done so.
    pub killed_before_stopping: Option<String>,
    /// The key of the end of its log, in the ConfigMap that status.evidence names.
    pub log: Option<String>,
}

/// The program's latest report of its progress.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrainerStatus {
    /// When the report was stored.
    pub last_updated_time: Option<Time>,
    /// From 0 to 100.
    pub progress_percentage: Option<i32>,
    /// The program's own estimate.
    pub estimated_remaining_seconds: Option<i32>,
    /// Such as the loss and the step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<Metric>,
}

/// A number that the program reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Metric {
    /// At most 64 bytes.
    pub name: String,
    /// At most 64 bytes.
    pub value: String,
}

/// Where the job's time went, up to `since`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimeSpent {
    /// Suspended, or waiting for a queue, a quota or a node before it first ran.
    pub queued_seconds: i64,
    /// Creating pods, pulling images and waiting for peers.
    pub starting_seconds: i64,
    /// Training.
    pub running_seconds: i64,
    /// From a fault until the job runs again.
    pub recovering_seconds: i64,
    /// What the job is doing now: Queued, Starting, Running or Recovering.
    pub phase: Option<JobPhase>,
    /// When that began. The time since then has yet to be added.
    pub since: Option<Time>,
}

choice! {
    /// What a job is spending its time on.
    JobPhase {
        Queued,
        Starting,
        Running,
        Recovering,
    }
}
