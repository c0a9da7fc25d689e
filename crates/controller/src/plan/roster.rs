//! Sorts a job's pods once, and keeps the ledger's record of them.

use super::Pass;
use crate::children::Replica;
use crate::observed::{Observed, Pod};
use crate::time::Moment;
use std::collections::HashSet;
use tfjob_api::status::{Ledger, Replicas};
use tfjob_api::{Job, RestartPolicy};

/// How long an exit may wait for the kubelet to say whether it was an eviction. It usually takes under a second.
const SETTLING_SECONDS: i64 = 5;

pub struct Roster<'a> {
    /// The pods that stand for a replica in this attempt, departed ones included, in order.
    pub members: Vec<Member<'a>>,
    /// The time of the earliest exit that cannot be judged yet.
    pub settling: Option<Moment>,
}

pub struct Member<'a> {
    pub replica: Replica,
    pub pod: &'a Pod,
    pub is_settling: bool,
}

pub fn has(replicas: &Replicas, job: &Job, replica: Replica) -> bool {
    replicas.get(replica.set(job).role.as_str()).is_some_and(|indices| indices.0.contains(&replica.index))
}

pub fn add(replicas: &mut Replicas, job: &Job, replica: Replica) {
    if !has(replicas, job, replica) {
        replicas.entry(replica.set(job).role.to_string()).or_default().0.insert(replica.index);
    }
}

pub fn remove(replicas: &mut Replicas, job: &Job, replica: Replica) {
    if let Some(indices) = replicas.get_mut(replica.set(job).role.as_str()) {
        indices.0.remove(&replica.index);
    }
}

/// Whether the replica has a result, and so does not run again.
pub fn is_done(ledger: &Ledger, job: &Job, replica: Replica) -> bool {
    has(&ledger.succeeded, job, replica) || has(&ledger.failed, job, replica)
}

/// Whether the operator has written the pod off, so that nothing it does matters any more.
pub fn is_written_off(ledger: &Ledger, pod: &Pod) -> bool {
    pod.attempt < ledger.attempt || ledger.retired.contains(&pod.uid)
}

/// When the pod's exit or crash is taken at face value, if the kubelet has still not explained it.
fn settles_at(pod: &Pod) -> Option<Moment> {
    pod.unconfirmed
        .filter(|_| pod.ending.is_some() || pod.crashes > 0)
        .map(|time| time.saturating_add(SETTLING_SECONDS))
}

impl Member<'_> {
    pub fn has_succeeded(&self, job: &Job) -> bool {
        !self.is_settling
            && self.replica.set(job).restart_policy != RestartPolicy::Always
            && self.pod.exit().is_some_and(|exit| exit.code == 0)
    }
}

impl<'a> Roster<'a> {
    pub fn sort(job: &Job, observed: &'a Observed, now: Moment) -> Self {
        let current = observed.pods.iter().filter(|pod| !is_written_off(&observed.status.ledger, pod));
        let member = |pod: &'a Pod| {
            let is_settling = settles_at(pod).is_some_and(|time| now < time);
            Some(Member { replica: Replica::named(job, &pod.name)?, pod, is_settling })
        };
        let mut members: Vec<_> = current.filter_map(|pod| member(pod)).collect();
        members.sort_by_key(|member| (member.replica, !member.pod.gone));
        let open = members.iter().filter(|member| member.is_settling);
        Self { settling: open.filter_map(|member| member.pod.exit()?.time).min(), members }
    }

    /// The replica's pod, or else its departed one.
    pub fn member(&self, replica: Replica) -> Option<&Member<'a>> {
        let after = self.members.partition_point(|member| member.replica <= replica);
        self.members[..after].last().filter(|member| member.replica == replica)
    }

    /// Enters new pods and successes in the ledger, and takes out replicas that were scaled away.
    pub fn record(&self, pass: &mut Pass) {
        let (job, ledger) = (pass.job, &mut pass.plan.status.ledger);
        if job.unbuildable().is_none() {
            for replicas in [&mut ledger.seen, &mut ledger.succeeded, &mut ledger.failed] {
                for (role, indices) in replicas {
                    let count = job.sets.iter().find(|set| set.role.as_str() == role).map_or(0, |set| set.count);
                    indices.0.split_off(&count);
                }
            }
            let current = pass.observed.pods.iter().filter(|pod| pod.attempt >= ledger.attempt);
            let surplus = current.filter(|pod| Replica::named(job, &pod.name).is_none());
            ledger.retired.extend(surplus.map(|pod| pod.uid.clone()));
        }
        self.members.iter().for_each(|member| add(&mut ledger.seen, job, member.replica));
        self.record_successes(pass);
        for time in self.members.iter().filter_map(|member| settles_at(member.pod)) {
            pass.has_reached(time);
        }
    }

    pub fn record_successes(&self, pass: &mut Pass) {
        let (job, ledger) = (pass.job, &mut pass.plan.status.ledger);
        for member in self.members.iter().filter(|member| member.has_succeeded(job)) {
            if !has(&ledger.failed, job, member.replica) {
                add(&mut ledger.succeeded, job, member.replica);
            }
        }
    }

    /// Drops what the ledger no longer needs, and names the departed pods that it has accounted for.
    pub fn close(&self, pass: &mut Pass) {
        let (job, pods, is_finished) = (pass.job, &pass.observed.pods, pass.is_finished());
        let ledger = &mut pass.plan.status.ledger;
        if is_finished {
            let Ledger { attempt, succeeded, failed, .. } = std::mem::take(ledger);
            *ledger = Ledger { attempt, succeeded, failed, ..Ledger::default() };
        }
        if !ledger.retired.is_empty() || !ledger.charged.is_empty() {
            let known: HashSet<_> = pods.iter().map(|pod| &pod.uid).collect();
            ledger.retired.retain(|uid| known.contains(uid));
            ledger.charged.retain(|uid, _| known.contains(uid));
        }
        for replicas in [&mut ledger.seen, &mut ledger.succeeded, &mut ledger.failed] {
            replicas.retain(|_, indices| !indices.0.is_empty());
        }
        let is_open = |pod: &Pod| {
            !is_written_off(ledger, pod)
                && Replica::named(job, &pod.name).is_some_and(|replica| !is_done(ledger, job, replica))
        };
        let closed = pods.iter().filter(|pod| pod.gone && (is_finished || !is_open(pod)));
        pass.plan.forget = closed.map(|pod| pod.uid.clone()).collect();
    }
}
