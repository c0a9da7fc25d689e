//! Keeps the ledger in step with the pods.

use crate::observe::Pod;
use crate::plan::judge::incident::Incident;
use crate::plan::judge::open_fault;
use crate::plan::ledger::{add, has, is_done, is_retired};
use crate::plan::{Members, Pass};
use crate::replica::Replica;
use std::collections::HashSet;
use tfjob_api::status::{Ledger, State};

/// Enters new pods and successes, and takes out replicas that were scaled away.
pub fn pods(pass: &mut Pass, members: &Members) {
    let job = pass.job;
    let ledger = &mut pass.plan.status.ledger;
    let mut removed = None;
    if job.unbuildable.is_none() {
        for replicas in [&mut ledger.seen, &mut ledger.succeeded, &mut ledger.failed] {
            for (name, indices) in replicas {
                let count = job
                    .roles
                    .iter()
                    .find(|role| role.name == *name)
                    .map_or(0, |role| role.count);
                indices.0.split_off(&count);
            }
        }
        let current = pass.observed.pods.iter().filter(|pod| pod.attempt >= ledger.attempt);
        let surplus = current.filter(|pod| Replica::named(job, &pod.name).is_none());
        for pod in Vec::from_iter(surplus) {
            if ledger.retired.insert(pod.uid.clone()) && pod.running_since().is_some() {
                removed = Some(pod);
            }
        }
    }
    for member in &members.all {
        add(&mut ledger.seen, job, member.replica);
        if member.has_succeeded && !has(&ledger.failed, job, member.replica) {
            add(&mut ledger.succeeded, job, member.replica);
        }
    }
    open_fault::note_return(pass, members);
    if let Some(pod) = removed {
        open_fault::open_for_removal(pass, &pod.name);
    }
}

/// Counts the results that come with the job's end, or after it.
pub fn late_results(pass: &mut Pass, members: &Members) {
    let job = pass.job;
    for member in members.all.iter().filter(|member| !member.is_exit_pending) {
        let Some(ending) = member.pod.ending.as_deref() else {
            continue;
        };
        if is_done(pass.ledger(), job, member.replica) || is_retired(pass.ledger(), member.pod) {
            continue;
        }
        if member.has_succeeded {
            add(&mut pass.plan.status.ledger.succeeded, job, member.replica);
        } else if !ending.is_success() && !ending.is_disruption() {
            late_failure(pass, &Incident::ended(member, ending.clone()));
        } else if !member.pod.gone && !member.pod.deleting {
            // The pod was disrupted and is kept. The next controller, with less to go on, must not judge it again.
            pass.plan.status.ledger.retired.insert(member.pod.uid.clone());
        }
    }
}

/// Enters a failure that came too late to decide the job.
pub fn late_failure(pass: &mut Pass, incident: &Incident) {
    add(&mut pass.plan.status.ledger.failed, pass.job, incident.replica);
    // A failed job keeps the failure that ended it.
    if pass.plan.status.state() == Some(State::Succeeded) {
        pass.plan.status.last_failure = Some(incident.failure(pass));
    }
}

/// Drops what the ledger no longer needs, and names the departed pods that it has accounted for.
pub fn close(pass: &mut Pass) {
    let job = pass.job;
    let pods = &pass.observed.pods;
    let is_finished = pass.is_finished();
    if is_finished {
        let Ledger {
            attempt,
            succeeded,
            failed,
            retired,
            charged,
            outlived,
            queue,
            ..
        } = std::mem::take(&mut pass.plan.status.ledger);
        pass.plan.status.ledger = Ledger {
            attempt,
            succeeded,
            failed,
            retired,
            charged: if outlived { charged } else { Default::default() },
            outlived,
            queue,
            ..Ledger::default()
        };
    }
    let ledger = &mut pass.plan.status.ledger;
    if !ledger.retired.is_empty() || !ledger.charged.is_empty() {
        let known: HashSet<_> = pods.iter().map(|pod| &pod.uid).collect();
        ledger.retired.retain(|uid| known.contains(uid));
        ledger
            .charged
            .retain(|uid, _| known.contains(uid) && !ledger.retired.contains(uid));
    }
    for replicas in [&mut ledger.seen, &mut ledger.succeeded, &mut ledger.failed] {
        replicas.retain(|_, indices| !indices.0.is_empty());
    }
    let is_unjudged = |pod: &Pod| {
        !is_retired(ledger, pod) && Replica::named(job, &pod.name).is_some_and(|replica| !is_done(ledger, job, replica))
    };
    let closed = pods.iter().filter(|pod| pod.gone && (is_finished || !is_unjudged(pod)));
    pass.plan.forget = closed.map(|pod| pod.uid.clone()).collect();
}
