//! More fields of `spec.runPolicy`. [`RunPolicy`](crate::RunPolicy) cannot grow, because programs name all its fields.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The fields that stand beside those of [`RunPolicy`](crate::RunPolicy), in the same map.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RunOptions {
    /// Replace a pod, for free, once its node has been unreachable for this long.
    /// Off by default, because the program may still be running on a node that is only cut off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost_node_seconds: Option<i64>,
    /// After a success, clean-up spares a replica for up to this long, if it has logged in the last cleanPodGraceSeconds.
    /// Defaults to 3600 when cleanPodPolicy and cleanPodGraceSeconds are both left out, else 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clean_pod_max_grace_seconds: Option<i32>,
    /// How long a pod's other containers get to finish after its main container has succeeded. Defaults to 30.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sidecar_grace_seconds: Option<i64>,
    /// Treat the job as hung once none of its trainers has logged a line or reported progress for this long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stall_timeout_seconds: Option<i64>,
    /// Let the program report its progress to status.trainerStatus, as Hugging Face's Trainer does by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report_progress: Option<bool>,
}

impl RunOptions {
    /// A metrics collector gets this long to finish. A proxy that never exits cannot hold the job for longer.
    pub fn sidecar_grace(&self) -> i64 {
        self.sidecar_grace_seconds.unwrap_or(30)
    }
}
