//! Puts a job in Kueue's queue, and says why it waits there.

use super::after_errors::filter_after_create_error;
use super::changes::Changes;
use super::workload;
use crate::children::Child;
use crate::gang::kueue::{self, Status};
use crate::observe::ChildObject;
use crate::plan::kueue_state::{self, KueueState};
use crate::plan::lookups;
use crate::plan::pass::{Pass, Why};
use crate::resource::Resource;
use tfjob_api::labels;
use tfjob_api::status::Reason;

/// Creates the job's Workload if it needs one and can have one. Returns why the job waits.
pub fn wait_in_queue(pass: &Pass, changes: &mut Changes) -> Why {
    let queue = kueue_state::queue_name(pass.job, pass.observed).unwrap_or_default();
    let mut parts = vec![format!("waiting in the Kueue queue {queue}").trim_end().to_owned()];
    match (pass.kueue, &pass.observed.meta.admission_gates) {
        (KueueState::NotSetUp, _) => return (Reason::QueueNotSetUp, missing_setup(pass, queue)),
        (KueueState::Waiting(workload) | KueueState::ExternalWorkload { workload, .. }, _) => {
            match Status::of(workload) {
                Ok(status) => parts.extend(status.explanation()),
                Err(_) => parts.push(why_unknown(Some(workload))),
            }
        }
        (KueueState::Unknown { workload, .. }, _) => parts.push(why_unknown(workload)),
        (KueueState::Missing, Some(gates)) => {
            parts.push(format!("its annotation {} names {gates}", labels::KUEUE_GATES))
        }
        (KueueState::Missing, None) if !workload::uses_quota(pass) => {
            if let Some(why) = create_workload(pass, changes) {
                return why;
            }
        }
        _ => {
            let message = "the job has no Workload that matches its spec and labels, so its pods are stopped and it is queued again";
            return (Reason::Queued, message.into());
        }
    }
    (Reason::Queued, parts.join("; "))
}

fn missing_setup(pass: &Pass, queue: &str) -> String {
    let kind = pass.job.kind;
    let discovery = pass.observed.lookup(kueue::DISCOVERY, None);
    match discovery.map(|lookup| &lookup.answer) {
        Some(Err(error)) => {
            format!(
                "the job names the queue {queue}, and the operator cannot find out whether Kueue is installed: {error}"
            )
        }
        _ => format!(
            "the job names the Kueue queue {queue}, but Kueue is not set up to queue {kind}s; an admin must set this operator's chart value kueue.native=true, or turn on Kueue's own integration for {kind}"
        ),
    }
}

/// Says why it is unknown whether the job is admitted.
fn why_unknown(workload: Option<&ChildObject>) -> String {
    match workload.and_then(|workload| Some((&workload.name, Status::of(workload).err()?))) {
        Some((name, error)) => format!("the status of Workload {name} cannot be read: {error}"),
        None => "Workloads cannot be listed; the operator's log says why".into(),
    }
}

/// Returns the error that keeps the Workload from being created, if there is one.
fn create_workload(pass: &Pass, changes: &mut Changes) -> Option<Why> {
    if pass.observed.pending_batch.is_some() || pass.job.unbuildable.is_some() {
        return None;
    }
    let (resource, name) = priority_source(pass);
    match lookups::read(pass, &mut changes.follow_up, resource, name) {
        Ok(found) => changes.additions.priority = kueue::read_priority(resource, found?),
        Err(message) => {
            return Some((
                Reason::CreateRefused,
                format!("the job cannot join its queue: {message}"),
            ));
        }
    }
    let mut wanted = vec![Child {
        type_: &kueue::TYPE,
        replica: None,
    }];
    let error = filter_after_create_error(pass, &mut wanted, changes);
    changes.creations.extend(wanted);
    error
}

/// The priority is that of the class that the job's label names, or else of Kueue's default class, or else of the pods.
fn priority_source(pass: &Pass) -> (Resource, Option<String>) {
    let classes = kueue::WORKLOAD_PRIORITY_CLASS;
    match pass.observed.meta.queue_labels.get(labels::KUEUE_PRIORITY) {
        Some(name) => (classes, Some(name.clone())),
        None if pass.observed.is_known_absent(classes, Some(kueue::DEFAULT_CLASS)) => {
            kueue::pods_priority_source(pass.job)
        }
        None => (classes, Some(kueue::DEFAULT_CLASS.into())),
    }
}
