//! What a plan asks for.

use crate::children::Child;
use crate::observe::{FailedRun, LogSource, StallQuery};
use crate::resource::Resource;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Create(Child),
    Update {
        resource: Resource,
        name: String,
        patch: Value,
    },
    /// The patch names the version that it was made for.
    UpdateStatus {
        resource: Resource,
        name: String,
        patch: Value,
    },
    /// Reads an object that belongs to no namespace, or with no name the default of its type.
    LookUp {
        resource: Resource,
        name: Option<String>,
    },
    Delete {
        resource: Resource,
        name: String,
        uid: String,
        force: bool,
    },
    /// Has the kubelet stop a pod for good. Unlike a deletion, that leaves its logs.
    Halt {
        name: String,
        uid: String,
    },
    /// Deletes these children, which are all that the job has of their type, with one request.
    DeleteAll {
        resource: Resource,
        uids: Vec<String>,
    },
    /// Looks for a child that the watch does not show. A pod that was seen, and is not found, has vanished.
    Find {
        resource: Resource,
        name: String,
        seen_in_attempt: Option<u32>,
    },
    /// Asks why a pod has no sandbox.
    ReadSandboxWarning {
        pod_uid: String,
    },
    /// Asks whether the kubelet caused a pod's exit.
    CheckExit {
        pod_uid: String,
    },
    /// Asks what caused a fault.
    ReadLogs {
        subject: FailedRun,
        sources: Vec<LogSource>,
    },
    /// Writes one key of the job's ConfigMap, which may not exist yet.
    SaveLog {
        key: String,
        config_map: Value,
    },
    /// Asks whether a pod's node answers, and whether the pod has logged this recently.
    Probe {
        name: String,
        uid: String,
        within_seconds: i64,
    },
    /// Asks whether these pods have logged lately.
    CheckStall(StallQuery),
}
