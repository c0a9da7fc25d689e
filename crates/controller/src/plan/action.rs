//! The requests that a plan asks for, other than creations.

use crate::observe::{FailedRun, LogSource, Pod, StallQuery};
use crate::resource::Resource;
use serde_json::Value;
use tfjob_api::status::PodGeneration;
use tfjob_stacks::Location;
use tfjob_supervisor::protocol::Order;

/// One job has at most this many requests in flight. With more, the API server gets no faster.
pub const PARALLEL: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Update {
        resource: Resource,
        name: String,
        patch: Value,
    },
    /// Patches a child's status. The patch names the resource version that it was made for.
    UpdateStatus {
        resource: Resource,
        name: String,
        patch: Value,
    },
    Delete {
        resource: Resource,
        name: String,
        uid: String,
        force: bool,
    },
    /// Deletes these children, which are all that the job has of their type, with one request.
    DeleteAll {
        resource: Resource,
        uids: Vec<String>,
    },
    /// Has the kubelet stop a pod for good. Unlike a deletion, that leaves its logs.
    Halt {
        name: String,
        uid: String,
    },
    /// Sends each of these orders to the supervisor in the pod of this UID.
    Order(Vec<(String, Order)>),
    Ask(Question),
}

/// A request whose answer the next pass reads. None of them starts or stops a program.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// Looks for a child that the watch does not show. A pod that was seen, and is not found, has vanished.
    Find {
        resource: Resource,
        name: String,
        seen_in: Option<PodGeneration>,
    },
    /// Gives a child back the label by which the watches select. The answer is the child.
    Adopt {
        resource: Resource,
        name: String,
        patch: Value,
    },
    /// Reads an object that belongs to no namespace. With no name, it reads the default object of that type.
    LookUp { resource: Resource, name: Option<String> },
    /// Reads a pod's events, to learn why it has no sandbox.
    ReadSandboxWarning { pod_uid: String },
    /// Reads a pod's events, to learn whether the kubelet caused its exit.
    CheckExit { pod_uid: String },
    /// Reads logs, to learn what caused a failure.
    ReadLogs { run: FailedRun, sources: Vec<LogSource> },
    /// Saves a log, and any stacks that go with it, in the job's ConfigMap, which may not exist yet. The answer is whether that worked.
    SaveLog { key: String, config_map: Value },
    /// Reads a pod's last line, to learn whether its node answers and whether the pod has logged in `within_seconds`.
    ProbeLog {
        name: String,
        uid: String,
        within_seconds: i64,
    },
    /// Reads the last lines of some pods, to learn whether the job hangs.
    CheckStall(StallQuery),
    /// Reads the latest heartbeats of the supervisors in the pods of these UIDs, which takes no request.
    ReadActivity(Vec<String>),
    /// Has the supervisors in the pods of these UIDs take their ranks' stacks.
    TakeStacks(Vec<(String, Location)>),
    /// Saves a silent job's stacks in the job's ConfigMap. The answer is whether that worked.
    SaveStacks { config_map: Value },
}

impl Question {
    pub fn read_activity<'a>(pods: impl Iterator<Item = &'a Pod>) -> Self {
        Self::ReadActivity(pods.map(|pod| pod.uid.clone()).collect())
    }

    pub fn probe_log(pod: &Pod, within_seconds: i64) -> Self {
        Self::ProbeLog {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
            within_seconds,
        }
    }
}
