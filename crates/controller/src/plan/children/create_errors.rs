//! What follows when the API server will not create a child.

use crate::children::{self, Child};
use crate::gang::kueue;
use crate::observe::{CreateError, CreateErrorKind};
use crate::plan::judge::rivals;
use crate::plan::{Members, Pass, Reason, Why, ledger};
use crate::resource::Resource;
use std::collections::HashSet;

/// A missing pod that the API server will never accept fails the job.
pub fn invalid_template(pass: &Pass, members: &Members) -> Option<Why> {
    let job = pass.job;
    let ledger = pass.ledger();
    pass.observed.create_errors.iter().find_map(|create_error| {
        let replica = create_error.replica?;
        let is_invalid = create_error.resource == Resource::POD && create_error.cause == CreateErrorKind::Invalid;
        let is_missing = members.of(replica).is_none() && !ledger::is_done(ledger, job, replica);
        // What was accepted once is refused for something that can be put right, such as a LimitRange.
        let was_accepted = ledger.attempt > 0
            || !pass.plan.status.history.is_empty()
            || ledger.seen.contains_key(&replica.role(job).name);
        (is_invalid && is_missing && !was_accepted).then(|| (Reason::InvalidTemplate, create_error.message.clone()))
    })
}

/// Leaves in `wanted` the children that no refusal holds up, and returns why the others wait.
///
/// Of the children that a refusal is about, one is tried on a timer. The rest wait, and so do those that need them.
pub fn filter_after_create_error(pass: &mut Pass, wanted: &mut Vec<Child>) -> Option<Why> {
    let mut why = None;
    let mut retries = Vec::new();
    let position = |resource| children::types().position(|type_| type_.resource == resource);
    let mut create_errors = Vec::from_iter(&pass.observed.create_errors);
    create_errors.sort_by_key(|create_error| (position(create_error.resource), create_error.replica));
    for create_error in create_errors {
        let is_refused = |child: &Child| create_error.is_about(child.resource(), child.replica);
        let Some(first) = wanted.iter().find(|child| is_refused(child)).copied() else {
            continue;
        };
        if pass.has_reached(create_error.time + create_error.delay) {
            retries.push(first);
        }
        let replicas = HashSet::<_>::from_iter(
            wanted
                .iter()
                .filter(|child| is_refused(child))
                .map(|child| child.replica),
        );
        let holds_all = holds_every_replica(pass, create_error);
        let refused_position = position(create_error.resource);
        wanted.retain(|child| {
            position(child.resource()) < refused_position || !(holds_all || replicas.contains(&child.replica))
        });
        why = why.or_else(|| Some(report(pass, create_error, first)));
    }
    wanted.extend(retries);
    why
}

fn holds_every_replica(pass: &Pass, create_error: &CreateError) -> bool {
    let Some(replica) = create_error.replica else {
        return true;
    };
    // A job that began with another's Service in place of one of its own would talk to that job's pod.
    let lacks_address = create_error.resource != Resource::POD && pass.ledger().seen.is_empty();
    lacks_address || (pass.restarts_as_whole() && replica.role(pass.job).profile.is_trainer)
}

fn report(pass: &mut Pass, create_error: &CreateError, child: Child) -> Why {
    let (reason, message) = explain(pass, create_error);
    let event = format!("FailedCreate{}", child.type_.event_name);
    if pass.observed.status.reason.as_ref() != Some(&reason)
        && pass.plan.events.iter().all(|known| known.reason != event)
    {
        pass.announce(true, event, &message);
    }
    (reason, message)
}

pub fn explain(pass: &Pass, create_error: &CreateError) -> Why {
    let CreateError {
        resource,
        name,
        cause,
        message,
        ..
    } = create_error;
    let Resource { kind, api_version, .. } = resource;
    match cause {
        CreateErrorKind::Quota if rivals::can_never_fit(pass, create_error) => (
            Reason::QuotaExceeded,
            format!("{message}; the job's trainers need more than the whole quota"),
        ),
        CreateErrorKind::Quota => (Reason::QuotaExceeded, message.clone()),
        CreateErrorKind::NameInUse => {
            let whose = create_error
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
        CreateErrorKind::MissingCrd if *resource == kueue::WORKLOAD => (
            Reason::MissingCRD,
            format!("its queue needs the {kind} CRD of {api_version}; install Kueue"),
        ),
        CreateErrorKind::MissingCrd => {
            let scheduler = &pass.job.scheduler;
            (
                Reason::MissingCRD,
                format!("scheduler {scheduler} needs the {kind} CRD of {api_version}; install it"),
            )
        }
        CreateErrorKind::Invalid | CreateErrorKind::Other => {
            (Reason::CreateRefused, format!("cannot create {kind} {name}: {message}"))
        }
    }
}
