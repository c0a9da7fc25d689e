//! A chief that starts programs in its workers waits until they are ready, and is told which of them run.
//!
//! It waits inside its pod, since a gang scheduler places no pod until all exist. An annotation ends the wait. Each
//! change to that also has the kubelet refresh the pod's files, which would otherwise take a minute.

use crate::plan::children::upkeep;
use crate::plan::judge::incident::Incident;
use crate::plan::sort::members::Member;
use crate::plan::{Action, Members, Pass, Reason, Why, ledger};
use crate::replica::Replica;
use crate::resource::Resource;
use serde_json::json;
use tfjob_api::status::Failure;
use tfjob_api::{Role, labels, text};

fn awaited_workers<'a>(pass: &Pass<'a>) -> Option<&'a Role> {
    if pass.job.chief()?.profile.awaits_workers {
        pass.job.workers()
    } else {
        None
    }
}

fn current<'r, 'a>(pass: &'r Pass, members: &'r Members<'a>) -> impl Iterator<Item = &'r Member<'a>> {
    members.all.iter().filter(|member| {
        let pod = member.pod;
        pod.is_live() && pod.ending.is_none() && !pod.deleting && !ledger::is_retired(pass.ledger(), pod)
    })
}

fn chief<'r, 'a>(pass: &'r Pass, members: &'r Members<'a>) -> Option<&'r Member<'a>> {
    current(pass, members).find(|member| member.replica.role(pass.job).profile.awaits_workers)
}

/// How many more workers must be ready. The fewest trainers include the chief.
fn shortfall(pass: &Pass, members: &Members) -> u32 {
    let Some(workers) = awaited_workers(pass) else { return 0 };
    let needed = pass.job.framework.fewest_trainers(pass.job).saturating_sub(1);
    let is_ready = |member: &&Member| member.pod.ready && member.replica.role(pass.job).profile.is_worker;
    let ready = current(pass, members).filter(is_ready).count();
    let results = [&pass.ledger().succeeded, &pass.ledger().failed];
    let done: usize = results
        .iter()
        .filter_map(|replicas| replicas.get(&workers.name))
        .map(|indices| indices.0.len())
        .sum();
    needed.saturating_sub((ready + done) as u32)
}

fn may_start(pass: &Pass, members: &Members) -> bool {
    shortfall(pass, members) == 0
        || chief(pass, members).is_some_and(|chief| chief.pod.started || chief.pod.workers.is_some())
}

/// Whether the chief's pod may exist, and belong to a batch/v1 Job that Kubeflow's operator made.
fn is_chief_elsewhere(pass: &Pass, members: &Members) -> bool {
    let Some(role) = pass.job.chief().filter(|role| role.profile.was_batch_job) else {
        return false;
    };
    pass.ledger().attempt == 0
        && !pass.ledger().seen.contains_key(&role.name)
        && current(pass, members).any(|member| member.pod.is_inherited)
}

/// Whether this replica's pod must not be created yet.
pub fn holds_back(pass: &Pass, members: &Members, replica: Replica) -> bool {
    let job = pass.job;
    let is_late = || job.framework.creates_chief_late() && job.gang.is_none() && shortfall(pass, members) > 0;
    replica.role(job).profile.awaits_workers && (is_late() || is_chief_elsewhere(pass, members))
}

/// Until the chief may start there are no hosts, which saves a request for each worker that comes up.
pub fn guide(pass: &mut Pass, members: &Members) {
    if awaited_workers(pass).is_some() && may_start(pass, members) {
        let runs = |member: &&Member| member.pod.started && member.replica.role(pass.job).profile.is_worker;
        let hosts = current(pass, members).filter(runs).map(|member| member.replica.index);
        pass.plan.additions.hosts = hosts.collect();
    }
}

/// Tells the chief, once its files and its rights are up to date.
pub fn tell_chief(pass: &mut Pass, members: &Members) {
    if awaited_workers(pass).is_none() || !may_start(pass, members) {
        return;
    }
    let Some(pod) = chief(pass, members).map(|chief| chief.pod) else {
        return;
    };
    let digest = tfjob_api::digest(&json!(pass.plan.additions.hosts));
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
    let role = incident.replica.role(pass.job).profile;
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

pub fn explain_wait(pass: &Pass, members: &Members) -> Option<Why> {
    let workers = awaited_workers(pass)?;
    let chief = &pass.job.chief()?.label;
    if is_chief_elsewhere(pass, members) {
        let message = format!(
            "Kubeflow's operator started this job, and runs its {chief} as Job {}-{chief}; hand that pod over, as the guide to migrating shows",
            pass.job.name
        );
        return Some((Reason::HandOverNeeded, message));
    }
    let message = || {
        format!(
            "the {chief} starts when {} more of the {} workers are ready",
            shortfall(pass, members),
            workers.count
        )
    };
    (!may_start(pass, members)).then(|| (Reason::WaitingForWorkers, message()))
}
