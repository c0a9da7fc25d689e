//! What follows when the API server will not create a child.

use super::{Pass, Reason, Roster, Why, ledger, rivals};
use crate::children::{self, Child};
use crate::gang::kueue;
use crate::observed::{Cause, Refusal};
use crate::resource::Resource;
use std::collections::HashSet;

/// A missing pod that the API server will never accept fails the job.
pub fn invalid_template(pass: &Pass, roster: &Roster) -> Option<Why> {
    let job = pass.job;
    let ledger = pass.ledger();
    pass.observed.refusals.iter().find_map(|refusal| {
        let replica = refusal.replica?;
        let is_invalid = refusal.resource == Resource::POD && refusal.cause == Cause::Invalid;
        let is_missing = roster.member(replica).is_none() && !ledger::is_done(ledger, job, replica);
        // What was accepted once is refused for something that can be put right, such as a LimitRange.
        let was_accepted = ledger.attempt > 0
            || !pass.plan.status.history.is_empty()
            || ledger.seen.contains_key(&replica.set(job).name);
        (is_invalid && is_missing && !was_accepted).then(|| (Reason::InvalidTemplate, refusal.message.clone()))
    })
}

/// Leaves in `wanted` the children that no refusal holds up, and returns why the others wait.
///
/// Of the children that a refusal is about, one is tried on a timer. The rest wait, and so do those that need them.
pub fn hold_back(pass: &mut Pass, wanted: &mut Vec<Child>) -> Option<Why> {
    let mut why = None;
    let mut retries = Vec::new();
    let position = |resource| children::types().position(|type_| type_.resource == resource);
    let mut refusals = Vec::from_iter(&pass.observed.refusals);
    refusals.sort_by_key(|refusal| (position(refusal.resource), refusal.replica));
    for refusal in refusals {
        let is_refused = |child: &Child| refusal.is_about(child.resource(), child.replica);
        let Some(first) = wanted.iter().find(|child| is_refused(child)).copied() else {
            continue;
        };
        if pass.has_reached(refusal.time + refusal.delay) {
            retries.push(first);
        }
        let replicas = HashSet::<_>::from_iter(
            wanted
                .iter()
                .filter(|child| is_refused(child))
                .map(|child| child.replica),
        );
        let holds_all = holds_every_replica(pass, refusal);
        let refused_position = position(refusal.resource);
        wanted.retain(|child| {
            position(child.resource()) < refused_position || !(holds_all || replicas.contains(&child.replica))
        });
        why = why.or_else(|| Some(report(pass, refusal, first)));
    }
    wanted.extend(retries);
    why
}

fn holds_every_replica(pass: &Pass, refusal: &Refusal) -> bool {
    let Some(replica) = refusal.replica else { return true };
    // A job that began with another's Service in place of one of its own would talk to that job's pod.
    let lacks_address = refusal.resource != Resource::POD && pass.ledger().seen.is_empty();
    lacks_address || (pass.restarts_as_whole() && replica.set(pass.job).profile.is_trainer)
}

fn report(pass: &mut Pass, refusal: &Refusal, child: Child) -> Why {
    let (reason, message) = explain(pass, refusal);
    let event = format!("FailedCreate{}", child.type_.event_name);
    if pass.observed.status.reason != Some(reason.to_string())
        && pass.plan.events.iter().all(|known| known.reason != event)
    {
        pass.announce(true, event, &message);
    }
    (reason, message)
}

pub fn explain(pass: &Pass, refusal: &Refusal) -> Why {
    let Refusal {
        resource,
        name,
        cause,
        message,
        ..
    } = refusal;
    let Resource { kind, api_version, .. } = resource;
    match cause {
        Cause::Quota if rivals::can_never_fit(pass, refusal) => (
            Reason::QuotaExceeded,
            format!("{message}; the job's trainers need more than the whole quota"),
        ),
        Cause::Quota => (Reason::QuotaExceeded, message.clone()),
        Cause::NameInUse => {
            let whose = refusal
                .holder
                .as_ref()
                .map(|holder| format!(", but another {}'s; give one of the two another name", holder.kind));
            (
                Reason::NameInUse,
                format!(
                    "a {kind} named {name} exists and is not this job's{}",
                    whose.unwrap_or_default()
                ),
            )
        }
        Cause::MissingCrd if *resource == kueue::WORKLOAD => (
            Reason::MissingCRD,
            format!("its queue needs the {kind} CRD of {api_version}; install Kueue"),
        ),
        Cause::MissingCrd => {
            let scheduler = &pass.job.scheduler;
            (
                Reason::MissingCRD,
                format!("scheduler {scheduler} needs the {kind} CRD of {api_version}; install it"),
            )
        }
        Cause::Invalid | Cause::Other => (Reason::CreateRefused, format!("cannot create {kind} {name}: {message}")),
    }
}
