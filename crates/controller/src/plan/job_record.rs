//! The part of a job's status that the `record` phase writes, and what this pass has added to it.

use crate::event::Event;
use tfjob_api::status::{Failure, JobStatus, Ledger, PastFault, Silence};

#[derive(Clone, Default)]
pub struct JobRecord {
    pub ledger: Ledger,
    pub history: Vec<PastFault>,
    pub last_failure: Option<Failure>,
    /// The name of the ConfigMap that holds the saved logs.
    pub evidence: Option<String>,
    pub silence: Option<Silence>,
    pub avoided_nodes: Vec<String>,
    pub restarts: Option<i32>,
    pub disruptions: Option<i32>,

    // The fields from here on are about this pass alone, and are not stored.
    pub new_recoveries: Vec<(Recovery, i32)>,
    pub events: Vec<Event>,
    pub replaces_pods: bool,
    pub has_used_failure_logs: bool,
}

/// How a recovery is counted. Restarting a container, a replica or the job uses a retry, and a disruption does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    Container,
    Replica,
    Job,
    Disruption,
}

impl JobRecord {
    pub fn of(status: &JobStatus) -> Self {
        Self {
            ledger: status.ledger.clone(),
            history: status.history.clone(),
            last_failure: status.last_failure.clone(),
            evidence: status.evidence.clone(),
            silence: status.silence.clone(),
            avoided_nodes: status.avoided_nodes.clone(),
            restarts: status.restarts,
            disruptions: status.disruptions,
            ..Self::default()
        }
    }

    pub fn copy_to(&self, status: &mut JobStatus) {
        status.ledger.clone_from(&self.ledger);
        status.history.clone_from(&self.history);
        status.last_failure.clone_from(&self.last_failure);
        status.evidence.clone_from(&self.evidence);
        status.silence.clone_from(&self.silence);
        status.avoided_nodes.clone_from(&self.avoided_nodes);
        status.restarts = self.restarts;
        status.disruptions = self.disruptions;
    }

    pub fn count(&mut self, recovery: Recovery, number: i32) {
        if number == 0 {
            return;
        }
        let total = match recovery {
            Recovery::Disruption => &mut self.disruptions,
            _ => &mut self.restarts,
        };
        *total = Some(total.unwrap_or(0).saturating_add(number));
        self.new_recoveries.push((recovery, number));
    }
}
