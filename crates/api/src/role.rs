//! The parts that replicas play.

use crate::{PodTemplate, RestartPolicy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A key of a job's replica map. Roles sort in the order in which their pods are created.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Chief,
    Master,
    PS,
    Worker,
    Evaluator,
    /// Any other key. Its pods run beside the job and never decide its success.
    Helper(String),
}

impl Role {
    pub const KNOWN: [Role; 5] = [Role::Chief, Role::Master, Role::PS, Role::Worker, Role::Evaluator];

    /// Reads a key in any letter case.
    pub fn from_key(key: &str) -> Self {
        let known = Self::KNOWN.into_iter().find(|role| role.as_str().eq_ignore_ascii_case(key));
        known.unwrap_or_else(|| Self::Helper(key.to_owned()))
    }

    /// The spelling used in status.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Chief => "Chief",
            Self::Master => "Master",
            Self::PS => "PS",
            Self::Worker => "Worker",
            Self::Evaluator => "Evaluator",
            Self::Helper(key) => key,
        }
    }

    pub fn is_chief(&self) -> bool {
        matches!(self, Self::Chief | Self::Master)
    }

    pub fn is_helper(&self) -> bool {
        matches!(self, Self::Helper(_))
    }

    /// Whether the others depend on it to make progress.
    pub fn is_trainer(&self) -> bool {
        !matches!(self, Self::Evaluator | Self::Helper(_))
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The replicas of one role.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplicaSpec {
    /// How many pods play this role. Defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<i32>,
    /// Never, OnFailure, Always or ExitCode (retry codes from 128 up, fail on lower ones).
    /// Defaults to Never in a TFJob and OnFailure in a PyTorchJob.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restart_policy: Option<RestartPolicy>,
    /// The pod that each replica runs. For its fields, see `kubectl explain pod.spec`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<PodTemplate>,
}
