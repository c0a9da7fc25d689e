//! Deletes the children of a job that has ended, as its `cleanPodPolicy` says.

use super::changes::{Changes, Cleanup};
use super::{grace, halt, upkeep};
use crate::child_type::Lifetime;
use crate::observe::Pod;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::time::Moment;
use std::collections::HashSet;
use tfjob_api::CleanPodPolicy;
use tfjob_api::status::{Failure, State};
use tfjob_supervisor::PATIENCE_SECONDS;

pub fn delete_children<'a>(
    pass: &Pass<'a>,
    members: &Members<'a>,
    outcome: State,
    ended: Moment,
    changes: &mut Changes,
) -> Cleanup<'a> {
    let policy = &pass.job.policy.clean_pod_policy;
    let spared = match policy {
        Some(CleanPodPolicy::All | CleanPodPolicy::Running) => grace::spared(pass, members, outcome, ended, changes),
        _ => HashSet::new(),
    };
    let ending = ending_by_themselves(pass, members, outcome, ended, changes);
    let is_deleted = |pod: &Pod| {
        let is_running = pod.is_live() && !ending.contains(pod.uid.as_str());
        let is_selected =
            *policy == Some(CleanPodPolicy::All) || (*policy == Some(CleanPodPolicy::Running) && is_running);
        is_selected && !spared.contains(pod.uid.as_str())
    };
    let mut any_lives_on = false;
    for pod in pass.present_pods() {
        if is_deleted(pod) {
            changes.delete_pod(pod);
        } else {
            any_lives_on |= pod.is_live() && !pod.deleting;
        }
    }
    let is_unfinished = |member: &&Member| member.pod.is_live() && member.pod.ending.is_none() && !member.pod.deleting;
    let (stopped, kept): (Vec<&Member>, Vec<_>) = members
        .iter()
        .filter(is_unfinished)
        .partition(|member| is_deleted(member.pod));
    let mut cleanup = Cleanup {
        deleted_pods: pass
            .present_pods()
            .filter(|pod| is_deleted(pod) && !pod.deleting)
            .count(),
        stopped: stopped.iter().map(|member| member.replica).collect(),
        // Only the pass that ends the job sets this. A job that an earlier release ended has no record of its
        // containers' restarts, so every old one would look like a new crash.
        is_outlived: pass.ledger().outlived || (any_lives_on && pass.stored_outcome().is_none()),
        crashes: Vec::new(),
    };
    if cleanup.is_outlived {
        cleanup.crashes = halt::crashed_members(pass, &kept, changes);
        halt::crashed_surplus_pods(pass, members, |pod| !is_deleted(pod), changes);
    }
    if !any_lives_on {
        upkeep::release(pass, Lifetime::Pods, changes);
    }
    upkeep::release(pass, Lifetime::Run, changes);
    cleanup
}

/// Returns the UIDs of the pods that still run only because their supervisors have yet to be released. One that cannot
/// be reached leaves by itself.
fn ending_by_themselves<'a>(
    pass: &Pass,
    members: &Members<'a>,
    outcome: State,
    ended: Moment,
    changes: &mut Changes,
) -> HashSet<&'a str> {
    let overdue = ended.saturating_add(2 * PATIENCE_SECONDS as i64);
    // A hang fails replicas whose programs have not exited, and never will.
    let has_hung = outcome == State::Failed && pass.record.last_failure.as_ref().is_some_and(Failure::is_hang);
    let is_ending = |member: &&Member| {
        let has_exited = member.pod.is_held || (pass.is_done(member.replica) && !has_hung);
        pass.now < overdue && member.pod.has_live_supervisor() && has_exited
    };
    let uids = HashSet::from_iter(members.iter().filter(is_ending).map(|member| member.pod.uid.as_str()));
    if !uids.is_empty() {
        changes.follow_up.timers.push(overdue);
    }
    uids
}
