//! A pod on a lost node stays Terminating until someone deletes it by force. The job's policy says when that is safe.

use super::changes::Changes;
use crate::plan::action::Action;
use crate::plan::lost_nodes;
use crate::plan::pass::Pass;
use crate::resource::Resource;

pub fn stuck_pods(pass: &Pass, changes: &mut Changes) {
    let patience = pass.job.policy.force_delete_after_seconds;
    for pod in pass.present_pods().filter(|pod| !pod.is_force_deleted) {
        let Some(grace_ends) = pod.deletion_due() else { continue };
        let due = patience.map(|seconds| grace_ends.saturating_add(seconds));
        changes.follow_up.timers.extend(due);
        if due.is_some_and(|due| pass.now >= due) || lost_nodes::is_given_up(pass, pod) {
            changes.actions.push(Action::Delete {
                resource: Resource::POD,
                name: pod.name.clone(),
                uid: pod.uid.clone(),
                force: true,
            });
        }
    }
}
