//! Pods on a node that has fallen silent. Their programs may be dead, or only cut off.

use super::{Pass, Reason, Why};
use crate::observe::{Ending, Pod};
use crate::time::stamp;

const NAMES_SHOWN: usize = 5;

/// The pod's ending, for those who take the silence for one.
pub fn as_ending(pass: &Pass, pod: &Pod) -> Option<Ending> {
    let since = pass.observed.unreachable_since(pod)?;
    let message = format!("node {} stopped answering", pod.node.as_deref().unwrap_or_default());
    Some(Ending::disruption("NodeUnreachable", &message, Some(since)))
}

/// Whether the job's `lostNodeSeconds` are up.
pub fn is_given_up(pass: &Pass, pod: &Pod) -> bool {
    let Some(seconds) = pass.job.policy.lost_node_seconds else {
        return false;
    };
    pod.first_seen()
        .silence
        .is_some_and(|since| pass.has_reached(since.saturating_add(seconds)))
}

/// Whether the pod should have stopped by now, with no kubelet to say so.
pub fn is_overdue(pass: &Pass, pod: &Pod) -> bool {
    pass.observed.unreachable_since(pod).is_some() && pod.deletion_due().is_some_and(|due| pass.has_reached(due))
}

pub fn explain_wait(pass: &Pass) -> Option<Why> {
    let silent = |pod: &'_ Pod| {
        Some((
            pass.observed.unreachable_since(pod)?,
            pod.node.clone()?,
            pod.name.clone(),
        ))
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
        message += &format!("; {} more pods are out of reach", lost.len() - shown.len());
    }
    match pass.job.policy.lost_node_seconds {
        Some(seconds) => message += &format!("; such pods are given up after {seconds} s"),
        None => message += "; runPolicy.lostNodeSeconds would give such pods up",
    }
    Some((Reason::NodeUnreachable, message))
}
