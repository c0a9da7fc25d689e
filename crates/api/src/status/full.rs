//! The whole status. [`JobStatus`] and its parts cannot grow, because programs name all their fields, so each is
//! flattened into a type that can. A new field is one line here.

use super::{Failure, JobStatus, Ledger, PastFault, Replicas, TimeSpent, TrainerStatus, is_default};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::{Deref, DerefMut};

/// The job as the operator last saw it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FullStatus {
    /// Its `last_failure` and `ledger` stay empty: the fields of those names below take their place.
    #[serde(flatten)]
    pub base: JobStatus,
    /// The first pod to fail in the latest fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_failure: Option<FullFailure>,
    /// The type of the last condition, for --field-selector.
    #[serde(rename = "state", skip_serializing_if = "Option::is_none")]
    pub selectable_state: Option<String>,
    /// The first fault and the latest ones, 10 in all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<PastFault>,
    /// The ConfigMap that holds the ends of those faults' logs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    /// Nodes that were lost, or on which the job failed twice. Its later pods prefer others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub avoided_nodes: Vec<String>,
    /// The indices of the replicas, by role, that never finished although the job succeeded: clean-up stopped them, or they had no pod.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "std::collections::BTreeMap<String, String>")]
    pub stopped_replicas: Replicas,
    /// Where the job's time went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_spent: Option<TimeSpent>,
    /// The program's latest report, under runPolicy.reportProgress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trainer_status: Option<TrainerStatus>,
    /// Its percentage for people, such as 42%.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<String>,
    /// Its estimate for people, such as 1h20m, while the job runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_left: Option<String>,
    /// The operator's memory, which lets it stop at any moment. Not for other programs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ledger: FullLedger,
}

/// What is known about a pod that failed or was lost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FullFailure {
    #[serde(flatten)]
    pub base: Failure,
    /// The container that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
}

/// The operator's memory of a job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FullLedger {
    #[serde(flatten)]
    pub base: Ledger,
    /// How many trainers this attempt has in each role.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<String>,
    /// Whether the latest restart has yet to be counted. It is free if an old pod turns out to have been lost.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncounted: bool,
}

macro_rules! extends {
    ($($full:ty: $base:ty),+) => {$(
        impl Deref for $full {
            type Target = $base;

            fn deref(&self) -> &$base {
                &self.base
            }
        }

        impl DerefMut for $full {
            fn deref_mut(&mut self) -> &mut $base {
                &mut self.base
            }
        }
    )+};
}

extends!(FullStatus: JobStatus, FullFailure: Failure, FullLedger: Ledger);
