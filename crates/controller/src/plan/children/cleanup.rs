//! Which children are deleted when a job has ended.

use crate::child_type::Lifetime;
use crate::observe::Pod;
use crate::plan::children::grace;
use crate::plan::children::halt;
use crate::plan::children::upkeep;
use crate::plan::report::events;
use crate::plan::report::unfinished;
use crate::plan::sort::members::Member;
use crate::plan::{Members, Pass};
use crate::time::Moment;
use tfjob_api::CleanPodPolicy;
use tfjob_api::status::State;

pub fn after_end(pass: &mut Pass, members: &Members, ended: Moment) {
    let policy = &pass.job.policy.clean_pod_policy;
    let is_selected = |pod: &Pod| match policy {
        Some(CleanPodPolicy::All) => true,
        Some(CleanPodPolicy::Running) => pod.is_live(),
        _ => false,
    };
    let spared = match policy {
        Some(CleanPodPolicy::All | CleanPodPolicy::Running) => grace::spared(pass, members, ended),
        _ => Default::default(),
    };
    let is_deleted = |pod: &Pod| is_selected(pod) && !spared.contains(pod.uid.as_str());
    let mut any_lives_on = false;
    for pod in pass.present_pods() {
        if is_deleted(pod) {
            pass.delete_pod(pod);
        } else {
            any_lives_on |= pod.is_live() && !pod.deleting;
        }
    }
    let is_unfinished = |member: &&Member| member.pod.is_live() && member.pod.ending.is_none() && !member.pod.deleting;
    let (deleted, left): (Vec<_>, Vec<_>) = members
        .all
        .iter()
        .filter(is_unfinished)
        .partition(|member| is_deleted(member.pod));
    unfinished::report(pass, members, &deleted);
    // A job that an earlier release ended has no record of its containers' restarts.
    pass.plan.status.ledger.outlived |= any_lives_on && !pass.observed.status.state().is_some_and(State::is_final);
    if pass.ledger().outlived {
        halt::members(pass, &left);
        halt::surplus_pods(pass, members, |pod| !is_deleted(pod));
    }
    events::of_cleanup(pass);
    if !any_lives_on {
        upkeep::release(pass, Lifetime::Pods);
    }
    upkeep::release(pass, Lifetime::Run);
}
