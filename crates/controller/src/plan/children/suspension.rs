//! A job that is suspended, or that waits in a queue, has no pods and nothing that serves them.

use super::changes::Changes;
use super::{enqueue, upkeep};
use crate::child_type::Lifetime;
use crate::plan::pass::Pass;
use tfjob_api::status::Reason;

pub fn stop_job(pass: &Pass, changes: &mut Changes) {
    for pod in pass.present_pods() {
        changes.delete_pod(pod);
    }
    upkeep::release(pass, Lifetime::Pods, changes);
    upkeep::release(pass, Lifetime::Run, changes);
    let has_pods =
        pass.present_pods().next().is_some() || pass.observed.pending_batch.is_some_and(|batch| batch.has_pods);
    changes.blocker = Some(match (pass.job.policy.is_suspended(), has_pods) {
        (false, _) => enqueue::wait_in_queue(pass, changes),
        (true, true) => (Reason::PodsStopping, "its pods are stopping".into()),
        (true, false) => (Reason::Suspended, "runPolicy.suspend is true".into()),
    });
}
