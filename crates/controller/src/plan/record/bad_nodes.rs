//! Which nodes a job's later pods should keep off.

use crate::plan::Pass;
use crate::plan::judge::incident::Incident;
use tfjob_api::status::{Failure, PastFault};

const MAX_NODES: usize = 8;
/// The reasons for a pod's end that mean that its node died, rebooted or was removed.
const LOSSES: [&str; 4] = [
    "NodeUnreachable",
    "ContainerLost",
    "DeletionByTaintManager",
    "DeletionByPodGC",
];

/// `entry` has yet to join the history.
pub fn note(pass: &mut Pass, incident: &Incident, entry: &PastFault) {
    // A container's restarts cannot help being on one node, and a hang is no one node's.
    let is_pods_failure = !incident.ending.is_disruption() && incident.restarts.is_none() && !incident.is_hang();
    let failed_there =
        |earlier: &PastFault| earlier.node == entry.node && earlier.charged && earlier.reason != Failure::STALLED;
    if is_pods_failure && pass.plan.status.history.iter().any(failed_there) {
        avoid(pass, entry.node.as_ref(), "the job has failed twice there");
    }
}

pub fn note_loss(pass: &mut Pass, incident: &Incident) {
    if LOSSES.contains(&incident.ending.reason.as_str()) {
        avoid(pass, incident.pod.node.as_ref(), "it was lost");
    }
}

fn avoid(pass: &mut Pass, node: Option<&String>, because: &str) {
    let avoided = &mut pass.plan.status.avoided_nodes;
    let Some(node) = node.filter(|node| !avoided.contains(node)) else {
        return;
    };
    if avoided.len() >= MAX_NODES {
        avoided.remove(0);
    }
    avoided.push(node.clone());
    pass.announce(
        true,
        "AvoidingNode",
        format!("Later pods prefer other nodes to {node}, because {because}."),
    );
}
