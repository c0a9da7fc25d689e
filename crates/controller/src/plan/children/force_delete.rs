//! A pod on a lost node stays Terminating until someone vouches that it has stopped.

use crate::plan::{Action, Pass, lost_nodes};
use crate::resource::Resource;

pub fn stuck_pods(pass: &mut Pass) {
    let patience = pass.job.policy.force_delete_after_seconds;
    for pod in pass.present_pods().filter(|pod| !pod.is_force_deleted) {
        let Some(due) = pod.deletion_due() else { continue };
        let is_overdue = patience.is_some_and(|seconds| pass.has_reached(due.saturating_add(seconds)));
        if is_overdue || lost_nodes::is_given_up(pass, pod) {
            let delete = Action::Delete {
                resource: Resource::POD,
                name: pod.name.clone(),
                uid: pod.uid.clone(),
                force: true,
            };
            pass.plan.actions.push(delete);
        }
    }
}
