//! Finds the jobs whose gang scheduler will never place the pods that they lack. All of such a job's pods start again.
//! That uses no retry beyond the one for the loss that led to it.

use super::edits;
use super::ruling::{Response, Ruling};
use crate::gang::volcano;
use crate::observe::Phase;
use crate::plan::ledger;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::replica::Replica;
use tfjob_api::GangKind;

pub struct StuckGang {
    pub because: &'static str,
    /// Whether the replicas that have succeeded must run again too.
    pub needs_every_replica: bool,
}

pub fn find_stuck(pass: &Pass, members: &Members, rulings: &[Ruling]) -> Option<StuckGang> {
    match pass.job.gang? {
        GangKind::Kai if is_too_small_for_kai(&looking_ahead(pass, members, rulings), members) => Some(StuckGang {
            because: "KAI does not place a replacement pod once other pods of the gang have finished",
            needs_every_replica: true,
        }),
        GangKind::Volcano if is_back_in_volcanos_queue(&looking_ahead(pass, members, rulings), members) => {
            Some(StuckGang {
                because: "Volcano has put its PodGroup back in the queue, where its own pods would take up the room that it waits for",
                needs_every_replica: false,
            })
        }
        _ => None,
    }
}

/// Returns a copy of the pass in which the ledger already shows the pods that are about to be replaced or abandoned.
fn looking_ahead<'a>(pass: &Pass<'a>, members: &Members, rulings: &[Ruling]) -> Pass<'a> {
    let mut ahead = pass.clone();
    let ledger = &mut ahead.record.ledger;
    for Ruling { incident, response, .. } in rulings {
        match response {
            Response::Replace(_) => ledger::retire(ledger, pass.job, incident.replica, incident.pod),
            Response::Abandon => ledger::add(&mut ledger.failed, pass.job, incident.replica),
            _ => {}
        }
    }
    for edits::Outdated { member, .. } in edits::outdated(pass, members, rulings) {
        ledger::retire(ledger, pass.job, member.replica, member.pod);
    }
    ahead
}

/// Only a trainer counts here, because a helper that is left pending is not worth the trainers' work.
fn is_too_small_for_kai(pass: &Pass, members: &Members) -> bool {
    let job = pass.job;
    let unfinished = Replica::all(job).filter(|replica| !pass.is_done(*replica));
    if unfinished.count() >= job.kai_minimum().min(job.total_replicas()) as usize
        || job.kind.profile().kai_roles.is_none()
    {
        return false;
    }
    // KAI binds a new gang's pods one after another, so a pod with no node is stuck only if it is a later replacement.
    let finished = members.remaining(pass).filter(|member| pass.is_done(member.replica));
    let gang_created = finished.map(|member| member.pod.created).min();
    let replaced = pass.record.last_failure.as_ref().map(|failure| &failure.pod);
    let is_unplaced = |member: &Member| {
        member.role.profile.is_trainer
            && member.pod.node.is_none()
            && replaced == Some(&member.pod.name)
            && gang_created.is_some_and(|created| created < member.pod.created)
    };
    pass.unfinished_trainers().any(|replica| pass.needs_pod(replica)) || members.remaining(pass).any(is_unplaced)
}

/// Volcano requeues a group that loses a pod while none runs. It then wants room for the whole gang once more.
fn is_back_in_volcanos_queue(pass: &Pass, members: &Members) -> bool {
    let mut groups = pass.child_objects(volcano::POD_GROUP);
    groups.any(|group| group.name == pass.job.name && volcano::is_pending(group))
        && pass.inherited_group().is_none()
        && members.remaining(pass).any(|member| member.pod.holds_resources())
        && members.remaining(pass).all(|member| member.pod.phase != Phase::Running)
        && pass.observed.pending_batch.is_none()
        && Replica::all(pass.job).any(|replica| pass.needs_pod(replica))
}
