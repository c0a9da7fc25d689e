//! What every rule may read. A pass is one call of the planner, for one job.

use super::job_record::JobRecord;
use super::kueue_state::KueueState;
use super::{barrier, ledger};
use crate::observe::{ChildObject, Observed, Pod};
use crate::replica::Replica;
use crate::resource::Resource;
use crate::time::{Moment, moment};
use tfjob_api::status::{Backoff, Ledger, Reason, State};
use tfjob_api::{GangKind, Outline};

/// If a job has run this long since its last back-off, its next fault begins a new series.
const HEALTHY_SECONDS: i64 = 600;

/// A reason, and the message that goes with it.
pub type Why = (Reason, String);

pub fn starting() -> Why {
    (Reason::Starting, "waiting for its pods to start".into())
}

/// Only the `record` phase gets this mutably.
#[derive(Clone)]
pub struct Pass<'a> {
    pub job: &'a Outline,
    pub observed: &'a Observed,
    pub now: Moment,
    pub kueue: KueueState<'a>,
    pub record: JobRecord,
}

impl<'a> Pass<'a> {
    pub fn new(job: &'a Outline, observed: &'a Observed, now: Moment) -> Self {
        Self {
            job,
            observed,
            now,
            kueue: KueueState::of(job, observed),
            record: JobRecord::of(&observed.status),
        }
    }

    pub fn ledger(&self) -> &Ledger {
        &self.record.ledger
    }

    pub fn restarts_as_whole(&self) -> bool {
        self.job.restarts_as_whole(self.ledger())
    }

    /// The latest back-off, unless the job has since run for long enough to count as healthy.
    pub fn recent_backoff(&self) -> Option<&Backoff> {
        let last = self.ledger().backoff.as_ref();
        last.filter(|last| self.now - moment(&last.until) < HEALTHY_SECONDS)
    }

    /// The latest back-off, if it has yet to pass.
    pub fn running_backoff(&self) -> Option<&Backoff> {
        self.recent_backoff().filter(|last| self.now < moment(&last.until))
    }

    /// When the program's latest progress report was stored.
    pub fn report_time(&self) -> Option<Moment> {
        let report = self.observed.status.trainer_status.as_ref()?;
        report.last_updated_time.as_ref().map(moment)
    }

    /// Whether the job must have no pods, because it is suspended or its queue has not admitted it.
    pub fn is_suspended_or_queued(&self) -> bool {
        self.job.policy.is_suspended() || self.kueue.forbids_pods()
    }

    pub fn invalid_spec(&self) -> Option<Why> {
        Some((Reason::InvalidSpec, self.job.unbuildable.as_ref()?.to_string()))
    }

    /// Succeeded or Failed, if the job had ended before this pass.
    pub fn stored_outcome(&self) -> Option<State> {
        self.observed.status.state().filter(|state| state.is_final())
    }

    /// Whether Kubeflow's operator ended the job. Such a job keeps the counts that it had then.
    pub fn was_ended_by_kubeflow(&self) -> bool {
        self.stored_outcome().is_some() && self.observed.status.observed_generation.is_none()
    }

    /// Whether the replica has succeeded or failed, and so does not run again.
    pub fn is_done(&self, replica: Replica) -> bool {
        ledger::is_done(self.ledger(), self.job, replica)
    }

    /// Whether the ledger has a pod on record for the replica.
    pub fn has_pod(&self, replica: Replica) -> bool {
        ledger::has(&self.ledger().seen, self.job, replica)
    }

    pub fn needs_pod(&self, replica: Replica) -> bool {
        !self.has_pod(replica) && !self.is_done(replica)
    }

    pub fn is_retired(&self, pod: &Pod) -> bool {
        ledger::is_retired(self.ledger(), pod) || barrier::is_left_behind(self, pod)
    }

    pub fn unfinished_trainers(&self) -> impl Iterator<Item = Replica> {
        Replica::all(self.job).filter(|replica| replica.role(self.job).profile.is_trainer && !self.is_done(*replica))
    }

    /// Whether the present generation has had any pod, or is about to.
    pub fn has_current_pods(&self) -> bool {
        let current = self.ledger().pod_generation();
        !self.ledger().seen.is_empty()
            || self.ledger().is_at_barrier()
            || self
                .observed
                .pending_batch
                .is_some_and(|batch| batch.has_pods && batch.pod_generation == current)
            || self.observed.pods.iter().any(|pod| pod.generation >= current)
    }

    /// Whether a batch that was planned for an earlier generation or attempt may still create pods.
    pub fn has_outdated_batch(&self) -> bool {
        let current = (self.ledger().pod_generation(), self.ledger().attempt());
        self.observed
            .pending_batch
            .is_some_and(|batch| (batch.pod_generation, batch.attempt) != current)
    }

    /// The pods that exist. The cache also keeps deleted ones, until the status accounts for them.
    pub fn present_pods(&self) -> impl Iterator<Item = &'a Pod> + use<'a> {
        self.observed.pods.iter().map(|pod| &**pod).filter(|pod| !pod.gone)
    }

    pub fn child_objects(&self, resource: Resource) -> impl Iterator<Item = &'a ChildObject> + use<'a> {
        self.observed.child_objects_of(resource)
    }

    /// The PodGroup that Volcano itself made for the job's pods, as it does under Kubeflow. The job stays in that group
    /// for as long as any of those pods lives. A second group would be empty, and yet reserve room in its queue.
    pub fn inherited_group(&self) -> Option<&'a String> {
        if self.job.gang != Some(GangKind::Volcano) {
            return None;
        }
        let pods = self.present_pods().filter(|pod| pod.is_live() && !self.is_retired(pod));
        pods.filter_map(|pod| pod.group.as_ref())
            .find(|group| **group != self.job.name)
    }
}
