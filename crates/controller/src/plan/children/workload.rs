//! Keeps a queued job's Workload up to date. It gives up its quota only when the job's pods are gone.

use crate::gang::kueue::{Status, WORKLOAD};
use crate::observe::ChildObject;
use crate::plan::kueue_state::{self, KueueState};
use crate::plan::{Action, Members, Pass, ledger, lost_nodes};
use serde_json::{Value, json};

fn own_workload<'a>(pass: &Pass<'a>) -> Option<&'a ChildObject> {
    pass.child_objects(WORKLOAD)
        .find(|workload| kueue_state::is_ours(pass.job, pass.observed, workload) && !workload.deleting)
}

/// Whether any pod may still be using what the quota stands for.
pub fn uses_quota(pass: &Pass) -> bool {
    pass.present_pods()
        .any(|pod| pod.is_live() && !lost_nodes::is_overdue(pass, pod))
        || pass
            .observed
            .pending_batch
            .is_some_and(|pending_batch| pending_batch.has_pods)
}

/// Brings the Workload into line with the state that the job is now in.
pub fn sync_workload(pass: &mut Pass, members: &Members) {
    let Some(workload) = own_workload(pass) else { return };
    let status = Status::of(workload).ok();
    let is_idle = !uses_quota(pass);
    let outcome = pass.plan.status.state().filter(|state| state.is_final());
    let is_unwanted = pass.job.policy.is_suspended() || matches!(pass.kueue, KueueState::Obsolete);
    let change = match (pass.kueue, outcome, status) {
        (KueueState::ExternalWorkload { .. }, _, _) => return pass.delete(WORKLOAD, &workload.name, &workload.uid),
        // Pods that outlive their job keep its quota, until Kueue wants it back.
        (_, Some(_), Some(status)) if !is_idle => {
            if status.is_evicted() {
                evict_leftovers(pass);
            }
            None
        }
        (_, Some(outcome), Some(status)) => status.finish(outcome.as_str(), pass.now),
        _ if is_unwanted || outcome.is_some() => {
            if is_idle {
                pass.delete(WORKLOAD, &workload.name, &workload.uid);
            }
            None
        }
        (KueueState::Admitted(_), _, Some(status)) => status.report_readiness(is_ready(pass, members), pass.now),
        (_, _, status) => status.filter(|_| is_idle).and_then(|status| status.release(pass.now)),
    };
    if let Some(status) = change {
        pass.plan.actions.push(update(workload, status));
    }
}

/// A finalizer can keep a deleted job for ever, and its pods with it. They must still give way when Kueue says so.
pub fn evict_if_deleted(pass: &mut Pass) {
    let Some(workload) = own_workload(pass).filter(|_| pass.observed.meta.deleting && pass.kueue.forbids_pods()) else {
        return;
    };
    if uses_quota(pass) {
        evict_leftovers(pass);
    } else {
        pass.delete(WORKLOAD, &workload.name, &workload.uid);
    }
}

fn evict_leftovers(pass: &mut Pass) {
    for pod in pass.present_pods().filter(|pod| pod.is_live()) {
        let deletes_it = |action: &Action| matches!(action, Action::Delete { uid, .. } if *uid == pod.uid);
        if !pass.plan.actions.iter().any(deletes_it) {
            pass.delete_pod(pod);
        }
    }
}

/// Whether enough trainers' programs run for the job to train. Kueue evicts a job that stays unready, so a helper, a
/// sidecar or an elastic job's spare worker has no say.
fn is_ready(pass: &Pass, members: &Members) -> bool {
    let (job, ledger) = (pass.job, pass.ledger());
    let running = members.all.iter().filter(|member| {
        member.replica.role(job).profile.is_trainer
            && !ledger::is_retired(ledger, member.pod)
            && !ledger::is_done(ledger, job, member.replica)
            && (member.pod.running_since().is_some() || member.has_succeeded)
    });
    let absent = ledger::unfinished_trainers(ledger, job)
        .count()
        .saturating_sub(running.count());
    absent <= job.spare_trainers() as usize || ledger.decided_time.is_some()
}

fn update(workload: &ChildObject, status: Value) -> Action {
    let patch = json!({"metadata": {"resourceVersion": workload.version.to_string()}, "status": status});
    Action::UpdateStatus {
        resource: WORKLOAD,
        name: workload.name.clone(),
        patch,
    }
}
