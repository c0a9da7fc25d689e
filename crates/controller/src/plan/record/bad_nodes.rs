//! Lists the nodes that a job's later pods should avoid.

use crate::event::Event;
use crate::plan::judge::failure;
use crate::plan::judge::incident::Incident;
use crate::plan::pass::Pass;
use tfjob_api::status::{Failure, PastFault};

const MAX_NODES: usize = 8;
/// These reasons for a pod's end mean that its node died, rebooted or was removed.
const LOSSES: [&str; 4] = [
    "NodeUnreachable",
    "ContainerLost",
    "DeletionByTaintManager",
    "DeletionByPodGC",
];

/// The incident must not be in the history yet.
pub fn avoid_after_second_failure(pass: &mut Pass, incident: &Incident) {
    // A container's restarts are bound to be on one node, and a hang is not the fault of any one node.
    let is_failed_pod = !incident.ending.is_disruption() && incident.restarts.is_none() && !incident.is_hang();
    let node = failure::of(pass, incident).node;
    let failed_there =
        |earlier: &PastFault| earlier.node == node && earlier.charged && earlier.reason != Failure::STALLED;
    if is_failed_pod && pass.record.history.iter().any(failed_there) {
        avoid(pass, node.as_ref(), "the job has failed twice there");
    }
}

pub fn avoid_if_lost(pass: &mut Pass, incident: &Incident) {
    if LOSSES.contains(&incident.ending.reason.as_str()) {
        avoid(pass, incident.pod.node.as_ref(), "it was lost");
    }
}

fn avoid(pass: &mut Pass, node: Option<&String>, because: &str) {
    let avoided = &mut pass.record.avoided_nodes;
    let Some(node) = node.filter(|node| !avoided.contains(node)) else {
        return;
    };
    if avoided.len() >= MAX_NODES {
        avoided.remove(0);
    }
    avoided.push(node.clone());
    let message = format!("Later pods prefer other nodes to {node}, because {because}.");
    pass.record.events.push(Event::warning("AvoidingNode", message));
}
