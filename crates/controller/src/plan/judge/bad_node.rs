//! Finds out whether a failure casts doubt on its node.

use super::failure;
use super::incident::Incident;
use crate::plan::pass::Pass;
use tfjob_api::status::{Failure, PastFault};

/// Returns the incident's node, if the job has failed there before. The incident must not be in the history yet.
pub fn after_second_failure(pass: &Pass, incident: &Incident) -> Option<String> {
    // A container's restarts are bound to be on one node, and a hang is not the fault of any one node.
    let is_failed_pod = !incident.ending.is_disruption() && incident.restarts.is_none() && !incident.is_hang();
    let node = failure::of(pass, incident).node;
    let failed_there =
        |earlier: &PastFault| earlier.node == node && earlier.charged && earlier.reason != Failure::STALLED;
    let is_second = is_failed_pod && pass.record.history.iter().any(failed_there);
    node.filter(|_| is_second)
}
