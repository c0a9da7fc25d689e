//! Which missing children to create now.

use super::roster::{self, Roster};
use super::{Action, Pass, Reason, backoff, cleanup};
use crate::children::{Child, Companion, Replica};
use crate::cluster::Resource;
use crate::observed::{Cause, Refusal};
use std::collections::HashSet;

/// A slow start: a job whose pods are refused costs a few requests, and a sound one reaches full speed in three passes.
const FIRST_BATCH: usize = 8;
const BATCH_GROWTH: usize = 3;
/// Between batches the job is planned afresh, so this bounds how long a large launch ignores a suspension or a failure.
const MAX_BATCH: usize = 256;

/// Creates what is missing and may be created. Returns what stands in the way of the rest.
pub fn start_missing(pass: &mut Pass, roster: &Roster) -> Option<(Reason, String)> {
    let job = pass.job;
    if let Some(fault) = job.unbuildable() {
        return Some((Reason::InvalidSpec, fault.to_string()));
    }
    if job.policy.is_suspended() {
        return Some((Reason::PodsStopping, "a pod has just exited".into()));
    }
    let gang = Companion::gang(job, &pass.plan.status.ledger);
    let companions: Vec<_> = gang.into_iter().chain(Companion::autoscaler(job)).collect();
    cleanup::companions(pass, &companions);
    let mut creates = Vec::new();
    let mut hindrance = None;
    for companion in companions {
        hindrance = hindrance.or(keep_up(pass, companion, &mut creates));
    }

    let (missing, blocked) = missing_pods(pass, roster);
    let attempt = pass.plan.status.ledger.attempt;
    let stopping = |name: &str| Some((Reason::PodsStopping, format!("waiting for the old pod {name} to go")));
    let hindrance = match pass.present_pods().filter(|pod| pod.attempt < attempt).map(|pod| &pod.name).min() {
        Some(name) => stopping(name),
        None if missing.is_empty() && blocked.is_none() => None,
        None => hindrance.or_else(|| backoff::pending(pass).map(|message| (Reason::BackingOff, message))),
    };
    let size = (roster.members.len() * BATCH_GROWTH).clamp(FIRST_BATCH, MAX_BATCH);
    let batch = if hindrance.is_some() { &[] } else { &missing[..missing.len().min(size)] };
    let hindrance = hindrance.or_else(|| stopping(&blocked?.name(job)));

    creates.extend(missing_services(pass, roster, batch));
    creates.extend(batch.iter().map(|replica| Child::Pod { replica: *replica, attempt }));
    creates.sort_by_key(Child::resource);
    let refused = heed_refusal(pass, &mut creates);
    if !matches!(refused, Some((Reason::InvalidTemplate, _))) {
        pass.plan.actions.extend(creates.into_iter().map(Action::Create));
    }
    refused.or(hindrance)
}

/// Creates or updates a companion, and says whether it holds the pods back.
fn keep_up(pass: &mut Pass, companion: Companion, creates: &mut Vec<Child>) -> Option<(Reason, String)> {
    let (job, resource) = (pass.job, companion.resource);
    let held = pass.observed.others.iter().find(|other| other.resource == resource && other.name == job.name);
    match held {
        None => creates.push(Child::Companion(companion)),
        Some(held) if !held.deleting && held.spec_hash != Some(companion.hash()) => {
            pass.plan.actions.push(Action::Update { resource, patch: companion.patch(&held.min_resources) });
        }
        Some(_) => {}
    }
    let detail = match held {
        _ if resource != Resource::VolcanoGroup => return None,
        Some(group) if !group.deleting => group.queued.as_deref()?,
        _ => "",
    };
    let separator = if detail.is_empty() { "" } else { ": " };
    Some((Reason::Queued, format!("waiting for Volcano to admit PodGroup {}{separator}{detail}", job.name)))
}

/// The replicas that need a pod and can have one, and the first whose name a stopping pod still holds.
fn missing_pods(pass: &Pass, roster: &Roster) -> (Vec<Replica>, Option<Replica>) {
    let (job, ledger) = (pass.job, &pass.plan.status.ledger);
    let retired = pass.present_pods().filter(|pod| ledger.retired.contains(&pod.uid));
    let taken: HashSet<_> = retired.filter_map(|pod| Replica::named(job, &pod.name)).collect();
    // A replica that was seen has a pod, or else a loss that has yet to be judged.
    let wanted = Replica::all(job).filter(|r| !roster::has(&ledger.seen, job, *r) && !roster::is_done(ledger, job, *r));
    let (blocked, missing): (Vec<_>, _) = wanted.partition(|replica| taken.contains(replica));
    // While an exit is open the job may be about to end, or to restart as a whole.
    (if roster.settling.is_some() { Vec::new() } else { missing }, blocked.first().copied())
}

fn missing_services(pass: &Pass, roster: &Roster, batch: &[Replica]) -> Vec<Child> {
    let job = pass.job;
    let mut held = pass.observed.others.iter().filter(|other| other.resource == Resource::Service);
    let live = roster.members.iter().filter(|member| member.pod.is_live()).map(|member| member.replica);
    let mut addressed = batch.iter().copied().chain(live);
    if job.policy.has_one_service() {
        let is_missing = addressed.next().is_some() && !held.any(|service| service.name == job.name);
        return Vec::from_iter(is_missing.then_some(Child::JobService));
    }
    let mut served: HashSet<_> = held.filter_map(|service| Replica::named(job, &service.name)).collect();
    addressed.filter(|replica| served.insert(*replica)).take(MAX_BATCH).map(Child::ReplicaService).collect()
}

/// After a refusal only the refused child is tried, on a timer, and nothing that comes after it.
fn heed_refusal(pass: &mut Pass, creates: &mut Vec<Child>) -> Option<(Reason, String)> {
    let (job, refusal) = (pass.job, pass.observed.refusal.as_ref()?);
    let Refusal { resource, name, message, .. } = refusal;
    let refused = creates.iter().find(|child| child.resource() == *resource && child.name(job) == *name)?.clone();
    creates.retain(|child| child.resource() < *resource);
    if pass.has_reached(refusal.time + refusal.delay) {
        creates.push(refused);
    }
    let names = resource.names();
    let why = match refusal.cause {
        Cause::Invalid if *resource == Resource::Pod => return Some((Reason::InvalidTemplate, message.clone())),
        Cause::Quota => (Reason::QuotaExceeded, message.clone()),
        Cause::NameInUse => (Reason::NameInUse, format!("a {} named {name} exists and is not this job's", names.kind)),
        Cause::MissingCrd => {
            let message = format!(
                "scheduler {} needs the {} CRD of {}; install it",
                job.scheduler, names.kind, names.api_version
            );
            (Reason::MissingCRD, message)
        }
        Cause::Invalid | Cause::Other => {
            (Reason::CreateRefused, format!("cannot create {} {name}: {message}", names.kind))
        }
    };
    if pass.observed.status.reason != Some(why.0.to_string()) {
        pass.announce(true, format!("FailedCreate{}", resource.event_name()), &why.1);
    }
    Some(why)
}
