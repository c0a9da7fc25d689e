//! Everything that reconciling asks of Kubernetes.

use crate::error::ApiError;
use crate::event::Event;
use crate::object::Object;
use crate::observe::{JobMeta, PodEvent};
use crate::resource::Resource;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tfjob_api::status::JobStatus;
use tfjob_stacks::PodStacks;
use tfjob_supervisor::protocol::{Activity, Order};

#[derive(Debug)]
pub enum Request<'a> {
    Create(Value),
    Get {
        name: &'a str,
    },
    Merge {
        name: &'a str,
        patch: &'a Value,
    },
    /// Sets the keys of a ConfigMap that `data` has. It is refused unless the job of this UID owns the ConfigMap.
    SetKeys {
        name: &'a str,
        owner_uid: &'a str,
        data: &'a Value,
    },
    MergeStatus {
        name: &'a str,
        patch: &'a Value,
    },
    /// Fails with a conflict unless the job is still at `version`. The answer has only metadata.
    WriteStatus {
        name: &'a str,
        version: u64,
        status: &'a JobStatus,
    },
    Delete {
        name: &'a str,
        uid: &'a str,
        force: bool,
    },
    /// Deletes by label. It selects from the API server's cache, so it may miss the newest objects.
    DeleteLabelled {
        label: &'a str,
        value: &'a str,
    },
}

/// Where a request, or a batch of creations, joins the line of those that wait in its namespace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LinePosition {
    #[default]
    Back,
    Front,
}

#[derive(Clone, Copy, Debug)]
pub struct LogQuery<'a> {
    pub pod: &'a str,
    pub container: &'a str,
    pub part: LogPart,
    /// Where the read joins its namespace's line of log reads.
    pub position: LinePosition,
    /// How long the read may take once its turn has come.
    pub limit: Duration,
}

#[derive(Clone, Copy, Debug)]
pub enum LogPart {
    End {
        is_previous: bool,
        /// Whether to read all that the kubelet still has, for the sake of an exception that is far from the end.
        is_whole: bool,
    },
    /// Only the last line's timestamp. With `within_seconds`, the kubelet sends it only if the line is that recent.
    LastLine { within_seconds: Option<i64> },
}

impl LogPart {
    /// This is enough for the tracebacks of eight ranks and their launcher. Runtimes count each 16 KiB as a line.
    pub const END_LINES: u16 = 500;
}

pub trait Cluster: Sync {
    /// Sends one request. The answer to a single deletion is an empty object.
    fn send(
        &self,
        resource: Resource,
        namespace: &str,
        request: Request<'_>,
    ) -> impl Future<Output = Result<Object, ApiError>> + Send {
        self.send_within(Duration::MAX, resource, namespace, request)
    }

    /// Like [`Self::send`], but gives up if the answer takes longer than `limit`. Waiting for a turn does not count.
    fn send_within(
        &self,
        limit: Duration,
        resource: Resource,
        namespace: &str,
        request: Request<'_>,
    ) -> impl Future<Output = Result<Object, ApiError>> + Send;

    /// The events about a pod.
    fn pod_events(
        &self,
        namespace: &str,
        pod_uid: &str,
    ) -> impl Future<Output = Result<Vec<PodEvent>, ApiError>> + Send;

    /// Reads a cluster-scoped object or, if there is no name, the resource's default object, which may be null. All
    /// jobs share the answer, so it may be some seconds old.
    fn read_shared(
        &self,
        resource: Resource,
        name: Option<&str>,
    ) -> impl Future<Output = Result<Arc<Value>, ApiError>> + Send;

    /// The end of a container's log, of bounded size, as plain text.
    fn read_log(&self, namespace: &str, query: LogQuery<'_>) -> impl Future<Output = Result<String, ApiError>> + Send;

    /// Asks a pod's supervisor for the end of its latest program's output, in the same form as [`Self::read_log`].
    fn read_output(&self, pod_uid: &str) -> impl Future<Output = Option<String>> + Send;

    /// What the latest heartbeat of a pod's supervisor said of its running program, and how many seconds old that is.
    fn last_activity(&self, pod_uid: &str) -> Option<(Activity, u32)>;

    /// Asks a pod's supervisor for its ranks' stacks. The error completes a sentence about the pod.
    fn read_stacks(&self, pod_uid: &str) -> impl Future<Output = Result<PodStacks, String>> + Send;

    /// Sends an order to a pod's supervisor. It is lost only if the supervisor's connection is.
    fn send_order(&self, pod_uid: &str, order: Order);

    /// Queues an event on the job, to be sent when the client is not busy.
    fn record_event(&self, job: &JobMeta, event: Event);
}
