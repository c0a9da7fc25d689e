//! Chooses the pods that clean-up spares. It spares them for `cleanPodGraceSeconds`, and after a success for as long
//! as they go on logging, up to `cleanPodMaxGraceSeconds`.

use super::changes::Changes;
use crate::observe::{LastLine, Pod};
use crate::plan::action::Question;
use crate::plan::follow_up::FollowUp;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::time::{Moment, moment};
use std::collections::HashSet;
use tfjob_api::status::State;

/// Returns the UIDs of the pods that are spared.
pub fn spared<'a>(
    pass: &Pass,
    members: &Members<'a>,
    outcome: State,
    ended: Moment,
    changes: &mut Changes,
) -> HashSet<&'a str> {
    let policy = &pass.job.policy;
    let grace = i64::from(policy.clean_pod_grace_seconds.unwrap_or(0));
    let longest = policy
        .clean_pod_max_grace_seconds
        .filter(|_| outcome == State::Succeeded && grace > 0);
    let grace_ends = ended + grace;
    let extension_ends = grace_ends.max(ended + i64::from(longest.unwrap_or(0)));
    if pass.now >= extension_ends {
        return HashSet::new();
    }
    let mut spared = Vec::from_iter(members.iter().filter(|member| !member.pod.gone && !member.pod.deleting));
    if outcome == State::Failed {
        spared.retain(|member| caused_failure(pass, member.pod));
    } else {
        let is_server = |member: &&Member| member.role.profile.is_server;
        spared.retain(|member| member.pod.is_live() && member.pod.started);
        spared.retain(|member| is_server(member) || is_working(pass, member.pod, ended, grace, changes));
        // Servers are needed only for as long as something else works.
        if spared.iter().all(is_server) {
            spared.clear();
        }
    }
    if !spared.is_empty() {
        changes.follow_up.timers.extend([grace_ends, extension_ends]);
    }
    spared.iter().map(|member| member.pod.uid.as_str()).collect()
}

/// The failed pod is spared for its log. A replacement has that pod's name, but not its log.
fn caused_failure(pass: &Pass, pod: &Pod) -> bool {
    // A hung pod is not spared, because it would only go on holding its GPU.
    let failure = pass.record.last_failure.as_ref().filter(|failure| !failure.is_hang());
    failure.is_some_and(|failure| {
        failure.pod == pod.name && failure.time.as_ref().is_some_and(|time| pod.created <= moment(time))
    })
}

fn is_working(pass: &Pass, pod: &Pod, ended: Moment, grace: i64, changes: &mut Changes) -> bool {
    let grace_ends = ended + grace;
    if pod.ending.is_some() {
        // Once its main container has exited, a pod is working only while its sidecars have time.
        let exited = pod.first_seen().exit.unwrap_or(pass.now);
        // Under a supervisor, the container ends only with the job.
        let exited = if pod.supervisor.is_some() {
            exited.max(ended)
        } else {
            exited
        };
        let time_is_up = exited.saturating_add(pass.job.policy.sidecar_grace());
        changes.follow_up.timers.push(time_is_up);
        return pass.now < time_is_up;
    }
    // A log that may not be read, or cannot be, is no sign that the work is done.
    if pass.now < grace_ends || !pass.job.reads_logs {
        return true;
    }
    let least_pause = (grace / 10).max(1);
    let probe = pod.probe.as_ref().filter(|probe| probe.time >= grace_ends);
    let next_probe = match probe.map(|probe| (&probe.last_line, probe.time)) {
        None => pass.now,
        Some((LastLine::OnlyOldLines | LastLine::Nothing, _)) => return false,
        // The node's clock only hints at when to look again. Whether the pod is spared never depends on it.
        Some((LastLine::Line(Some(logged)), time)) => {
            logged.saturating_add(grace).clamp(time + least_pause, time + grace)
        }
        Some((_, time)) => time + least_pause,
    };
    let probe = FollowUp::asking_at(next_probe, pass.now, Question::probe_log(pod, grace));
    changes.follow_up.add(probe);
    true
}
