//! Which children are deleted when a job has ended, and which pods are stopped so that no program starts again.

use super::roster::Member;
use super::{Action, Pass, Roster, announcements, grace, incident, ledger, success, upkeep};
use crate::child_type::Lifetime;
use crate::observed::Pod;
use crate::replica::Replica;
use crate::time::Moment;
use std::collections::HashSet;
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
    report_unfinished(pass, roster, &deleted);
    // A job that an earlier release ended has no record of its containers' restarts.
    pass.plan.status.ledger.outlived |= any_lives_on && !pass.observed.status.state().is_some_and(State::is_final);
    if pass.ledger().outlived {
        left.iter().for_each(|member| halt_if_restarting(pass, member));
        // These stand for no replica any more, as when the job was scaled down just as it ended.
        let members = HashSet::<_>::from_iter(roster.members.iter().map(|member| &member.pod.uid));
        for pod in pass.present_pods().filter(|pod| !members.contains(&pod.uid)) {
            if !must_go(pod) && pod.restarts.is_some() && pod.running_since().is_none() {
                halt(pass, pod);
            }
        }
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
    halt(pass, pod);
}

fn halt(pass: &mut Pass, pod: &Pod) {
    if pod.is_live() && !pod.deleting && !pod.is_halted {
        pass.plan.actions.push(Action::Halt {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
        });
    }
}

/// A success can hide that a worker or an evaluator never finished.
fn report_unfinished(pass: &mut Pass, roster: &Roster, deleted: &[&Member]) {
    let job = pass.job;
    if pass.plan.status.state() != Some(State::Succeeded) || pass.plan.status.observed_generation.is_none() {
        return;
    }
    let had_succeeded = pass.observed.status.state() == Some(State::Succeeded);
    let lacks_pod = |replica: &Replica| {
        let is_lost = |member: &Member| member.pod.ending.as_ref().is_some_and(|ending| ending.is_disruption());
        !had_succeeded && !ledger::is_done(pass.ledger(), job, *replica) && roster.member(*replica).is_none_or(is_lost)
    };
    let mut unfinished = Vec::from_iter(deleted.iter().map(|member| member.replica));
    unfinished.extend(Replica::all(job).filter(lacks_pod));
    let status = &mut pass.plan.status;
    unfinished
        .retain(|replica| !replica.set(job).profile.is_server && !ledger::has(&status.stopped_replicas, job, *replica));
    let Some(&first) = unfinished.first() else { return };
    for replica in unfinished {
        ledger::add(&mut status.stopped_replicas, job, replica);
    }
    let count: usize = status.stopped_replicas.values().map(|indices| indices.0.len()).sum();
    let mut pods = job.replica_name(first.set(job), first.index);
    if count > 1 {
        pods += &format!(" and {} more", count - 1);
    }
    let news = if deleted.iter().any(|member| member.replica == first) {
        format!("clean-up stopped pod {pods}, which had not finished")
    } else {
        format!("pod {pods} had not finished, and will not run again")
    };
    status.message = Some(format!("{}; {news}", success::explain(job)));
    // The event of the job's end counts the pods that are deleted with it.
    if had_succeeded {
        pass.announce(true, "StoppedByCleanUp", news);
    }
}
