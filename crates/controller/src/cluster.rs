//! Everything that reconciling asks of Kubernetes.

use crate::object::Object;
use crate::observed::Header;
use serde_json::Value;
use tfjob_api::{Kind, status::JobStatus};

/// A kind of object that the controller watches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    // Children are created in this order: a pod needs its gang and its address, and an autoscaler its pods.
    VolcanoGroup,
    CoschedulingGroup,
    DisruptionBudget,
    Service,
    Pod,
    Autoscaler,
    Job(Kind),
}

pub struct Names {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
}

impl Resource {
    pub const CHILDREN: [Resource; 6] = [
        Self::VolcanoGroup,
        Self::CoschedulingGroup,
        Self::DisruptionBudget,
        Self::Service,
        Self::Pod,
        Self::Autoscaler,
    ];

    pub fn names(self) -> Names {
        let (api_version, kind, plural) = match self {
            Self::VolcanoGroup => ("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups"),
            Self::CoschedulingGroup => ("scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups"),
            Self::DisruptionBudget => ("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"),
            Self::Service => ("v1", "Service", "services"),
            Self::Pod => ("v1", "Pod", "pods"),
            Self::Autoscaler => ("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"),
            Self::Job(kind) => (Kind::API_VERSION, kind.profile().kind, kind.profile().plural),
        };
        Names { api_version, kind, plural }
    }

    /// Its name in event reasons, as Kubeflow spells them.
    pub fn event_name(self) -> &'static str {
        match self {
            Self::DisruptionBudget => "Pdb",
            Self::Job(_) => "Job",
            _ => self.names().kind,
        }
    }

    /// Whether its CRD comes with a scheduler, and so may be missing.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::VolcanoGroup | Self::CoschedulingGroup)
    }
}

#[derive(Debug)]
pub enum Request<'a> {
    Create(Value),
    Get {
        name: &'a str,
    },
    Merge {
        name: &'a str,
        patch: Value,
    },
    /// Fails with a conflict unless the job is still at `version`.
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
    /// Selects from the API server's cache, so it may miss the newest objects.
    DeleteLabelled {
        label: &'a str,
        value: &'a str,
    },
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    /// The HTTP status, or 0 if there was no answer.
    pub code: u16,
    pub message: String,
}

impl ApiError {
    pub const FORBIDDEN: u16 = 403;
    pub const NOT_FOUND: u16 = 404;
    pub const CONFLICT: u16 = 409;

    /// Whether the object has changed or gone, which a watch is about to report.
    pub fn is_outdated(&self) -> bool {
        matches!(self.code, Self::NOT_FOUND | Self::CONFLICT)
    }

    /// Whether the request may have taken effect all the same.
    pub fn is_ambiguous(&self) -> bool {
        !(400..500).contains(&self.code)
    }
}

/// A Kubernetes event on a job.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
}

pub trait Cluster: Sync {
    /// Sends one request. The answer to a single deletion is an empty object.
    fn send(
        &self,
        resource: Resource,
        namespace: &str,
        request: Request<'_>,
    ) -> impl Future<Output = Result<Object, ApiError>> + Send;

    /// The kubelet's latest warning about a pod.
    fn latest_warning(
        &self,
        namespace: &str,
        pod_uid: &str,
    ) -> impl Future<Output = Result<Option<String>, ApiError>> + Send;

    /// Records an event, when there is time to.
    fn announce(&self, job: &Header, event: Event);
}
