//! A queued job's Workload. Pods exist only while it is admitted, and it gives up its quota only when they are gone.

use super::{Action, Pass, Reason, Why, lookups, lost_nodes, refusals};
use crate::child_type::Placement;
use crate::children::Child;
use crate::gang::kueue::{self, Status, WORKLOAD};
use crate::observed::{Observed, Other};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tfjob_api::status::State;
use tfjob_api::{CleanPodPolicy, Job, labels};

/// Where a job stands with its queue.
#[derive(Clone, Copy)]
pub enum Standing<'a> {
    Unqueued,
    /// Someone else has made its Workload, and holds the job through `suspend`.
    Foreign(&'a Other),
    Missing,
    /// It is for a job other than this one now is, or is going, or has been finished by someone else.
    Obsolete,
    Waiting(&'a Other),
    Admitted(&'a Other),
}

/// The queue that the job's label names.
fn queue_name(observed: &Observed) -> Option<&str> {
    observed
        .header
        .queue_labels
        .get(labels::KUEUE_QUEUE)
        .map(String::as_str)
}

fn is_ours(workload: &Other) -> bool {
    workload.spec_hash.is_some()
}

impl<'a> Standing<'a> {
    pub fn of(job: &Job, observed: &'a Observed) -> Self {
        let mut workloads = observed.others.iter().filter(|other| other.resource == WORKLOAD);
        if let Some(foreign) = workloads.clone().find(|workload| !is_ours(workload)) {
            return Self::Foreign(foreign);
        }
        let has_queue = job.kueue_native && queue_name(observed).is_some();
        let Some(workload) = workloads.next() else {
            return if has_queue { Self::Missing } else { Self::Unqueued };
        };
        // A spec that cannot be built says nothing of what the job needs.
        let is_current =
            job.unbuildable().is_some() || workload.spec_hash == Some(kueue::demand_hash(job, &observed.header));
        match Status::of(workload) {
            _ if workload.deleting || !is_current => Self::Obsolete,
            Ok(status) if status.is_finished() => Self::Obsolete,
            Ok(status) if status.lets_pods_run() => Self::Admitted(workload),
            _ => Self::Waiting(workload),
        }
    }

    pub fn holds_job(self) -> bool {
        matches!(self, Self::Missing | Self::Obsolete | Self::Waiting(_))
    }
}

/// Whether any pod may still be using what the quota stands for.
fn uses_quota(pass: &Pass) -> bool {
    pass.present_pods()
        .any(|pod| pod.is_live() && !lost_nodes::is_overdue(pass, pod))
        || pass.observed.launching.is_some_and(|launching| launching.has_pods)
}

/// For a job that its queue holds: has it queue if it does not yet, and says why it waits.
pub fn wait(pass: &mut Pass) -> Why {
    let queue = queue_name(pass.observed).unwrap_or_default();
    let mut parts = vec![format!("waiting in Kueue's queue {queue}")];
    match pass.standing {
        Standing::Waiting(workload) => match Status::of(workload) {
            Ok(status) => parts.extend(status.explanation()),
            Err(error) => parts.push(format!(
                "the status of Workload {} cannot be read: {error}",
                workload.name
            )),
        },
        Standing::Missing if !uses_quota(pass) => {
            if let Some(why) = enqueue(pass) {
                return why;
            }
        }
        _ => parts = vec!["it has changed, or has lost its Workload, so its pods stop and it queues again".into()],
    }
    (Reason::Queued, parts.join("; "))
}

/// Returns what stands in the way.
fn enqueue(pass: &mut Pass) -> Option<Why> {
    if pass.observed.launching.is_some() || pass.job.unbuildable().is_some() {
        return None;
    }
    let (resource, name) = kueue::priority_source(pass.job, &pass.observed.header);
    match lookups::read(pass, resource, name) {
        Ok(found) => pass.plan.guidance.priority = kueue::read_priority(resource, found?),
        Err(message) => return Some((Reason::CreateRefused, format!("it cannot join its queue: {message}"))),
    }
    let mut allowed = vec![Child {
        type_: &kueue::TYPE,
        replica: None,
    }];
    let refusal = refusals::hold_back(pass, &mut allowed);
    pass.plan.actions.extend(allowed.into_iter().map(Action::Create));
    refusal
}

/// Tells new pods where their admission puts them. Returns why that cannot be done yet.
pub fn guide(pass: &mut Pass) -> Option<Why> {
    let Standing::Admitted(workload) = pass.standing else {
        return None;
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
    let queue = queue_name(pass.observed).unwrap_or_default();
    pass.plan.guidance.placements = kueue::placements(&status, &workload.name, queue, &flavors);
    why
}

/// Brings the Workload into line with the state that the job is now in.
pub fn tend(pass: &mut Pass) {
    let Some(workload) = pass
        .others(WORKLOAD)
        .find(|workload| is_ours(workload) && !workload.deleting)
    else {
        return;
    };
    let status = Status::of(workload).ok();
    let is_idle = !uses_quota(pass);
    let state = pass.plan.status.state();
    let change = match (pass.standing, state) {
        (Standing::Foreign(_), _) => return pass.delete(WORKLOAD, &workload.name, &workload.uid),
        (_, Some(outcome)) if outcome.is_final() => {
            // Pods that nothing will ever clean up must not keep the quota for ever.
            let are_left = !matches!(
                pass.job.policy.clean_pod_policy,
                Some(CleanPodPolicy::All | CleanPodPolicy::Running)
            );
            status
                .filter(|_| is_idle || are_left)
                .and_then(|status| status.finish(outcome.as_str(), pass.now))
        }
        (standing, _) if pass.job.policy.is_suspended() || matches!(standing, Standing::Obsolete) => {
            if is_idle {
                pass.delete(WORKLOAD, &workload.name, &workload.uid);
            }
            None
        }
        (Standing::Admitted(_), _) => status.and_then(|status| status.report_readiness(is_ready(pass), pass.now)),
        _ => status.filter(|_| is_idle).and_then(|status| status.release(pass.now)),
    };
    if let Some(status) = change {
        pass.plan.actions.push(update(workload, status));
    }
}

fn is_ready(pass: &Pass) -> bool {
    let status = &pass.plan.status;
    let is_past_training = [Reason::WaitingForSidecars, Reason::ExitUnverified].map(|reason| Some(reason.to_string()));
    status.state() == Some(State::Running) && (status.reason.is_none() || is_past_training.contains(&status.reason))
}

fn update(workload: &Other, status: Value) -> Action {
    let patch = json!({"metadata": {"resourceVersion": workload.version.to_string()}, "status": status});
    Action::UpdateStatus {
        resource: WORKLOAD,
        name: workload.name.clone(),
        patch,
    }
}

/// For a job that begins to run: says so if this operator is not the one that holds it to its quota.
pub fn announce_start(pass: &mut Pass) {
    let Some(queue) = queue_name(pass.observed) else {
        return;
    };
    let is_unheld = match pass.standing {
        Standing::Foreign(workload) => {
            let message = format!(
                "Workload {} is not this operator's, so queueing is left to whoever made it.",
                workload.name
            );
            pass.announce(false, "ForeignWorkload", message);
            !Status::of(workload).is_ok_and(|status| status.lets_pods_run())
        }
        // Kueue's own integration would have suspended the job and resumed it, which is an edit.
        Standing::Unqueued => pass.observed.header.generation == 1,
        _ => false,
    };
    if is_unheld {
        pass.announce(
            true,
            "NotQueued",
            format!("The job names the queue {queue}, but runs with no queue holding it."),
        );
    }
}
