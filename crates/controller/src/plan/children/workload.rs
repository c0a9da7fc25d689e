//! Keeps a queued job's Workload up to date. The Workload gives up its quota only when the job's pods have stopped.

use super::changes::Changes;
use crate::gang::kueue::{Status, WORKLOAD};
use crate::observe::ChildObject;
use crate::plan::action::Action;
use crate::plan::kueue_state::{self, KueueState};
use crate::plan::lost_nodes;
use crate::plan::pass::Pass;
use crate::plan::sort::Members;
use serde_json::json;
use tfjob_api::status::State;

pub fn sync_workload(pass: &Pass, members: &Members, outcome: Option<State>, changes: &mut Changes) {
    let Some(workload) = own_workload(pass) else { return };
    let is_idle = !uses_quota(pass);
    let is_unwanted = pass.job.policy.is_suspended() || matches!(pass.kueue, KueueState::Obsolete);
    let new_status = match (pass.kueue, outcome, Status::of(workload).ok()) {
        (KueueState::ExternalWorkload { .. }, _, _) => return changes.delete_object(workload),
        // Pods that outlive their job keep its quota, until Kueue wants it back.
        (_, Some(_), Some(status)) if !is_idle => {
            if status.is_evicted() {
                delete_live_pods(pass, changes);
            }
            None
        }
        (_, Some(outcome), Some(status)) => status.finish(outcome.as_str(), pass.now),
        _ if is_unwanted || outcome.is_some() => {
            if is_idle {
                changes.delete_object(workload);
            }
            None
        }
        (KueueState::Admitted(_), _, Some(status)) => status.report_readiness(is_ready(pass, members), pass.now),
        (_, _, status) => status.filter(|_| is_idle).and_then(|status| status.release(pass.now)),
    };
    if let Some(status) = new_status {
        let patch = json!({"metadata": {"resourceVersion": workload.version.to_string()}, "status": status});
        changes.actions.push(Action::UpdateStatus {
            resource: WORKLOAD,
            name: workload.name.clone(),
            patch,
        });
    }
}

/// A finalizer can keep a deleted job for ever, and its pods with it. They must still give way when Kueue says so.
pub fn evict_deleted_job(pass: &Pass) -> Vec<Action> {
    let mut changes = Changes::default();
    match own_workload(pass).filter(|_| pass.observed.meta.deleting && pass.kueue.forbids_pods()) {
        Some(_) if uses_quota(pass) => delete_live_pods(pass, &mut changes),
        Some(workload) => changes.delete_object(workload),
        None => {}
    }
    changes.actions
}

/// Whether any pod may still be using the resources that the Workload reserves.
pub fn uses_quota(pass: &Pass) -> bool {
    pass.present_pods()
        .any(|pod| pod.is_live() && !lost_nodes::is_overdue(pass, pod))
        || pass.observed.pending_batch.is_some_and(|batch| batch.has_pods)
}

fn own_workload<'a>(pass: &Pass<'a>) -> Option<&'a ChildObject> {
    pass.child_objects(WORKLOAD)
        .find(|workload| kueue_state::is_ours(pass.job, pass.observed, workload) && !workload.deleting)
}

fn delete_live_pods(pass: &Pass, changes: &mut Changes) {
    for pod in pass.present_pods().filter(|pod| pod.is_live()) {
        let deletes_it = |action: &Action| matches!(action, Action::Delete { uid, .. } if *uid == pod.uid);
        if !changes.actions.iter().any(deletes_it) {
            changes.delete_pod(pod);
        }
    }
}

/// Whether enough trainers run for the job to train. Kueue evicts a job that stays unready, so a helper, a sidecar or
/// an elastic job's spare worker does not count.
fn is_ready(pass: &Pass, members: &Members) -> bool {
    let running = members.remaining(pass).filter(|member| {
        member.role.profile.is_trainer
            && !pass.is_done(member.replica)
            && (member.pod.running_since().is_some() || member.has_succeeded)
    });
    let absent = pass.unfinished_trainers().count().saturating_sub(running.count());
    absent <= pass.job.spare_trainers() as usize || pass.ledger().decided_time.is_some()
}
