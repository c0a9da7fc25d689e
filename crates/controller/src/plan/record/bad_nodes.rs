//! Lists the nodes that a job's later pods should avoid.

use crate::event::Event;
use crate::observe::Pod;
use crate::plan::judge::bad_node;
use crate::plan::judge::incident::Incident;
use crate::plan::pass::Pass;

const MAX_NODES: usize = 8;
/// These reasons for a pod's end mean that its node died, rebooted or was removed.
const LOSSES: [&str; 4] = [
    "NodeUnreachable",
    "ContainerLost",
    "DeletionByTaintManager",
    "DeletionByPodGC",
];

/// The incident must not be in the history yet.
pub fn avoid_if_suspect(pass: &mut Pass, incident: &Incident) {
    if let Some(node) = bad_node::of(pass, incident) {
        avoid(pass, Some(&node.name), node.because);
    }
}

pub fn avoid_if_stuck(pass: &mut Pass, pod: &Pod) {
    if pod.supervisor.as_ref().is_some_and(|supervisor| supervisor.is_stuck()) {
        avoid(pass, pod.node.as_ref(), "a process there cannot be killed");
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
