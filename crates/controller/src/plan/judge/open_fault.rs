//! One fault is counted once, however many trainers it takes down.
//!
//! Where a trainer restarts alone, its peers crash one by one afterwards, or even before the fault itself is reported.
//! So the ledger keeps the latest fault open. It excuses one crash of each peer, and so no bug hides behind it for long.

use crate::cause::Certainty;
use crate::observe::Pod;
use crate::plan::judge::incident::Incident;
use crate::plan::judge::logs;
use crate::plan::{Members, Pass, ledger};
use crate::replica::Replica;
use crate::time::{Moment, moment, stamp};
use tfjob_api::Coupling;
use tfjob_api::status::{OpenFault, Reason, Replicas};

/// A trainer that fails this soon after another was probably taken down by it.
pub const PEER_SECONDS: i64 = 30;
/// After a disruption, peers may notice nothing until the replacement runs. This much time is added to that.
const REJOIN_SECONDS: i64 = 60;
/// A crash whose log says that a peer has gone may come as late as this. NCCL's timeouts are 10 or 30 minutes.
const TIMEOUT_SECONDS: i64 = 3600;
/// A trainer that has lost a peer at this age, while one has yet to start, gave up waiting for it.
const PATIENCE_SECONDS: i64 = 60;

/// What an incident has to do with the open fault.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Unrelated,
    /// It is a crash that the fault caused.
    Consequence,
    /// It caused the fault, whose retry has yet to be counted, and takes its place.
    Cause,
}

pub fn link(pass: &Pass, members: &Members, fault: Option<&OpenFault>, incident: &Incident) -> Link {
    let job = pass.job;
    let Some(fault) =
        fault.filter(|fault| incident.is_trainers(job) && incident.is_fault() && fault.pod != incident.pod.name)
    else {
        return Link::Unrelated;
    };
    let finding = logs::finding(pass, incident);
    let has_lost_peer = finding == Some(Certainty::LostPeer);
    if fault.uncounted_since.is_some() && (incident.is_loss() || (fault.lost_peer && !has_lost_peer)) {
        return Link::Cause;
    }
    let seconds = match finding {
        // Two shards may each lose a connection of their own, such as to a storage server.
        Some(Certainty::LostPeer) if fault.lost_peer => REJOIN_SECONDS,
        Some(Certainty::LostPeer) => TIMEOUT_SECONDS,
        // Programs have too many ways to say that a peer has gone for an eviction to depend on their words.
        _ if fault.disruption => REJOIN_SECONDS,
        Some(Certainty::Error) => return Link::Unrelated,
        _ => PEER_SECONDS,
    };
    let is_excused = incident.is_trainers_crash(job) && ledger::has(&fault.excused, job, incident.replica);
    if is_excused && follows_within(pass, members, fault, incident, seconds).unwrap_or(has_lost_peer) {
        Link::Consequence
    } else {
        Link::Unrelated
    }
}

/// None if a time is unknown.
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

/// The replica that the fault took away, if it is to come back.
fn awaited_replica(pass: &Pass, fault: &OpenFault) -> Option<Replica> {
    Replica::named(pass.job, &fault.pod)
        .filter(|lost| fault.disruption && !ledger::is_done(pass.ledger(), pass.job, *lost))
}

fn running_since(pass: &Pass, members: &Members, replica: Replica) -> Option<Moment> {
    let pod = members.of(replica)?.pod;
    pod.running_since()
        .filter(|_| pass.observed.unreachable_since(pod).is_none())
}

/// Without this record, a replica that has come back and then crashed would seem to be missing still.
pub fn note_return(pass: &mut Pass, members: &Members) {
    let fault = pass.ledger().fault.as_ref().filter(|fault| fault.return_time.is_none());
    let back = fault.and_then(|fault| running_since(pass, members, awaited_replica(pass, fault)?));
    if let Some((fault, back)) = pass.plan.status.ledger.fault.as_mut().zip(back) {
        fault.return_time = Some(stamp(back));
    }
}

/// Whether this link shows that trainers which might have been independent shards are not.
pub fn shows_coupling(pass: &Pass, fault: Option<&OpenFault>, incident: &Incident, link: Link) -> bool {
    let is_open_question = pass.job.coupling == Coupling::Unknown && !pass.ledger().coupled;
    // Trainers in step finish together. So once one has finished, it takes a log's word to run its work again.
    let may_guess = pass.ledger().succeeded.values().all(|indices| indices.0.is_empty());
    is_open_question
        && fault.is_some_and(|fault| match (link, logs::finding(pass, incident)) {
            (Link::Unrelated, _) | (Link::Consequence, Some(Certainty::Error)) => false,
            (Link::Cause, _) => may_guess || fault.lost_peer,
            (Link::Consequence, Some(Certainty::LostPeer)) => may_guess || !fault.lost_peer,
            // Shards that have one bug also crash together.
            (Link::Consequence, _) => may_guess && fault.disruption,
        })
}

/// Whether a trainer has timed out while the cluster kept a peer from starting.
pub fn gave_up_on_late_peer(pass: &Pass, members: &Members, incident: &Incident) -> bool {
    let age = incident
        .ending
        .time
        .map(|time| time.by_server.saturating_sub(incident.pod.created));
    // A pod that is held up by a mistake in its own spec, such as a wrong image, will never come.
    let awaits_cluster = |pod: &Pod| {
        let waiting = pod.waiting.as_ref().map(|waiting| &waiting.0);
        !pod.started
            && pod.restarts.is_none()
            && matches!(waiting, None | Some(Reason::Unschedulable | Reason::SchedulingGated))
    };
    let is_late = |replica| members.of(replica).is_none_or(|member| awaits_cluster(member.pod));
    pass.job.coupling != Coupling::Independent
        && incident.is_trainers_crash(pass.job)
        && age >= Some(PATIENCE_SECONDS)
        && logs::finding(pass, incident) == Some(Certainty::LostPeer)
        && ledger::unfinished_trainers(pass.ledger(), pass.job).any(is_late)
}

/// The fault that an incident opens, in place of `earlier`.
pub fn open(pass: &Pass, earlier: Option<OpenFault>, incident: &Incident, link: Link, is_uncounted: bool) -> OpenFault {
    // Those that the same fault has taken down already get no second excuse.
    let mut excused = match earlier {
        Some(earlier) if link == Link::Cause => earlier.excused,
        _ => all_trainers(pass),
    };
    ledger::remove(&mut excused, pass.job, incident.replica);
    OpenFault {
        pod: incident.pod.name.clone(),
        time: incident.ending.time.map(|time| stamp(time.by_server)),
        disruption: incident.is_loss(),
        return_time: None,
        lost_peer: logs::finding(pass, incident) == Some(Certainty::LostPeer),
        uncounted_since: is_uncounted.then(|| stamp(pass.now)),
        excused,
    }
}

/// The operator takes a pod away from its peers, as the job shrinks.
pub fn open_for_removal(pass: &mut Pass, pod: &str) {
    if pass
        .ledger()
        .fault
        .as_ref()
        .is_none_or(|fault| fault.uncounted_since.is_none())
    {
        let fault = OpenFault {
            pod: pod.into(),
            disruption: true,
            excused: all_trainers(pass),
            ..OpenFault::default()
        };
        pass.plan.status.ledger.fault = Some(fault);
    }
}

fn all_trainers(pass: &Pass) -> Replicas {
    let mut all = Replicas::new();
    ledger::unfinished_trainers(pass.ledger(), pass.job).for_each(|replica| ledger::add(&mut all, pass.job, replica));
    all
}
