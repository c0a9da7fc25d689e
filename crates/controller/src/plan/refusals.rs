//! What follows when the API server will not create a child.

use super::{Pass, Reason, Roster, Why, ledger};
use crate::children::{self, Child};
use crate::gang::kueue;
use crate::observed::{Cause, Refusal};
use crate::replica::Replica;
use crate::resource::Resource;

/// A missing pod that the API server will never accept fails the job.
pub fn invalid_template(pass: &Pass, roster: &Roster) -> Option<Why> {
    let refusal = pass.observed.refusal.as_ref()?;
    let replica = Replica::named(pass.job, &refusal.name)?;
    let is_invalid = refusal.resource == Resource::POD && refusal.cause == Cause::Invalid;
    let is_missing = roster.member(replica).is_none() && !ledger::is_done(pass.ledger(), pass.job, replica);
    (is_invalid && is_missing).then(|| (Reason::InvalidTemplate, refusal.message.clone()))
}

/// After a refusal only the refused child is tried, on a timer, and nothing that comes after it.
/// Returns the children to create, and why the others wait.
pub fn heed(pass: &mut Pass, wanted: Vec<Child>) -> (Vec<Child>, Option<Why>) {
    let Some(refusal) = &pass.observed.refusal else {
        return (wanted, None);
    };
    let is_refused = |child: &&Child| {
        child.resource() == refusal.resource && child.name(pass.job, &pass.observed.header) == refusal.name
    };
    let Some(refused) = wanted.iter().find(is_refused).copied() else {
        return (wanted, None);
    };

    let earlier = Vec::from_iter(
        children::types()
            .map(|type_| type_.resource)
            .take_while(|type_| *type_ != refusal.resource),
    );
    let mut allowed = Vec::from_iter(wanted.into_iter().filter(|child| earlier.contains(&child.resource())));
    if pass.has_reached(refusal.time + refusal.delay) {
        allowed.push(refused);
    }
    let (reason, message) = explain(pass, refusal);
    if pass.observed.status.reason != Some(reason.to_string()) {
        pass.announce(true, format!("FailedCreate{}", refused.type_.event_name), &message);
    }
    (allowed, Some((reason, message)))
}

fn explain(
    pass: &Pass,
    Refusal {
        resource,
        name,
        cause,
        message,
        ..
    }: &Refusal,
) -> Why {
    let Resource { kind, api_version, .. } = resource;
    match cause {
        Cause::Quota => (Reason::QuotaExceeded, message.clone()),
        Cause::NameInUse => (
            Reason::NameInUse,
            format!("a {kind} named {name} exists and is not this job's"),
        ),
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
