//! The values of `status.reason`. Users and their scripts read these, so they never change.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    // Why a job waits.
    Starting,
    Queued,
    Suspended,
    PodsStopping,
    BackingOff,
    WaitingForSidecars,
    QuotaExceeded,
    NameInUse,
    MissingCRD,
    CreateRefused,
    PodSetupFailed,
    /// A pod's own reason, such as ImagePullBackOff or Unschedulable.
    OfPod(String),
    // Either.
    InvalidSpec,
    // Why a job ended.
    Completed,
    ReplicaFailed,
    PodFailurePolicy,
    BackoffLimitExceeded,
    DeadlineExceeded,
    StartupDeadlineExceeded,
    InvalidTemplate,
}

impl Reason {
    /// Whether the wait is part of a healthy job's life, and so deserves no warning.
    pub fn is_routine(&self) -> bool {
        use Reason::*;
        matches!(self, Starting | Queued | Suspended | PodsStopping | BackingOff | WaitingForSidecars)
            || *self == OfPod("SchedulingGated".into())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::OfPod(reason) = self { f.write_str(reason) } else { fmt::Debug::fmt(self, f) }
    }
}
