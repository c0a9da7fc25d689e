//! Which pods clean-up spares for `cleanPodGraceSeconds`.

use super::roster::Member;
use super::{Pass, Roster, stall};
use crate::observed::Pod;
use crate::time::{Moment, moment};
use std::collections::HashSet;
use tfjob_api::status::State;

/// Their UIDs.
pub fn spared<'a>(pass: &Pass, roster: &Roster<'a>, ended: Moment) -> HashSet<&'a str> {
    let grace_ends = ended + i64::from(pass.job.policy.clean_pod_grace_seconds.unwrap_or(0));
    if pass.now >= grace_ends {
        return HashSet::new();
    }
    let mut members = Vec::from_iter(
        roster
            .members
            .iter()
            .filter(|member| !member.pod.gone && !member.pod.deleting),
    );
    if pass.plan.status.state() == Some(State::Failed) {
        members.retain(|member| is_culprit(pass, member.pod));
    } else {
        members = still_working(pass, members);
    }
    if !members.is_empty() {
        pass.wake_at(grace_ends);
    }
    members.iter().map(|member| member.pod.uid.as_str()).collect()
}

/// A replacement has the failed pod's name, but not its log.
fn is_culprit(pass: &Pass, pod: &Pod) -> bool {
    let Some(failure) = &pass.plan.status.last_failure else {
        return false;
    };
    // A hung pod would only go on holding its GPU.
    failure.reason != stall::REASON
        && failure.pod == pod.name
        && failure.time.as_ref().is_some_and(|time| pod.created <= moment(time))
}

/// Servers are needed for as long as anything else works.
fn still_working<'r, 'a>(pass: &Pass, mut members: Vec<&'r Member<'a>>) -> Vec<&'r Member<'a>> {
    let serves = |member: &Member| member.replica.set(pass.job).profile.is_server;
    members.retain(|member| member.pod.is_live() && member.pod.started && (serves(member) || is_working(pass, member)));
    if members.iter().all(|member| serves(member)) {
        members.clear();
    }
    members
}

/// Once its main container has exited, a pod is working only while its sidecars have time.
fn is_working(pass: &Pass, member: &Member) -> bool {
    let grace = pass.job.options.sidecar_grace();
    member.pod.ending.is_none()
        || member
            .end_time()
            .is_some_and(|time| !pass.has_reached(time.by_server.saturating_add(grace)))
}
