//! Questions to the ledger, and the entries that write pods off.

use super::Pass;
use crate::observe::Pod;
use crate::replica::Replica;
use tfjob_api::Outline;
use tfjob_api::status::{Ledger, Replicas};

pub fn has(replicas: &Replicas, job: &Outline, replica: Replica) -> bool {
    replicas
        .get(replica.role(job).name.as_str())
        .is_some_and(|indices| indices.0.contains(&replica.index))
}

pub fn add(replicas: &mut Replicas, job: &Outline, replica: Replica) {
    if !has(replicas, job, replica) {
        replicas
            .entry(replica.role(job).name.clone())
            .or_default()
            .0
            .insert(replica.index);
    }
}

pub fn remove(replicas: &mut Replicas, job: &Outline, replica: Replica) {
    let role = replica.role(job).name.as_str();
    if let Some(indices) = replicas.get_mut(role) {
        indices.0.remove(&replica.index);
        if indices.0.is_empty() {
            replicas.remove(role);
        }
    }
}

/// Whether the replica has a result, and so does not run again.
pub fn is_done(ledger: &Ledger, job: &Outline, replica: Replica) -> bool {
    has(&ledger.succeeded, job, replica) || has(&ledger.failed, job, replica)
}

/// The trainers that have yet to have a result.
pub fn unfinished_trainers<'a>(ledger: &'a Ledger, job: &'a Outline) -> impl Iterator<Item = Replica> + 'a {
    Replica::all(job).filter(move |replica| replica.role(job).profile.is_trainer && !is_done(ledger, job, *replica))
}

/// Whether the operator has written the pod off, so that nothing it does matters any more.
pub fn is_retired(ledger: &Ledger, pod: &Pod) -> bool {
    pod.attempt < ledger.attempt || ledger.retired.contains(&pod.uid)
}

/// Writes off one pod, so that its replica gets another.
pub fn retire(pass: &mut Pass, replica: Replica, pod: &Pod) {
    let ledger = &mut pass.plan.status.ledger;
    ledger.retired.insert(pod.uid.clone());
    remove(&mut ledger.seen, pass.job, replica);
}

/// Whether the present attempt has had any pod, or is about to.
pub fn has_attempt_begun(pass: &Pass) -> bool {
    let ledger = pass.ledger();
    !ledger.seen.is_empty()
        || pass
            .observed
            .pending_batch
            .is_some_and(|pending_batch| pending_batch.has_pods && pending_batch.attempt == ledger.attempt)
        || pass.observed.pods.iter().any(|pod| pod.attempt >= ledger.attempt)
}

/// Writes off every present pod, by starting an attempt that none of them belongs to.
pub fn begin_attempt(pass: &mut Pass) {
    let ledger = &mut pass.plan.status.ledger;
    let highest = pass
        .observed
        .pods
        .iter()
        .map(|pod| pod.attempt)
        .fold(ledger.attempt, u32::max);
    ledger.attempt = highest.saturating_add(1);
    ledger.seen.clear();
    ledger.failed.clear();
    ledger.started = false;
    ledger.due_time = None;
    // The old pods will show whether one of them was lost.
    ledger.uncounted |= ledger.fault.take().is_some_and(|fault| fault.uncounted_since.is_some());
    if pass.job.restarts_as_whole(ledger) {
        ledger.succeeded.clear();
    }
}
