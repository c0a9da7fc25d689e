//! A chief that starts programs in its workers waits until they are ready, and is told which of them run.
//!
//! It waits inside its pod, since a gang scheduler places no pod until all exist. An annotation ends the wait. Each
//! change to that annotation also makes the kubelet refresh the pod's files, which would otherwise take a minute.

use super::changes::Changes;
use super::upkeep;
use crate::plan::action::Action;
use crate::plan::pass::{Pass, Why};
use crate::plan::sort::{Member, Members};
use crate::replica::Replica;
use crate::resource::Resource;
use serde_json::json;
use tfjob_api::labels;
use tfjob_api::status::{Reason, State};

/// Returns the indices of the workers in which the chief may start programs. It returns none until the chief may start,
/// which saves a request for each worker that comes up.
pub fn running(pass: &Pass, members: &Members) -> Vec<u32> {
    if pass.job.awaited_workers().is_none() || !may_start(pass, members) {
        return Vec::new();
    }
    let workers = live(pass, members).filter(|member| member.pod.started && member.role.profile.is_worker);
    workers.map(|member| member.replica.index).collect()
}

/// Annotates the chief's pod, once its files and its rights are up to date.
pub fn tell_chief(pass: &Pass, members: &Members, changes: &mut Changes) {
    if pass.job.awaited_workers().is_none() || !may_start(pass, members) {
        return;
    }
    let Some(pod) = chief(pass, members).map(|chief| chief.pod) else {
        return;
    };
    let digest = tfjob_api::digest(&json!(changes.additions.hosts));
    let is_updating = changes
        .actions
        .iter()
        .any(|action| matches!(action, Action::Update { .. }));
    if pod.workers.as_deref() != Some(&digest) && !is_updating && upkeep::missing(pass, &[], 0).is_empty() {
        changes.actions.push(Action::Update {
            resource: Resource::POD,
            name: pod.name.clone(),
            patch: json!({"metadata": {"uid": pod.uid, "annotations": {labels::WORKERS: digest}}}),
        });
    }
}

/// Whether this replica's pod must not be created yet.
pub fn delays_creation(pass: &Pass, members: &Members, replica: Replica) -> bool {
    let job = pass.job;
    let is_late = || job.framework.creates_chief_late() && job.gang.is_none() && shortfall(pass, members) > 0;
    replica.role(job).profile.awaits_workers && (is_late() || needs_hand_over(pass, members))
}

pub fn explain_wait(pass: &Pass, members: &Members) -> Option<Why> {
    let job = pass.job;
    let chief = &job.chief()?.label;
    if needs_hand_over(pass, members) {
        let message = format!(
            "mpi-operator started this job, and its {chief} still belongs to the batch Job {}-{chief}; an admin must run `kubectl train take-over -A`",
            job.name
        );
        return Some((Reason::HandOverNeeded, message));
    }
    let workers = job.awaited_workers()?;
    (!may_start(pass, members)).then(|| {
        let (missing, all) = (shortfall(pass, members), workers.count);
        let message = format!("the {chief} starts when {missing} more of the {all} workers are ready");
        (Reason::WaitingForWorkers, message)
    })
}

fn live<'m, 'a>(pass: &Pass, members: &'m Members<'a>) -> impl Iterator<Item = &'m Member<'a>> {
    members
        .remaining(pass)
        .filter(|Member { pod, .. }| pod.is_live() && pod.ending.is_none() && !pod.deleting)
}

fn chief<'m, 'a>(pass: &Pass, members: &'m Members<'a>) -> Option<&'m Member<'a>> {
    live(pass, members).find(|member| member.role.profile.awaits_workers)
}

/// Returns how many more workers must be ready.
fn shortfall(pass: &Pass, members: &Members) -> u32 {
    let Some(workers) = pass.job.awaited_workers() else {
        return 0;
    };
    // The chief is one of the trainers.
    let needed = pass.job.framework.fewest_trainers(pass.job).saturating_sub(1);
    let ready = live(pass, members).filter(|member| member.pod.ready && member.role.profile.is_worker);
    needed.saturating_sub(ready.count() as u32 + pass.ledger().count_finished(&workers.name))
}

fn may_start(pass: &Pass, members: &Members) -> bool {
    shortfall(pass, members) == 0
        || chief(pass, members).is_some_and(|chief| chief.pod.started || chief.pod.workers.is_some())
}

/// Whether the chief's pod may exist already, and belong to a batch/v1 Job that Kubeflow's operator made.
fn needs_hand_over(pass: &Pass, members: &Members) -> bool {
    let Some(chief) = pass.job.chief().filter(|role| role.profile.was_batch_job) else {
        return false;
    };
    // A job with no workers has no inherited pod, but it cannot have become Running without a chief.
    let was_started_elsewhere = || {
        pass.observed.status.state() == Some(State::Running)
            || live(pass, members).any(|member| member.pod.is_inherited)
    };
    pass.ledger().attempt() == 0 && !pass.ledger().seen.contains_key(&chief.name) && was_started_elsewhere()
}
