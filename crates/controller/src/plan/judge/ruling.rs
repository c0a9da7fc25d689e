//! A ruling says what the operator does about one incident, and whether that uses a retry.

use super::incident::Incident;
use tfjob_api::status::Reason;

pub struct Ruling<'a> {
    pub incident: Incident<'a>,
    pub response: Response,
    pub link: Link,
    /// Whether the incident shows that the job must restart as a whole, now and from now on.
    pub shows_coupling: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// The kubelet has already restarted the container. `earlier` restarts each use a retry, and `last` is the cost of
    /// the latest one.
    CountRestarts {
        earlier: i32,
        last: Cost,
    },
    /// The replica gets a new pod.
    Replace(Cost),
    RestartJob(Cost),
    /// The job goes on without this replica.
    Abandon,
    /// The pod's node is unreachable, which explains its peers' crashes. The pod itself is left alone.
    NoteUnreachable,
    /// What the incident costs depends on what has become of the other trainers, and that is not known yet.
    AwaitPeers,
    /// The job fails. `charged` is the number of the kubelet's new restarts for which it still had retries.
    Fail {
        reason: Reason,
        charged: i32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    /// It is not counted at all, because it is routine or is part of a fault that has been counted.
    Nothing,
    /// It counts in `status.disruptions`, and uses no retry.
    Disruption,
    /// It counts in `status.restarts`, and uses a retry.
    Retry,
    /// It uses a retry later, unless another trainer turns out to have caused it.
    Undecided,
}

/// What an incident has to do with the open fault, which is the latest fault that left the other trainers running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Unrelated,
    /// The incident is a crash that the open fault caused.
    Consequence,
    /// The incident caused the open fault, whose retry has yet to be counted, and takes its place.
    Cause,
}

impl Response {
    pub fn fail(reason: Reason) -> Self {
        Self::Fail { reason, charged: 0 }
    }

    pub fn cost(&self) -> Option<Cost> {
        match self {
            Self::CountRestarts { last: cost, .. } | Self::Replace(cost) | Self::RestartJob(cost) => Some(*cost),
            _ => None,
        }
    }
}

impl Ruling<'_> {
    pub fn restarts_job(&self) -> bool {
        self.shows_coupling || matches!(self.response, Response::RestartJob(_))
    }

    pub fn concerns_whole_job(&self) -> bool {
        self.restarts_job() || matches!(self.response, Response::AwaitPeers | Response::Fail { .. })
    }

    /// Whether the incident is neither a routine restart, nor a single crash that the open fault has caused.
    pub fn is_new_fault(&self) -> bool {
        let is_single = self
            .incident
            .restarts
            .is_none_or(|new| new.crashes + new.disruptions == 1);
        self.incident.is_fault() && !(self.link == Link::Consequence && is_single)
    }
}
