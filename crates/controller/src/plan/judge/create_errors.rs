//! What it means when the API server will not create a child.

use crate::gang::kueue;
use crate::observe::{CreateError, CreateErrorKind};
use crate::plan::pass::{Pass, Why};
use crate::plan::sort::Members;
use crate::resource::Resource;
use tfjob_api::status::Reason;
use tfjob_api::{Outline, Quantity, Role};

/// A missing pod that the API server will never accept fails the job.
pub fn invalid_template(pass: &Pass, members: &Members) -> Option<Why> {
    let ledger = pass.ledger();
    pass.observed.create_errors.iter().find_map(|error| {
        let replica = error.replica?;
        let is_invalid = error.resource == Resource::POD && error.kind == CreateErrorKind::Invalid;
        let is_missing = members.of(replica).is_none() && !pass.is_done(replica);
        // A template that was accepted once is being refused for something that can be corrected, such as a LimitRange.
        let was_accepted = ledger.attempt() > 0
            || !pass.record.history.is_empty()
            || ledger.seen.contains_key(&replica.role(pass.job).name);
        (is_invalid && is_missing && !was_accepted).then(|| (Reason::InvalidTemplate, error.message.clone()))
    })
}

pub fn explain(job: &Outline, error: &CreateError) -> Why {
    let (resource, name, message) = (&error.resource, &error.name, &error.message);
    let Resource { kind, api_version, .. } = resource;
    match error.kind {
        CreateErrorKind::Quota if can_never_fit(job, error) => (
            Reason::QuotaExceeded,
            format!("{message}; the job's trainers need more than the whole quota"),
        ),
        CreateErrorKind::Quota => (Reason::QuotaExceeded, message.clone()),
        CreateErrorKind::NameInUse => {
            let mut message = format!("a {kind} named {name} already exists, and does not belong to this job");
            if let Some(holder) = &error.holder {
                message += &format!(
                    "; it belongs to another {}, so give one of the two jobs another name",
                    holder.kind
                );
            }
            (Reason::NameInUse, message)
        }
        CreateErrorKind::MissingCrd if *resource == kueue::WORKLOAD => (
            Reason::MissingCRD,
            format!("its queue needs the {kind} CRD of {api_version}; install Kueue"),
        ),
        CreateErrorKind::MissingCrd => {
            let message = format!(
                "scheduler {} needs the {kind} CRD of {api_version}; install it",
                job.scheduler
            );
            (Reason::MissingCRD, message)
        }
        CreateErrorKind::Invalid | CreateErrorKind::Other => {
            (Reason::CreateRefused, format!("cannot create {kind} {name}: {message}"))
        }
    }
}

/// Whether the trainers that the job needs exceed the whole quota. An amount that is unknown counts as zero.
pub fn can_never_fit(job: &Outline, error: &CreateError) -> bool {
    let Some(excess) = error
        .excess()
        .filter(|_| job.framework.fewest_trainers(job) == job.trainer_count())
    else {
        return false;
    };
    excess.amounts.into_iter().any(|(resource, requested, limit)| {
        let counts_objects = ["pods", "services"].contains(&resource.trim_start_matches("count/"));
        let of_one = |role: &Role| match error.replica {
            Some(refused) if counts_objects || refused.role(job).name == role.name => requested,
            _ => {
                let requests = &role.template_summary.requests;
                requests
                    .get(resource.trim_start_matches("requests."))
                    .copied()
                    .unwrap_or_default()
            }
        };
        let mut needed = Quantity::default();
        job.trainer_roles().for_each(|role| needed += of_one(role) * role.count);
        needed > limit
    })
}
