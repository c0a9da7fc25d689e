//! Which pods clean-up spares: for `cleanPodGraceSeconds`, and while they log for up to `cleanPodMaxGraceSeconds`.

use crate::observe::{LastLine, Pod};
use crate::plan::sort::members::Member;
use crate::plan::{Members, Pass};
use crate::time::{Moment, moment};
use std::collections::HashSet;
use tfjob_api::status::State;

/// Their UIDs.
pub fn spared<'a>(pass: &mut Pass, members: &Members<'a>, ended: Moment) -> HashSet<&'a str> {
    let has_failed = pass.plan.status.state() == Some(State::Failed);
    let grace = i64::from(pass.job.policy.clean_pod_grace_seconds.unwrap_or(0));
    let most = pass
        .job
        .policy
        .clean_pod_max_grace_seconds
        .filter(|_| !has_failed && grace > 0);
    let grace_ends = ended + grace;
    let extension_ends = grace_ends.max(ended + i64::from(most.unwrap_or(0)));
    if pass.now >= extension_ends {
        return HashSet::new();
    }
    let mut members = Vec::from_iter(
        members
            .all
            .iter()
            .filter(|member| !member.pod.gone && !member.pod.deleting),
    );
    if has_failed {
        members.retain(|member| caused_failure(pass, member.pod));
    } else {
        let job = pass.job;
        let serves = |member: &Member| member.replica.role(job).profile.is_server;
        members.retain(|member| {
            member.pod.is_live()
                && member.pod.started
                && (serves(member) || is_working(pass, member.pod, grace_ends, grace))
        });
        // Servers are needed for as long as anything else works.
        if members.iter().all(|member| serves(member)) {
            members.clear();
        }
    }
    if !members.is_empty() {
        pass.wake_at(if pass.now < grace_ends {
            grace_ends
        } else {
            extension_ends
        });
    }
    members.iter().map(|member| member.pod.uid.as_str()).collect()
}

/// A replacement has the failed pod's name, but not its log.
fn caused_failure(pass: &Pass, pod: &Pod) -> bool {
    let Some(failure) = &pass.plan.status.last_failure else {
        return false;
    };
    // A hung pod would only go on holding its GPU.
    !failure.is_hang()
        && failure.pod == pod.name
        && failure.time.as_ref().is_some_and(|time| pod.created <= moment(time))
}

fn is_working(pass: &mut Pass, pod: &Pod, grace_ends: Moment, grace: i64) -> bool {
    if pod.ending.is_some() {
        // Once its main container has exited, a pod is working only while its sidecars have time.
        let exited = pod.first_seen().exit.unwrap_or(pass.now);
        return !pass.has_reached(exited.saturating_add(pass.job.policy.sidecar_grace()));
    }
    // A log that may not be read, or cannot be, is no sign that the work is done.
    if pass.now < grace_ends || !pass.job.reads_logs {
        return true;
    }
    let least_pause = (grace / 10).max(1);
    let next_probe = match pod
        .probe
        .as_ref()
        .filter(|probe| probe.time >= grace_ends)
        .map(|probe| (&probe.last_line, probe.time))
    {
        None => pass.now,
        Some((LastLine::OnlyOldLines | LastLine::Nothing, _)) => return false,
        // The node's clock only hints at when to look again. No verdict rests on it.
        Some((LastLine::Line(Some(logged)), time)) => {
            logged.saturating_add(grace).clamp(time + least_pause, time + grace)
        }
        Some((_, time)) => time + least_pause,
    };
    if pass.has_reached(next_probe) {
        pass.probe(pod, grace);
    }
    true
}
