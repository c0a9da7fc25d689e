//! What has happened to a job: its faults, its progress, and how it spent its time.

use super::Failure;
use super::ledger::is_default;
use crate::spec::choices::choice;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// One fault, recorded under the pod that caused it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PastFault {
    /// The attempt that the pod belonged to, counting from 0.
    #[schemars(with = "i64")]
    pub attempt: u32,
    /// When the fault happened or, if that is unknown, when it was noticed.
    pub time: Option<Time>,
    /// The pod's name. It is empty if a job of several pods hung, and no rank stood out.
    pub pod: String,
    /// The node that the pod ran on.
    pub node: Option<String>,
    /// The exit code of the container that failed.
    pub exit_code: Option<i32>,
    /// Why the pod failed, such as Error, OOMKilled, Stalled or EvictionByEvictionAPI.
    pub reason: String,
    /// One line that says what went wrong.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cause: String,
    /// False if the fault was retried without counting against backoffLimit.
    pub charged: bool,
    /// A pod that was told to stop because of this fault, and was killed because it did not stop in time.
    pub killed_before_stopping: Option<String>,
    /// The key under which the end of the pod's log is saved, in the ConfigMap that status.evidence names.
    pub log: Option<String>,
    /// The number of the line in the saved log at which the cause ends. It is set only if more lines follow.
    #[schemars(with = "Option<i64>")]
    pub lines_to_cause: Option<u32>,
    /// If the job hung, the rank that the others were waiting for.
    #[schemars(with = "Option<i64>")]
    pub rank: Option<u32>,
    /// Where in the user's code that rank was, such as data.py:21.
    pub line: Option<String>,
    /// The key under which the stacks of a hang are saved, in the same ConfigMap as the log.
    pub stacks: Option<String>,
}

impl PastFault {
    pub fn is_hang(&self) -> bool {
        self.reason == Failure::STALLED
    }
}

/// A long time in which no trainer has written output or reported progress.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Silence {
    /// When the job last showed a sign of life.
    pub since: Option<Time>,
    /// Where its ranks were when the silence was noticed.
    pub ranks: Option<String>,
    /// The key under which their stacks are saved, in the ConfigMap that status.evidence names.
    pub stacks: Option<String>,
}

/// The program's latest report of its progress.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrainerStatus {
    /// When the report was stored.
    pub last_updated_time: Option<Time>,
    /// How much of the work is done, from 0 to 100.
    pub progress_percentage: Option<i32>,
    /// The program's own estimate of the time that remains.
    pub estimated_remaining_seconds: Option<i32>,
    /// The numbers that the program reports, such as the loss and the step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<Metric>,
}

impl TrainerStatus {
    pub fn is_complete(&self) -> bool {
        self.progress_percentage == Some(100)
    }
}

/// A number that the program reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Metric {
    /// The metric's name, of at most 64 bytes.
    pub name: String,
    /// The metric's value, of at most 64 bytes.
    pub value: String,
}

impl Metric {
    /// The value, which may be NaN or infinite. It is None if the value is no number at all.
    pub fn number(&self) -> Option<f64> {
        self.value.parse().ok()
    }
}

/// The job's use of accelerators, such as GPUs. A pod holds them from when it has a node until it has stopped.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AcceleratorUse {
    /// The accelerator-seconds that the job had used by the moment in `since`, or in all if it holds none.
    pub seconds: i64,
    /// How many accelerators the job holds.
    pub held: i64,
    /// When the job began to hold that many accelerators.
    pub since: Option<Time>,
}

impl AcceleratorUse {
    /// The accelerator-seconds that have been used by `now`, which is in seconds since 1970.
    pub fn seconds_at(&self, now: i64) -> i64 {
        let length = self.since.as_ref().map_or(0, |since| now - since.0.as_second());
        self.seconds.saturating_add(self.held.saturating_mul(length.max(0)))
    }
}

/// How the job spent its time, up to the moment in `since`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimeSpent {
    /// The time spent suspended, or waiting for a queue, a quota or a node before the job first ran.
    pub queued_seconds: i64,
    /// The time spent creating pods, pulling images and waiting for peers.
    pub starting_seconds: i64,
    /// The time spent training.
    pub running_seconds: i64,
    /// The time from each fault until the program showed that it worked again or, if it did not, until it was running.
    pub recovering_seconds: i64,
    /// How many times the job has run again after a fault.
    #[serde(default, skip_serializing_if = "is_default")]
    pub recoveries: i32,
    /// How many of those recoveries are counted until the program showed that it worked again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub confirmed_recoveries: i32,
    /// When the latest recovery began. It is set while the job runs, and has yet to show that it works again.
    pub recovery_start: Option<Time>,
    /// What the job is doing now: Queued, Starting, Running or Recovering.
    pub phase: Option<JobPhase>,
    /// When the current phase began. The time since then is not yet included in the totals.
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
