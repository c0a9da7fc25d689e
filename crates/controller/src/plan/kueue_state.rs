//! The state of a job in Kueue's queue. A job that should queue starts only under a Workload that Kueue has admitted.

use crate::gang::kueue::{self, Status, WORKLOAD};
use crate::observe::{ChildObject, Observed};
use tfjob_api::Outline;
use tfjob_api::status::State;

#[derive(Clone, Copy)]
pub enum KueueState<'a> {
    Unqueued,
    /// The job names a queue and has yet to start, but it has no Workload, and this operator is not set to make one.
    NotSetUp,
    /// Someone else has made the job's Workload.
    ExternalWorkload {
        workload: &'a ChildObject,
        forbids_pods: bool,
    },
    /// Workloads have not been listed, or the status of this one cannot be read. Pods run on, and none is created.
    Unknown {
        workload: Option<&'a ChildObject>,
        forbids_pods: bool,
    },
    Missing,
    /// The Workload no longer matches the job, or is being deleted, or has been finished by someone else.
    Obsolete,
    Waiting(&'a ChildObject),
    Admitted(&'a ChildObject),
}

impl<'a> KueueState<'a> {
    pub fn of(job: &Outline, observed: &'a Observed) -> Self {
        let workloads = || observed.child_objects_of(WORKLOAD);
        let mut external = workloads().filter(|workload| !is_ours(job, observed, workload));
        if let Some(workload) = external.clone().next() {
            // Outside native mode it is for Kueue to stop a job that runs, which it does through `suspend`.
            let forbids_pods = external.all(|workload| match Status::of(workload) {
                Ok(status) => !status.lets_pods_run() && (job.kueue_native || !has_started(observed)),
                Err(_) => !has_started(observed),
            });
            return Self::ExternalWorkload { workload, forbids_pods };
        }
        if let Some(workload) = workloads().next() {
            return Self::with_own(job, observed, workload);
        }
        if queue_name(job, observed).is_none() {
            Self::Unqueued
        } else if job.kueue_native && observed.are_workloads_listed {
            Self::Missing
        } else if job.kueue_native {
            Self::unknown(observed, None)
        } else if has_started(observed) || observed.is_known_absent(kueue::DISCOVERY, None) {
            Self::Unqueued
        } else {
            Self::NotSetUp
        }
    }

    fn with_own(job: &Outline, observed: &Observed, workload: &'a ChildObject) -> Self {
        let wanted = kueue::demand_hash(job, &observed.meta, &observed.status.ledger);
        // A spec that cannot be built says nothing of what the job needs.
        let is_current = job.unbuildable.is_some() || demand_hash_of(observed, workload) == Some(&wanted);
        match Status::of(workload) {
            _ if workload.deleting || !is_current => Self::Obsolete,
            Ok(status) if status.is_finished() => Self::Obsolete,
            Ok(status) if status.lets_pods_run() => Self::Admitted(workload),
            Ok(_) => Self::Waiting(workload),
            Err(_) => Self::unknown(observed, Some(workload)),
        }
    }

    fn unknown(observed: &Observed, workload: Option<&'a ChildObject>) -> Self {
        let forbids_pods = !has_started(observed);
        Self::Unknown { workload, forbids_pods }
    }

    /// Whether the job must have no pods.
    pub fn forbids_pods(self) -> bool {
        match self {
            Self::Unqueued | Self::Admitted(_) => false,
            Self::ExternalWorkload { forbids_pods, .. } | Self::Unknown { forbids_pods, .. } => forbids_pods,
            Self::NotSetUp | Self::Missing | Self::Obsolete | Self::Waiting(_) => true,
        }
    }
}

/// Outside native mode, a job is in a queue only for as long as its label says so.
pub fn queue_name<'a>(job: &Outline, observed: &'a Observed) -> Option<&'a str> {
    if job.kueue_native {
        kueue::queue_name(&observed.meta, &observed.status.ledger)
    } else {
        kueue::labelled_queue(&observed.meta)
    }
}

pub fn is_ours(job: &Outline, observed: &Observed, workload: &ChildObject) -> bool {
    job.kueue_native && demand_hash_of(observed, workload).is_some()
}

/// The digest of the demand that this Workload was made for. The ledger keeps it, in case the label is removed.
pub fn demand_hash_of<'a>(observed: &'a Observed, workload: &'a ChildObject) -> Option<&'a String> {
    match &observed.status.ledger.queue {
        Some(record) if record.workload_uid.as_ref() == Some(&workload.uid) => record.demand_hash.as_ref(),
        _ => workload.spec_hash.as_ref(),
    }
}

/// Whether the job has been allowed to start, and has not been suspended since.
pub fn has_started(observed: &Observed) -> bool {
    observed.status.start_time.is_some() && observed.status.state() != Some(State::Suspended)
}
