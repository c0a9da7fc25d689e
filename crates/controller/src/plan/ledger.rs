//! Reads and writes the ledger in terms of replicas and pods.

use crate::observe::Pod;
use crate::replica::Replica;
use tfjob_api::Outline;
use tfjob_api::status::{Ledger, Replicas};

pub fn has(replicas: &Replicas, job: &Outline, replica: Replica) -> bool {
    replicas
        .get(&replica.role(job).name)
        .is_some_and(|indices| indices.0.contains(&replica.index))
}

pub fn add(replicas: &mut Replicas, job: &Outline, replica: Replica) {
    if !has(replicas, job, replica) {
        let indices = replicas.entry(replica.role(job).name.clone()).or_default();
        indices.0.insert(replica.index);
    }
}

pub fn remove(replicas: &mut Replicas, job: &Outline, replica: Replica) {
    let role = &replica.role(job).name;
    if let Some(indices) = replicas.get_mut(role) {
        indices.0.remove(&replica.index);
        if indices.0.is_empty() {
            replicas.remove(role);
        }
    }
}

pub fn is_done(ledger: &Ledger, job: &Outline, replica: Replica) -> bool {
    has(&ledger.succeeded, job, replica) || has(&ledger.failed, job, replica)
}

/// A retired pod no longer stands for its replica, so its exit is not a new incident.
/// A pod is retired either by itself, or with its whole generation.
pub fn is_retired(ledger: &Ledger, pod: &Pod) -> bool {
    pod.generation < ledger.pod_generation() || ledger.retired.contains(&pod.uid)
}

/// Retires one pod, so that its replica gets another.
pub fn retire(ledger: &mut Ledger, job: &Outline, replica: Replica, pod: &Pod) {
    ledger.retired.insert(pod.uid.clone());
    remove(&mut ledger.seen, job, replica);
}
