//! Brings the ledger up to date with what needs no decision: new pods, successes, a smaller size and the job's queue.

use super::members::Members;
use crate::gang::kueue::WORKLOAD;
use crate::plan::barrier;
use crate::plan::kueue_state::{self, KueueState};
use crate::plan::ledger::{add, has, is_retired, retire};
use crate::plan::pass::Pass;
use crate::replica::Replica;
use tfjob_api::status::{Ledger, QueueRecord};

pub fn ledger(pass: &Pass, members: &Members) -> Ledger {
    let job = pass.job;
    let mut ledger = pass.ledger().clone();
    if pass.stored_outcome().is_some() {
        return ledger;
    }
    // A spec that cannot be built says nothing about which replicas the job has.
    if job.unbuildable.is_none() {
        remove_surplus(pass, &mut ledger);
    }
    retire_left_behind(pass, &mut ledger);
    for member in members.iter() {
        add(&mut ledger.seen, job, member.replica);
        if member.has_succeeded && !has(&ledger.failed, job, member.replica) {
            add(&mut ledger.succeeded, job, member.replica);
        }
    }
    let are_workloads_unknown = matches!(pass.kueue, KueueState::Unknown { workload: None, .. });
    if !are_workloads_unknown || ledger.queue.is_none() {
        ledger.queue = queue_record(pass);
    }
    ledger
}

/// Forgets the replicas that the job no longer has, and retires their pods.
fn remove_surplus(pass: &Pass, ledger: &mut Ledger) {
    for replicas in [&mut ledger.seen, &mut ledger.succeeded, &mut ledger.failed] {
        for (role, indices) in replicas {
            indices.0.split_off(&pass.job.role(role).map_or(0, |role| role.count));
        }
    }
    for pod in &pass.observed.pods {
        if pod.generation >= ledger.pod_generation() && Replica::named(pass.job, &pod.name).is_none() {
            ledger.retired.insert(pod.uid.clone());
        }
    }
}

fn retire_left_behind(pass: &Pass, ledger: &mut Ledger) {
    for pod in pass
        .observed
        .pods
        .iter()
        .filter(|pod| barrier::is_left_behind(pass, pod))
    {
        if !is_retired(ledger, pod)
            && let Some(replica) = Replica::named(pass.job, &pod.name)
        {
            retire(ledger, pass.job, replica, pod);
        }
    }
}

/// Copies what the labels of the job and its Workload say, because labels can be removed.
fn queue_record(pass: &Pass) -> Option<QueueRecord> {
    let Pass { job, observed, .. } = *pass;
    let name = kueue_state::queue_name(job, observed).filter(|_| job.kueue_native)?;
    let workload = pass
        .child_objects(WORKLOAD)
        .find(|workload| kueue_state::is_ours(job, observed, workload));
    Some(QueueRecord {
        name: name.into(),
        workload_uid: workload.map(|workload| workload.uid.clone()),
        demand_hash: workload.and_then(|workload| kueue_state::demand_hash_of(observed, workload).cloned()),
    })
}
