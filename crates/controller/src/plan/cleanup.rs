//! Which children are deleted when a job has ended, and which pods are stopped so that no program starts again.

use super::roster::Member;
use super::{Action, Pass, Roster, announcements, grace, incident, ledger, success, upkeep};
use crate::child_type::Lifetime;
use crate::observed::Pod;
use crate::time::Moment;
use tfjob_api::CleanPodPolicy;
use tfjob_api::status::State;

pub fn after_end(pass: &mut Pass, roster: &Roster, ended: Moment) {
    let policy = &pass.job.policy.clean_pod_policy;
    let is_doomed = |pod: &Pod| match policy {
        Some(CleanPodPolicy::All) => true,
        Some(CleanPodPolicy::Running) => pod.is_live(),
        _ => false,
    };
    let spared = match policy {
        Some(CleanPodPolicy::All | CleanPodPolicy::Running) => grace::spared(pass, roster, ended),
        _ => Default::default(),
    };
    let must_go = |pod: &Pod| is_doomed(pod) && !spared.contains(pod.uid.as_str());
    let mut any_lives_on = false;
    for pod in pass.present_pods() {
        if must_go(pod) {
            pass.delete_pod(pod);
        } else {
            any_lives_on |= pod.is_live() && !pod.deleting;
        }
    }
    let is_unfinished = |member: &&Member| member.pod.is_live() && member.pod.ending.is_none() && !member.pod.deleting;
    let (deleted, left): (Vec<_>, Vec<_>) = roster
        .members
        .iter()
        .filter(is_unfinished)
        .partition(|member| must_go(member.pod));
    report_stopped(pass, &deleted);
    // A job that an earlier release ended has no record of its containers' restarts.
    pass.plan.status.ledger.outlived |= !left.is_empty() && !pass.observed.status.state().is_some_and(State::is_final);
    if pass.ledger().outlived {
        left.iter().for_each(|member| halt_if_restarting(pass, member));
    }
    announcements::of_cleanup(pass);
    if !any_lives_on {
        upkeep::release(pass, Lifetime::Pods);
    }
    upkeep::release(pass, Lifetime::Run);
}

/// The kubelet knows nothing of the job's end, and would go on restarting a container that has crashed.
fn halt_if_restarting(pass: &mut Pass, member: &Member) {
    let pod = member.pod;
    if pod.restarts.is_some() && pod.running_since().is_none() {
        pass.plan.status.ledger.charged.remove(&pod.uid);
    }
    let Some(crash) = incident::new_restarts(pass, member) else {
        return;
    };
    if !ledger::is_done(pass.ledger(), pass.job, member.replica) {
        ledger::add(&mut pass.plan.status.ledger.failed, pass.job, member.replica);
        // A failed job keeps the failure that ended it.
        if pass.plan.status.state() == Some(State::Succeeded) {
            pass.plan.status.last_failure = Some(crash.failure(pass));
        }
    }
    if !pod.is_halted {
        pass.plan.actions.push(Action::Halt {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
        });
    }
}

/// A success can hide that a worker or an evaluator never finished.
fn report_stopped(pass: &mut Pass, deleted: &[&Member]) {
    let job = pass.job;
    let status = &mut pass.plan.status;
    if status.state() != Some(State::Succeeded) || status.observed_generation.is_none() {
        return;
    }
    let is_news = |member: &&&Member| {
        !member.replica.set(job).profile.is_server && !ledger::has(&status.stopped_replicas, job, member.replica)
    };
    let stopped = Vec::from_iter(deleted.iter().filter(is_news));
    let Some(first) = stopped.first() else { return };
    stopped
        .iter()
        .for_each(|member| ledger::add(&mut status.stopped_replicas, job, member.replica));
    let others = match status
        .stopped_replicas
        .values()
        .map(|indices| indices.0.len())
        .sum::<usize>()
        - 1
    {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let news = format!(
        "clean-up stopped pod {}{others}, which had not finished",
        first.pod.name
    );
    status.message = Some(format!("{}; {news}", success::explain(job)));
    // The event of the job's end counts the pods that are deleted with it.
    if pass.observed.status.state() == Some(State::Succeeded) {
        pass.announce(true, "StoppedByCleanUp", news);
    }
}
