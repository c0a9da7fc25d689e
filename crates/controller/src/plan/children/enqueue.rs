//! Takes a job into its queue, says why it waits there, and tells its pods where their admission puts them.

use crate::child_type::Placement;
use crate::children::Child;
use crate::gang::kueue::{self, Status, WORKLOAD};
use crate::observe::ChildObject;
use crate::plan::Question;
use crate::plan::children::create_errors;
use crate::plan::children::workload;
use crate::plan::kueue_state::{self, KueueState};
use crate::plan::{Action, Pass, Reason, Why, lookups};
use crate::resource::Resource;
use serde::Deserialize;
use std::collections::BTreeMap;
use tfjob_api::labels;
use tfjob_api::status::QueueRecord;

/// How often a job that nothing queues looks whether Kueue is still installed.
const RECHECK_SECONDS: i64 = 30;

fn queue_name<'a>(pass: &Pass<'a>) -> &'a str {
    kueue_state::queue_name(pass.job, pass.observed).unwrap_or_default()
}

/// A job that names a queue runs without one only where Kueue is not installed. Returns the action that finds that out.
pub fn ask_if_installed(pass: &mut Pass) -> Option<Action> {
    if pass.job.policy.is_suspended() || kueue_state::has_started(pass.observed) || pass.job.kueue_native {
        return None;
    }
    // An answer that there is no Kueue stands until the job has started, which may wait for a gang scheduler.
    pass.plan.uses_lookups = true;
    if !matches!(pass.kueue, KueueState::NotSetUp) {
        return None;
    }
    let known = lookups::latest(pass.observed, kueue::DISCOVERY, None);
    let is_due = known.is_none_or(|known| pass.has_reached(known.time + RECHECK_SECONDS));
    is_due.then_some(Action::Ask(Question::LookUp {
        resource: kueue::DISCOVERY,
        name: None,
    }))
}

/// Copies to the ledger what the labels of the job and its Workload say.
pub fn remember(pass: &mut Pass) {
    if matches!(pass.kueue, KueueState::Unknown { workload: None, .. }) && pass.ledger().queue.is_some() {
        return;
    }
    let name = kueue_state::queue_name(pass.job, pass.observed).filter(|_| pass.job.kueue_native);
    let mut workloads = pass.child_objects(WORKLOAD);
    let workload = workloads.find(|workload| kueue_state::is_ours(pass.job, pass.observed, workload));
    pass.plan.status.ledger.queue = name.map(|name| QueueRecord {
        name: name.into(),
        workload_uid: workload.map(|workload| workload.uid.clone()),
        demand_hash: workload.and_then(|workload| kueue_state::demand_hash_of(pass.observed, workload).cloned()),
    });
}

/// For a job that its queue holds: has it queue if it does not yet, and says why it waits.
pub fn wait(pass: &mut Pass) -> Why {
    let queue = queue_name(pass);
    let mut parts = vec![format!("waiting in Kueue's queue {queue}").trim_end().to_owned()];
    match (pass.kueue, &pass.observed.meta.admission_gates) {
        (KueueState::NotSetUp, _) => return (Reason::QueueNotSetUp, missing_setup(pass)),
        (KueueState::Waiting(workload) | KueueState::ExternalWorkload { workload, .. }, _) => {
            parts.extend(
                Status::of(workload).map_or_else(|_| vec![ignorance(Some(workload))], |status| status.explanation()),
            );
        }
        (KueueState::Unknown { workload, .. }, _) => parts.push(ignorance(workload)),
        (KueueState::Missing, Some(gates)) => {
            parts.push(format!("its annotation {} names {gates}", labels::KUEUE_GATES))
        }
        (KueueState::Missing, None) if !workload::uses_quota(pass) => {
            if let Some(why) = enqueue(pass) {
                return why;
            }
        }
        _ => {
            parts = vec![
                "it has no Workload that matches its spec and labels, so its pods stop and it joins its queue".into(),
            ]
        }
    }
    (Reason::Queued, parts.join("; "))
}

fn missing_setup(pass: &Pass) -> String {
    let (queue, kind) = (queue_name(pass), pass.job.kind.profile().kind);
    match lookups::latest(pass.observed, kueue::DISCOVERY, None).map(|lookup| &lookup.answer) {
        Some(Err(error)) => {
            format!("it names the queue {queue}, and whether Kueue is installed cannot be told: {error}")
        }
        _ => format!(
            "it names Kueue's queue {queue}, but nothing queues {kind}s here; an admin must set this operator's chart value kueue.native=true, or turn on Kueue's own integration for {kind}"
        ),
    }
}

/// Why it is unknown whether the job is admitted.
fn ignorance(workload: Option<&ChildObject>) -> String {
    match workload.and_then(|workload| Some((&workload.name, Status::of(workload).err()?))) {
        Some((name, error)) => format!("the status of Workload {name} cannot be read: {error}"),
        None => "Workloads cannot be listed; the operator's log says why".into(),
    }
}

/// The class that the job's label names, or else Kueue's default class, or else the class of the job's pods.
fn priority_source(pass: &Pass) -> (Resource, Option<String>) {
    let classes = kueue::WORKLOAD_PRIORITY_CLASS;
    match pass.observed.meta.queue_labels.get(labels::KUEUE_PRIORITY) {
        Some(name) => (classes, Some(name.clone())),
        None if lookups::is_absent(pass.observed, classes, Some(kueue::DEFAULT_CLASS)) => {
            kueue::pods_priority_source(pass.job)
        }
        None => (classes, Some(kueue::DEFAULT_CLASS.into())),
    }
}

/// Returns what stands in the way.
fn enqueue(pass: &mut Pass) -> Option<Why> {
    if pass.observed.pending_batch.is_some() || pass.job.unbuildable.is_some() {
        return None;
    }
    let (resource, name) = priority_source(pass);
    match lookups::read(pass, resource, name) {
        Ok(found) => pass.plan.additions.priority = kueue::read_priority(resource, found?),
        Err(message) => return Some((Reason::CreateRefused, format!("it cannot join its queue: {message}"))),
    }
    let mut allowed = vec![Child {
        type_: &kueue::TYPE,
        replica: None,
    }];
    let create_error = create_errors::filter_after_create_error(pass, &mut allowed);
    pass.plan.creations.extend(allowed);
    create_error
}

/// Tells new pods where their admission puts them. Returns why that cannot be done yet.
pub fn guide(pass: &mut Pass) -> Option<Why> {
    let workload = match pass.kueue {
        KueueState::Admitted(workload) => workload,
        KueueState::Unknown { .. } => return Some(wait(pass)),
        _ => return None,
    };
    let status = Status::of(workload).ok()?;
    let mut flavors = BTreeMap::new();
    let mut why = None;
    for name in kueue::flavors(&status) {
        let found = lookups::read(pass, kueue::FLAVOR, Some(name.clone()));
        match found.map(|found| found.map(|flavor| Option::<Placement>::deserialize(&flavor["spec"]))) {
            Ok(Some(Ok(placement))) => _ = flavors.insert(name.clone(), placement.unwrap_or_default()),
            Ok(Some(Err(error))) => {
                why = Some((
                    Reason::CreateRefused,
                    format!("cannot read ResourceFlavor {name}: {error}"),
                ))
            }
            Ok(None) => why = Some((Reason::Starting, "waiting for its pods to start".into())),
            Err(message) => why = Some((Reason::CreateRefused, message)),
        }
    }
    let queue = queue_name(pass);
    pass.plan.additions.placements = kueue::placements(&status, &workload.name, queue, &flavors);
    why
}

/// For a job that begins to run: says so if this operator is not the one that holds it to its quota.
pub fn announce_start(pass: &mut Pass) {
    match (pass.kueue, kueue_state::queue_name(pass.job, pass.observed)) {
        (KueueState::ExternalWorkload { workload, .. }, _) if pass.job.kueue_native => {
            let message = format!(
                "Workload {} is not this operator's, so queueing is left to whoever made it.",
                workload.name
            );
            pass.announce(false, "ForeignWorkload", message);
        }
        // An integration of an older Kueue would have suspended the job and resumed it, which is an edit.
        (KueueState::Unqueued, Some(queue)) if pass.observed.meta.generation == 1 => {
            let message = format!("The job names the queue {queue}, but runs with no queue holding it.");
            pass.announce(true, "NotQueued", message);
        }
        _ => {}
    }
}
