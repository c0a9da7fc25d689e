//! Pods on a node that is unreachable. Their programs may be dead, or only cut off.

use super::follow_up::FollowUp;
use super::pass::{Pass, Why};
use crate::observe::{Ending, Pod};
use crate::time::{Moment, stamp};
use tfjob_api::status::Reason;

const NAMES_SHOWN: usize = 5;

/// Returns the ending that the pod has if its node is taken for lost.
pub fn as_ending(pass: &Pass, pod: &Pod) -> Option<Ending> {
    let since = pass.observed.unreachable_since(pod)?;
    let message = format!("node {} stopped answering", pod.node.as_deref().unwrap_or_default());
    Some(Ending::disruption("NodeUnreachable", &message, Some(since)))
}

/// Whether the pod's node has been unreachable for the job's `lostNodeSeconds`.
pub fn is_given_up(pass: &Pass, pod: &Pod) -> bool {
    give_up_time(pass, pod).is_some_and(|time| pass.now >= time)
}

/// Whether the pod was deleted and should have stopped by now, although no kubelet can say so.
pub fn is_overdue(pass: &Pass, pod: &Pod) -> bool {
    overdue_time(pass, pod).is_some_and(|time| pass.now >= time)
}

/// Returns the times at which [`is_given_up`] and [`is_overdue`] become true.
pub fn timers(pass: &Pass) -> FollowUp {
    let times = pass
        .present_pods()
        .flat_map(|pod| [give_up_time(pass, pod), overdue_time(pass, pod)]);
    FollowUp::waking_at(times.flatten())
}

fn give_up_time(pass: &Pass, pod: &Pod) -> Option<Moment> {
    let since = pod.first_seen().unreachable?;
    Some(since.saturating_add(pass.job.policy.lost_node_seconds?))
}

fn overdue_time(pass: &Pass, pod: &Pod) -> Option<Moment> {
    pod.deletion_due()
        .filter(|_| pass.observed.unreachable_since(pod).is_some())
}

pub fn explain_wait(pass: &Pass) -> Option<Why> {
    let silent = |pod: &Pod| {
        let since = pass.observed.unreachable_since(pod)?;
        Some((since, pod.node.clone()?, pod.name.clone()))
    };
    let mut lost: Vec<_> = pass.present_pods().filter_map(silent).collect();
    lost.sort();
    let (since, node, _) = lost.first()?;
    let here: Vec<_> = lost
        .iter()
        .filter(|(_, own, _)| own == node)
        .map(|(_, _, name)| name.as_str())
        .collect();
    let shown = &here[..here.len().min(NAMES_SHOWN)];

    let mut message = format!(
        "node {node} has been unreachable since {}, with pod {}",
        stamp(*since).0,
        shown.join(", ")
    );
    if lost.len() > shown.len() {
        message += &format!("; {} more pods are unreachable", lost.len() - shown.len());
    }
    match pass.job.policy.lost_node_seconds {
        Some(seconds) => message += &format!("; such pods are replaced after {seconds} s"),
        None => message += "; set runPolicy.lostNodeSeconds to have such pods replaced",
    }
    Some((Reason::NodeUnreachable, message))
}
