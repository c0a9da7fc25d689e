//! One fault is counted once, however many trainers it takes down.
//!
//! Where a trainer restarts alone, its peers crash one by one afterwards, or even before the fault itself is reported.
//! So the ledger keeps the latest fault open. An open fault excuses only one crash of each peer, so that no bug can
//! hide behind it for long.

use super::findings;
use super::incident::{Incident, PEER_SECONDS};
use super::ruling::{Cost, Link, Response, Ruling};
use crate::cause::CauseKind;
use crate::observe::Pod;
use crate::plan::ledger;
use crate::plan::pass::Pass;
use crate::plan::sort::Members;
use crate::replica::Replica;
use crate::time::{Moment, moment, stamp};
use tfjob_api::Coupling;
use tfjob_api::status::{OpenFault, Replicas};

/// After a disruption, peers may notice nothing until the replacement runs. Their crashes are excused until it has run
/// for this long.
const REJOIN_SECONDS: i64 = 60;
/// A crash whose log says that a peer was lost may come as late as this. NCCL's timeouts are 10 or 30 minutes.
const TIMEOUT_SECONDS: i64 = 3600;

#[derive(Clone, Default)]
pub struct FaultState {
    pub open: Option<OpenFault>,
    /// The pods whose retry was undecided, and is now to be counted.
    pub decided_retries: Vec<String>,
}

impl FaultState {
    /// Reads the ledger's open fault, and adds what the pods have shown since.
    pub fn of(pass: &Pass, members: &Members) -> Self {
        let mut state = Self {
            open: pass.ledger().fault.clone(),
            decided_retries: Vec::new(),
        };
        // Without this time, a replica that has come back and then crashed would seem to be missing still.
        if let Some(fault) = state.open.as_mut().filter(|fault| fault.return_time.is_none()) {
            fault.return_time = awaited_replica(pass, fault)
                .and_then(|lost| running_since(pass, members, lost))
                .map(stamp);
        }
        if let Some(pod) = scaled_away(pass).filter(|_| !state.is_uncounted()) {
            state.open = Some(OpenFault {
                pod: pod.name.clone(),
                disruption: true,
                excused: all_trainers(pass),
                ..OpenFault::default()
            });
        }
        state
    }

    /// Whether the open fault may yet use a retry.
    pub fn is_uncounted(&self) -> bool {
        self.open.as_ref().is_some_and(|fault| fault.uncounted_since.is_some())
    }

    pub fn count_retry(&mut self) {
        if let Some(fault) = &mut self.open
            && fault.uncounted_since.take().is_some()
        {
            self.decided_retries.push(fault.pod.clone());
        }
    }

    /// A ruling may use up a peer's excuse, or open a new fault in place of this one.
    pub fn apply(&mut self, pass: &Pass, ruling: &Ruling) {
        let (incident, response, link) = (&ruling.incident, &ruling.response, ruling.link);
        if *response == Response::AwaitPeers {
            return;
        }
        if let Some(fault) = self.open.as_mut().filter(|_| link == Link::Consequence) {
            ledger::remove(&mut fault.excused, pass.job, incident.replica);
        }
        let is_retried = response.cost().is_some() || *response == Response::NoteUnreachable;
        // A pod that never ran took nobody down. A pod that has vanished may have run.
        let had_peers =
            incident.is_of_trainer() && (incident.pod.started || incident.pod.gone) && pass.job.trainer_count() > 1;
        let mut excused = match &self.open {
            // The peers that the same fault has already taken down get no second excuse.
            Some(earlier) if link == Link::Cause => earlier.excused.clone(),
            _ if ruling.is_new_fault() && is_retried && had_peers => {
                self.count_retry();
                all_trainers(pass)
            }
            _ => return,
        };
        ledger::remove(&mut excused, pass.job, incident.replica);
        self.open = Some(OpenFault {
            pod: incident.pod.name.clone(),
            time: incident.ending.time.map(|time| stamp(time.by_server)),
            disruption: incident.is_loss(),
            return_time: None,
            lost_peer: findings::has_lost_peer(pass, incident),
            uncounted_since: (response.cost() == Some(Cost::Undecided)).then(|| stamp(pass.now)),
            excused,
        });
    }

    pub fn link_to(&self, pass: &Pass, members: &Members, incident: &Incident) -> Link {
        let may_be_related =
            |fault: &&OpenFault| incident.is_of_trainer() && incident.is_fault() && fault.pod != incident.pod.name;
        let Some(fault) = self.open.as_ref().filter(may_be_related) else {
            return Link::Unrelated;
        };
        let has_lost_peer = findings::has_lost_peer(pass, incident);
        if self.is_uncounted() && (incident.is_loss() || (fault.lost_peer && !has_lost_peer)) {
            return Link::Cause;
        }
        let seconds = match findings::of(pass, incident) {
            // Two shards may each lose a connection of their own, such as to a storage server.
            Some(CauseKind::LostPeer) if fault.lost_peer => REJOIN_SECONDS,
            Some(CauseKind::LostPeer) => TIMEOUT_SECONDS,
            // Programs have many ways to say that they lost a peer, so the cost of an eviction does not depend on them.
            _ if fault.disruption => REJOIN_SECONDS,
            Some(CauseKind::Error) => return Link::Unrelated,
            _ => PEER_SECONDS,
        };
        let is_excused = incident.is_trainer_crash() && ledger::has(&fault.excused, pass.job, incident.replica);
        if is_excused && follows_within(pass, members, fault, incident, seconds).unwrap_or(has_lost_peer) {
            Link::Consequence
        } else {
            Link::Unrelated
        }
    }

    /// Whether this link shows that trainers which might have been independent shards are coupled.
    pub fn shows_coupling(&self, pass: &Pass, incident: &Incident, link: Link) -> bool {
        let is_unknown = pass.job.coupling == Coupling::Unknown && !pass.ledger().coupled;
        let Some(fault) = self.open.as_ref().filter(|_| is_unknown) else {
            return false;
        };
        // Coupled trainers finish together. So once one has finished, only a log is reason enough to run it again.
        let may_guess = pass.ledger().succeeded.values().all(|indices| indices.0.is_empty());
        match (link, findings::of(pass, incident)) {
            (Link::Unrelated, _) | (Link::Consequence, Some(CauseKind::Error)) => false,
            (Link::Cause, _) => may_guess || fault.lost_peer,
            (Link::Consequence, Some(CauseKind::LostPeer)) => may_guess || !fault.lost_peer,
            // Shards that have the same bug also crash together.
            (Link::Consequence, _) => may_guess && fault.disruption,
        }
    }
}

/// Returns a running pod that this pass has retired because the job has shrunk. To its peers, that is a disruption.
fn scaled_away<'a>(pass: &Pass<'a>) -> Option<&'a Pod> {
    let is_newly_retired = |pod: &&Pod| pass.is_retired(pod) && !ledger::is_retired(&pass.observed.status.ledger, pod);
    pass.present_pods()
        .filter(is_newly_retired)
        .filter(|pod| pod.running_since().is_some())
        .last()
}

/// Whether the crash came within `seconds` of the fault, or of the lost replica's return. None means an unknown time.
fn follows_within(pass: &Pass, members: &Members, fault: &OpenFault, crash: &Incident, seconds: i64) -> Option<bool> {
    let mut start = fault.time.as_ref().map(moment);
    if let Some(lost) = awaited_replica(pass, fault) {
        let recorded = fault.return_time.as_ref().map(moment);
        match recorded.or_else(|| running_since(pass, members, lost)) {
            Some(back) => start = start.max(Some(back)),
            None => return Some(true),
        }
    }
    Some(crash.ending.time?.by_server.saturating_sub(start?) <= seconds)
}

/// Returns the replica that the fault took away, if it is to come back.
fn awaited_replica(pass: &Pass, fault: &OpenFault) -> Option<Replica> {
    Replica::named(pass.job, &fault.pod).filter(|lost| fault.disruption && !pass.is_done(*lost))
}

fn running_since(pass: &Pass, members: &Members, replica: Replica) -> Option<Moment> {
    let pod = members.of(replica)?.pod;
    pod.running_since()
        .filter(|_| pass.observed.unreachable_since(pod).is_none())
}

fn all_trainers(pass: &Pass) -> Replicas {
    let mut all = Replicas::new();
    pass.unfinished_trainers()
        .for_each(|replica| ledger::add(&mut all, pass.job, replica));
    all
}
