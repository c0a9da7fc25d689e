//! The values of `status.reason`. Users and their scripts read these, so they never change.

use crate::spec::choices::choice;

choice! {
    /// Why a job waits, or why it ended. `docs/reference/reasons.md` explains each.
    Reason {
        // These say why a job waits.
        Starting,
        Queued,
        QueueNotSetUp,
        Suspended,
        PodsStopping,
        BackingOff,
        WaitingForMaster,
        WaitingForWorkers,
        WaitingForSidecars,
        QuotaExceeded,
        NameInUse,
        MissingCRD,
        CreateRefused,
        CreateSlow,
        PodSetupFailed,
        PodUnreadable,
        NodeUnreachable,
        CheckingPeers,
        ExitUnverified,
        HandOverNeeded,
        // The job runs, but it may have hung.
        Silent,
        // These come from a pod that is not running. Any other reason that a pod gives is passed on as `Unknown`.
        Unschedulable,
        SchedulingGated,
        CrashLoopBackOff,
        ImagePullBackOff,
        InvalidImageName,
        CreateContainerConfigError,
        // A job that has pods waits with this reason, and a job that has none ends with it.
        InvalidSpec,
        // These say why a job ended.
        Completed,
        ReplicaFailed,
        Stalled,
        PodFailurePolicy,
        BackoffLimitExceeded,
        DeadlineExceeded,
        StartupDeadlineExceeded,
        InvalidTemplate,
    }
}

impl Reason {
    /// Whether the job's pods are only starting, or waiting for each other.
    pub fn is_start_up(&self) -> bool {
        matches!(self, Self::Starting | Self::WaitingForMaster | Self::WaitingForWorkers)
    }

    /// Whether this wait is normal for a healthy job, and so needs no warning.
    pub fn is_routine(&self) -> bool {
        use Reason::*;
        self.is_start_up()
            || matches!(
                self,
                Queued | Suspended | PodsStopping | BackingOff | WaitingForSidecars | SchedulingGated
            )
    }
}
