//! A chief that starts programs in its workers waits until they are ready, and is told which of them run.
//!
//! It waits inside its pod, since a gang scheduler places no pod until all exist. An annotation ends the wait. Each
//! change to that also has the kubelet refresh the pod's files, which would otherwise take a minute.

use super::incident::Incident;
use super::roster::Member;
use super::{Action, Pass, Reason, Roster, Why, ledger, upkeep};
use crate::replica::Replica;
use crate::resource::Resource;
use serde_json::json;
use tfjob_api::status::Failure;
use tfjob_api::{ReplicaSet, labels, text};

fn awaited_workers<'a>(pass: &Pass<'a>) -> Option<&'a ReplicaSet> {
    if pass.job.chief()?.profile.awaits_workers {
        pass.job.workers()
    } else {
        None
    }
}

fn current<'r, 'a>(pass: &'r Pass, roster: &'r Roster<'a>) -> impl Iterator<Item = &'r Member<'a>> {
    roster.members.iter().filter(|member| {
        let pod = member.pod;
        pod.is_live() && pod.ending.is_none() && !pod.deleting && !ledger::is_written_off(pass.ledger(), pod)
    })
}

fn chief<'r, 'a>(pass: &'r Pass, roster: &'r Roster<'a>) -> Option<&'r Member<'a>> {
    current(pass, roster).find(|member| member.replica.set(pass.job).profile.awaits_workers)
}

/// How many more workers must be ready. The fewest trainers include the chief.
fn shortfall(pass: &Pass, roster: &Roster) -> u32 {
    let Some(workers) = awaited_workers(pass) else { return 0 };
    let needed = pass.job.framework.fewest_trainers(pass.job).saturating_sub(1);
    let is_ready = |member: &&Member| member.pod.ready && member.replica.set(pass.job).profile.is_worker;
    let ready = current(pass, roster).filter(is_ready).count();
    let results = [&pass.ledger().succeeded, &pass.ledger().failed];
    let done: usize = results
        .iter()
        .filter_map(|replicas| replicas.get(&workers.name))
        .map(|indices| indices.0.len())
        .sum();
    needed.saturating_sub((ready + done) as u32)
}

fn may_start(pass: &Pass, roster: &Roster) -> bool {
    shortfall(pass, roster) == 0
        || chief(pass, roster).is_some_and(|chief| chief.pod.started || chief.pod.workers.is_some())
}

/// Whether the chief's pod may exist, and belong to a batch/v1 Job that Kubeflow's operator made.
fn is_chief_elsewhere(pass: &Pass, roster: &Roster) -> bool {
    let Some(set) = pass.job.chief().filter(|set| set.profile.was_batch_job) else {
        return false;
    };
    pass.ledger().attempt == 0
        && !pass.ledger().seen.contains_key(&set.name)
        && current(pass, roster).any(|member| member.pod.is_inherited)
}

/// Whether this replica's pod must not be created yet.
pub fn holds_back(pass: &Pass, roster: &Roster, replica: Replica) -> bool {
    let job = pass.job;
    let is_late = || job.framework.creates_chief_late() && job.gang.is_none() && shortfall(pass, roster) > 0;
    replica.set(job).profile.awaits_workers && (is_late() || is_chief_elsewhere(pass, roster))
}

/// Until the chief may start there are no hosts, which saves a request for each worker that comes up.
pub fn guide(pass: &mut Pass, roster: &Roster) {
    if awaited_workers(pass).is_some() && may_start(pass, roster) {
        let runs = |member: &&Member| member.pod.started && member.replica.set(pass.job).profile.is_worker;
        let hosts = current(pass, roster).filter(runs).map(|member| member.replica.index);
        pass.plan.guidance.hosts = hosts.collect();
    }
}

/// Tells the chief, once its files and its rights are up to date.
pub fn tell_chief(pass: &mut Pass, roster: &Roster) {
    if awaited_workers(pass).is_none() || !may_start(pass, roster) {
        return;
    }
    let Some(pod) = chief(pass, roster).map(|chief| chief.pod) else {
        return;
    };
    let digest = tfjob_api::digest(&json!(pass.plan.guidance.hosts));
    let is_updating = pass
        .plan
        .actions
        .iter()
        .any(|action| matches!(action, Action::Update { .. }));
    if pod.workers.as_deref() != Some(&digest) && !is_updating && upkeep::missing(pass, &[], 0).is_empty() {
        pass.plan.actions.push(Action::Update {
            resource: Resource::POD,
            name: pod.name.clone(),
            patch: json!({"metadata": {"uid": pod.uid, "annotations": {labels::WORKERS: digest}}}),
        });
    }
}

/// Says so if a failure may be that of a host that did not stay, or that of a chief that then missed it.
pub fn explain_early_exit(pass: &Pass, incident: &Incident, failure: &mut Failure) {
    const RULE: &str = "workers must keep running until the launcher ends, since it starts the ranks in them; remove their command, or end it with one that never exits";
    let Some(workers) = awaited_workers(pass) else { return };
    let role = incident.replica.set(pass.job).profile;
    if role.is_host && incident.ending.is_success() {
        failure.message = RULE.into();
    } else if role.awaits_workers
        && !incident.ending.is_disruption()
        && let Some(index) = pass
            .ledger()
            .succeeded
            .get(&workers.name)
            .and_then(|indices| indices.0.first())
    {
        let worker = pass.job.replica_name(workers, *index);
        failure.message = format!(
            "{}; pod {worker} had exited with code 0, but {RULE}",
            text::tail(&failure.message, 256)
        );
    }
}

pub fn explain_wait(pass: &Pass, roster: &Roster) -> Option<Why> {
    let workers = awaited_workers(pass)?;
    let chief = &pass.job.chief()?.label;
    if is_chief_elsewhere(pass, roster) {
        let message = format!(
            "Kubeflow's operator started this job, and runs its {chief} as Job {}-{chief}; hand that pod over, as the guide to migrating shows",
            pass.job.name
        );
        return Some((Reason::HandOverNeeded, message));
    }
    let message = || {
        format!(
            "the {chief} starts when {} more of the {} workers are ready",
            shortfall(pass, roster),
            workers.count
        )
    };
    (!may_start(pass, roster)).then(|| (Reason::WaitingFor(format!("{}s", workers.name)), message()))
}
