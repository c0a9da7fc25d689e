//! When a node dies, the trainers on other nodes crash long before the cluster says why. And a trainer that has lost a
//! peer may exit before that peer does.
//!
//! So while the other trainers are unaccounted for, a crash is retried at once and counted later. If it would fail the
//! job, the job waits.

use crate::observe::{Ending, Pod};
use crate::plan::judge::incident::{Incident, describe};
use crate::plan::judge::open_fault::PEER_SECONDS;
use crate::plan::judge::responses::{Response, Ruling};
use crate::plan::record::bad_nodes;
use crate::plan::record::history;
use crate::plan::record::retries;
use crate::plan::sort::members::Member;
use crate::plan::{Members, PARALLEL, Pass, Reason, Retry, Why, lost_nodes};
use crate::replica::Replica;
use crate::time::{Moment, moment};
use std::collections::BTreeMap;
use tfjob_api::status::OpenFault;

/// Kubernetes calls a node unreachable after 40 to 50 s of silence.
const DETECTION_SECONDS: i64 = 60;
/// A node that has just rebooted answers a moment before it reports its pods, so it must go on answering for this long.
const ANSWERING_SECONDS: i64 = 5;
/// Any line will do.
const PROBED_SECONDS: i64 = 86_400;

fn trainers<'r, 'a>(pass: &'r Pass, members: &'r Members<'a>) -> impl Iterator<Item = &'r Member<'a>> {
    members
        .all
        .iter()
        .filter(|member| member.replica.role(pass.job).profile.is_trainer)
}

fn is_working(member: &Member) -> bool {
    member.pod.started && member.pod.ending.is_none()
}

/// A trainer whose node is known to be silent.
pub fn find_unreachable<'a>(pass: &Pass, members: &Members<'a>) -> Option<Incident<'a>> {
    trainers(pass, members)
        .filter(|member| is_working(member))
        .find_map(|member| Some(Incident::ended(member, lost_nodes::as_ending(pass, member.pod)?)))
}

/// The question whether another trainer has caused a pod's crash.
pub struct PeerCheck {
    pod: String,
    /// The crashed pod's node, which cannot have been lost, if it is known.
    node: Option<String>,
    /// By the controller's clock.
    since: Moment,
    /// Whether the pod's log says that a peer has gone.
    pub lost_peer: bool,
}

impl PeerCheck {
    pub fn about(pass: &Pass, incident: &Incident, lost_peer: bool) -> Self {
        let pod = incident.pod;
        Self {
            pod: pod.name.clone(),
            node: pod.node.clone(),
            since: pod.first_seen().exit.unwrap_or(pass.now),
            lost_peer,
        }
    }

    fn about_uncounted(fault: &OpenFault) -> Option<Self> {
        Some(Self {
            pod: fault.pod.clone(),
            node: None,
            since: moment(fault.uncounted_since.as_ref()?),
            lost_peer: fault.lost_peer,
        })
    }

    pub fn exists(&self, pass: &Pass, members: &Members) -> bool {
        self.awaits_exit(pass, members) || !self.pods_elsewhere(pass, members).is_empty()
    }

    pub fn is_over(&self, pass: &Pass, members: &Members) -> bool {
        let has_exit_had_time = !self.awaits_exit(pass, members) || pass.has_reached(self.since + PEER_SECONDS);
        let all_answer = self
            .pods_elsewhere(pass, members)
            .iter()
            .all(|pod| self.next_probe(pod).is_none());
        has_exit_had_time && (all_answer || pass.has_reached(self.since + DETECTION_SECONDS))
    }

    /// Whether a peer's exit has yet to be judged, or the peer that the pod has lost may yet be reported.
    fn awaits_exit(&self, pass: &Pass, members: &Members) -> bool {
        let mut others = trainers(pass, members).filter(|member| member.pod.name != self.pod);
        others.any(|member| member.is_exit_pending || (self.lost_peer && is_working(member)))
    }

    /// One trainer that seems to work on each of the other nodes.
    fn pods_elsewhere<'a>(&self, pass: &Pass, members: &Members<'a>) -> Vec<&'a Pod> {
        let pods = trainers(pass, members)
            .filter(|member| is_working(member))
            .map(|member| member.pod);
        let elsewhere = pods.filter(|pod| pod.name != self.pod && pod.node != self.node);
        BTreeMap::from_iter(elsewhere.map(|pod| (&pod.node, pod)))
            .into_values()
            .collect()
    }

    /// When to ask the pod's node whether it is there. None once it has answered for long enough.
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

    fn probe_nodes(&self, pass: &mut Pass, members: &Members) {
        if !pass.job.reads_logs {
            return;
        }
        let mut due = Vec::from_iter(
            self.pods_elsewhere(pass, members)
                .into_iter()
                .filter_map(|pod| Some((self.next_probe(pod)?, pod))),
        );
        due.retain(|(time, _)| pass.has_reached(*time));
        due.sort_by_key(|(time, _)| *time);
        for (_, pod) in due.into_iter().take(PARALLEL) {
            pass.probe(pod, PROBED_SECONDS);
        }
    }
}

pub fn explain_wait(pass: &Pass, incident: &Incident) -> Why {
    let failure = describe(&incident.failure(pass));
    let message = format!(
        "checking, for {DETECTION_SECONDS} s at most, whether a lost node or another pod is to blame; {failure}"
    );
    (Reason::CheckingPeers, message)
}

/// Asks after the nodes that a crash has put in doubt, and charges the open fault once none is.
pub fn follow_doubts(pass: &mut Pass, members: &Members, rulings: &[Ruling]) {
    let awaiting = rulings.last().filter(|ruling| ruling.response == Response::AwaitPeers);
    let mut check = awaiting.map(|ruling| PeerCheck::about(pass, &ruling.incident, false));
    if let Some(uncounted) = pass.ledger().fault.as_ref().and_then(PeerCheck::about_uncounted) {
        if uncounted.is_over(pass, members) {
            retries::charge_open_fault(pass);
        } else {
            check.get_or_insert(uncounted);
        }
    }
    if let Some(check) = check {
        check.probe_nodes(pass, members);
    }
}

/// Counts the latest restart of the whole job, once the old pods have shown whether one of them was lost.
pub fn count_restart(pass: &mut Pass) {
    if !pass.ledger().uncounted {
        return;
    }
    let job = pass.job;
    let old = pass
        .observed
        .pods
        .iter()
        .filter(|pod| pod.attempt < pass.ledger().attempt);
    let trainers: Vec<_> = old
        .filter_map(|pod| Some((Replica::named(job, &pod.name)?, &**pod)))
        .filter(|(replica, _)| replica.role(job).profile.is_trainer)
        .collect();
    let lost = trainers
        .iter()
        .find_map(|(replica, pod)| Some(Incident::of_pod(*replica, pod, loss(pass, pod)?)));
    match lost {
        Some(incident) => {
            let failure = incident.failure(pass);
            history::amend_latest(pass, &failure);
            bad_nodes::note_loss(pass, &incident);
            pass.plan.status.last_failure = Some(failure);
            retries::count(pass, Retry::Disruption, 1);
        }
        None if trainers.iter().any(|(_, pod)| pod.is_live()) => return,
        None => retries::count(pass, Retry::Job, 1),
    }
    pass.plan.status.ledger.uncounted = false;
}

fn loss(pass: &Pass, pod: &Pod) -> Option<Ending> {
    pod.disruption
        .as_deref()
        .cloned()
        .or_else(|| lost_nodes::as_ending(pass, pod))
}
