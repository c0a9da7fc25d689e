//! Kubernetes stores times in whole seconds, so the planner counts in them too.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

/// Seconds since the Unix epoch.
pub type Moment = i64;

pub fn moment(time: &Time) -> Moment {
    time.0.as_second()
}

pub fn stamp(moment: Moment) -> Time {
    Time(Timestamp::from_second(moment).unwrap_or(Timestamp::MAX))
}

/// Kubelets take up to this long to report an exit, so two reports that are closer together may be out of order.
pub const REPORTING_SECONDS: i64 = 2;

/// When something happened to a pod, by the API server's clock and by the node's. The two clocks are never compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct When {
    pub by_server: Moment,
    pub by_node: Option<Moment>,
}

impl When {
    pub fn by_server(time: Moment) -> Self {
        Self {
            by_server: time,
            by_node: None,
        }
    }

    pub fn earlier_by(self, seconds: i64) -> Self {
        Self {
            by_server: self.by_server - seconds,
            by_node: self.by_node.map(|time| time - seconds),
        }
    }

    /// Whether this is known to have come before `other`. If the two are close, the nodes' clocks must not disagree.
    pub fn precedes(self, other: Self) -> bool {
        let lead = other.by_server.saturating_sub(self.by_server);
        let nodes_agree = self
            .by_node
            .zip(other.by_node)
            .is_none_or(|(mine, theirs)| mine < theirs);
        lead > REPORTING_SECONDS || (lead > 0 && nodes_agree)
    }
}
