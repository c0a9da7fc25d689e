//! Finds out whether a failure casts doubt on its node.

use super::incident::Incident;
use super::{failure, findings};
use crate::plan::pass::Pass;
use tfjob_api::status::PastFault;

pub struct BadNode {
    pub name: String,
    /// This completes a sentence that ends in "because".
    pub because: &'static str,
}

/// Returns the incident's node, if the odd ranks of a hang are all there, or if the job has failed there before. The
/// incident must not be in the history yet.
pub fn of(pass: &Pass, incident: &Incident) -> Option<BadNode> {
    let node = failure::of(pass, incident).node;
    let failed_there = |earlier: &PastFault| earlier.node == node && earlier.charged && !earlier.is_hang();
    let because = if incident.is_hang() {
        findings::culprit_of(pass, incident).filter(|culprit| culprit.is_node_suspect)?;
        "a rank hung there"
    } else {
        // A container's restarts are bound to be on one node.
        let is_failed_pod = !incident.ending.is_disruption() && incident.restarts.is_none();
        (is_failed_pod && pass.record.history.iter().any(failed_there)).then_some("the job has failed twice there")?
    };
    Some(BadNode { name: node?, because })
}
