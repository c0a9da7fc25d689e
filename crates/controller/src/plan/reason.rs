//! The values of `status.reason`. Users and their scripts read these, so they never change.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    // Why a job waits.
    Starting,
    Queued,
    QueueNotSetUp,
    Suspended,
    PodsStopping,
    BackingOff,
    WaitingForSidecars,
    QuotaExceeded,
    NameInUse,
    MissingCRD,
    CreateRefused,
    CreateSlow,
    PodSetupFailed,
    NodeUnreachable,
    CheckingPeers,
    ExitUnverified,
    HandOverNeeded,
    /// For this role's pods to be ready, or to have a name that resolves.
    WaitingFor(String),
    /// A pod's own reason, such as ImagePullBackOff or Unschedulable.
    OfPod(String),
    // Either.
    InvalidSpec,
    // Why a job ended.
    Completed,
    ReplicaFailed,
    Stalled,
    PodFailurePolicy,
    BackoffLimitExceeded,
    DeadlineExceeded,
    StartupDeadlineExceeded,
    InvalidTemplate,
}

impl Reason {
    /// Whether a stored reason says only that the job's pods wait for each other.
    pub fn is_start_up(reason: &str) -> bool {
        reason == "Starting" || (reason.starts_with("WaitingFor") && reason != "WaitingForSidecars")
    }

    /// Whether the wait is part of a healthy job's life, and so deserves no warning.
    pub fn is_routine(&self) -> bool {
        use Reason::*;
        matches!(
            self,
            Starting | Queued | Suspended | PodsStopping | BackingOff | WaitingForSidecars | WaitingFor(_)
        ) || *self == OfPod("SchedulingGated".into())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OfPod(reason) => f.write_str(reason),
            Self::WaitingFor(role) => write!(f, "WaitingFor{role}"),
            _ => fmt::Debug::fmt(self, f),
        }
    }
}
