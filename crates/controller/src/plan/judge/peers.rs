//! Finds out whether another trainer is to blame for a crash.
//!
//! When a node dies, the trainers on other nodes crash long before the cluster says why. And a trainer that has lost a
//! peer may exit before that peer does. So while the other trainers are unaccounted for, a crash is retried at once
//! and counted later. If the crash would fail the job, the job waits.

use super::incident::{Incident, PEER_SECONDS};
use super::{failure, findings};
use crate::observe::Pod;
use crate::plan::action::{PARALLEL, Question};
use crate::plan::follow_up::FollowUp;
use crate::plan::lost_nodes;
use crate::plan::pass::{Pass, Why};
use crate::plan::sort::Members;
use crate::time::{Moment, REPORTING_SECONDS, moment};
use std::collections::BTreeMap;
use tfjob_api::Coupling;
use tfjob_api::status::{OpenFault, Reason};

/// Kubernetes calls a node unreachable after 40 to 50 s of silence.
const DETECTION_SECONDS: i64 = 60;
/// A node that has just rebooted answers a moment before it reports its pods, so it must go on answering for this long.
const ANSWERING_SECONDS: i64 = 5;
/// A probe only asks whether the node answers, so a line of any age will do.
const PROBED_SECONDS: i64 = 86_400;
/// A trainer that reports a lost peer at this age, while a peer has yet to start, gave up waiting for that peer.
const PATIENCE_SECONDS: i64 = 60;

/// The check of whether another trainer has caused one pod's crash.
pub struct PeerCheck {
    pod: String,
    /// The crashed pod's node, if it is known. That node cannot have been lost.
    node: Option<String>,
    /// When the check began, by the controller's clock.
    since: Moment,
    /// Whether the pod's log says that it lost a peer.
    pub lost_peer: bool,
}

impl PeerCheck {
    pub fn after(pass: &Pass, incident: &Incident, lost_peer: bool) -> Self {
        let pod = incident.pod;
        Self {
            pod: pod.name.clone(),
            node: pod.node.clone(),
            since: pod.first_seen().exit.unwrap_or(pass.now),
            lost_peer,
        }
    }

    /// Returns None if the fault's retry has been counted.
    pub fn after_uncounted(fault: &OpenFault) -> Option<Self> {
        Some(Self {
            pod: fault.pod.clone(),
            node: None,
            since: moment(fault.uncounted_since.as_ref()?),
            lost_peer: fault.lost_peer,
        })
    }

    pub fn is_needed(&self, members: &Members) -> bool {
        self.awaits_exit(members) || !self.pods_elsewhere(members).is_empty()
    }

    pub fn is_new(&self, pass: &Pass) -> bool {
        pass.now < self.since + REPORTING_SECONDS
    }

    pub fn is_over(&self, pass: &Pass, members: &Members) -> bool {
        let has_exit_had_time = !self.awaits_exit(members) || pass.now >= self.since + PEER_SECONDS;
        let all_answer = self
            .pods_elsewhere(members)
            .iter()
            .all(|pod| self.next_probe(pod).is_none());
        has_exit_had_time && (all_answer || pass.now >= self.since + DETECTION_SECONDS)
    }

    /// Returns the times at which [`Self::is_new`] and [`Self::is_over`] may change although nothing else has.
    pub fn timers(&self) -> FollowUp {
        FollowUp::waking_at([REPORTING_SECONDS, PEER_SECONDS, DETECTION_SECONDS].map(|seconds| self.since + seconds))
    }

    /// Reads one log on each of the other nodes, to see whether that node answers.
    pub fn probe_nodes(&self, pass: &Pass, members: &Members) -> FollowUp {
        if !pass.job.reads_logs {
            return FollowUp::default();
        }
        let pods = self.pods_elsewhere(members).into_iter();
        let mut probes = Vec::from_iter(pods.filter_map(|pod| Some((self.next_probe(pod)?, pod))));
        probes.sort_by_key(|(due, _)| *due);
        let ask = |(due, pod)| FollowUp::asking_at(due, pass.now, Question::probe_log(pod, PROBED_SECONDS));
        probes.into_iter().take(PARALLEL).map(ask).collect()
    }

    /// Whether a peer's exit has yet to be judged, or the peer that the pod has lost may yet be reported.
    fn awaits_exit(&self, members: &Members) -> bool {
        let mut others = members.trainers().filter(|member| member.pod.name != self.pod);
        others.any(|member| member.is_exit_pending || (self.lost_peer && member.is_working()))
    }

    /// Returns, for each of the other nodes, one trainer that seems to be working there.
    fn pods_elsewhere<'a>(&self, members: &Members<'a>) -> Vec<&'a Pod> {
        let pods = members
            .trainers()
            .filter(|member| member.is_working())
            .map(|member| member.pod);
        let elsewhere = pods.filter(|pod| pod.name != self.pod && pod.node != self.node);
        BTreeMap::from_iter(elsewhere.map(|pod| (&pod.node, pod)))
            .into_values()
            .collect()
    }

    /// Returns when to probe the pod's node next, or None once that node has answered for long enough.
    fn next_probe(&self, pod: &Pod) -> Option<Moment> {
        let Some(probe) = pod.probe.as_ref().filter(|probe| probe.time >= self.since) else {
            return Some(self.since);
        };
        match probe
            .answering_since
            .map(|first| first.max(self.since) + ANSWERING_SECONDS)
        {
            Some(enough) => (probe.time < enough).then_some(enough),
            None => Some(probe.time + ANSWERING_SECONDS),
        }
    }
}

pub fn explain_wait(pass: &Pass, incident: &Incident) -> Why {
    let failure = failure::describe(&failure::of(pass, incident));
    let message = format!(
        "waiting up to {DETECTION_SECONDS} s to see whether a lost node or another pod caused this failure; {failure}"
    );
    (Reason::CheckingPeers, message)
}

/// Returns a trainer whose node is known to be unreachable.
pub fn find_unreachable<'a>(pass: &Pass, members: &Members<'a>) -> Option<Incident<'a>> {
    let mut working = members.trainers().filter(|member| member.is_working());
    working.find_map(|member| Some(Incident::ended(member, lost_nodes::as_ending(pass, member.pod)?)))
}

/// Whether a trainer has timed out while the cluster kept a peer from starting.
pub fn gave_up_on_late_peer(pass: &Pass, members: &Members, incident: &Incident) -> bool {
    let age = incident
        .ending
        .time
        .map(|time| time.by_server.saturating_sub(incident.pod.created));
    // A pod that is held up by a mistake in its own spec, such as a wrong image, will never start.
    let awaits_cluster = |pod: &Pod| {
        let reason = pod.waiting.as_ref().map(|waiting| &waiting.0);
        !pod.started
            && pod.restarts.is_none()
            && matches!(reason, None | Some(Reason::Unschedulable | Reason::SchedulingGated))
    };
    let is_late = |replica| members.of(replica).is_none_or(|member| awaits_cluster(member.pod));
    pass.job.coupling != Coupling::Independent
        && incident.is_trainer_crash()
        && age >= Some(PATIENCE_SECONDS)
        && findings::has_lost_peer(pass, incident)
        && pass.unfinished_trainers().any(is_late)
}
