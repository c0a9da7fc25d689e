//! The barrier of a restart in place. No program of the new attempt starts until every earlier one has stopped, and
//! every trainer has a pod that is ready to start.

use super::pass::Pass;
use crate::observe::Pod;
use crate::time::{Moment, moment};

/// How long pods wait at the barrier, beyond their grace period. It is enough to find a node and to pull an image.
const PATIENCE_SECONDS: i64 = 300;

/// Whether the pod's supervisor could start the program again.
pub fn can_run_again(pass: &Pass, pod: &Pod) -> bool {
    pod.has_live_supervisor() && pod.disruption.is_none() && pass.observed.unreachable_since(pod).is_none()
}

/// Whether the pod was created for an earlier attempt, and cannot take part in this one. Such a pod is retired, like the
/// pods of an old generation, so what happens to it at the barrier is no new fault.
pub fn is_left_behind(pass: &Pass, pod: &Pod) -> bool {
    let ledger = pass.ledger();
    match (pod.attempt < ledger.attempt(), ledger.is_at_barrier()) {
        (true, true) => !can_run_again(pass, pod),
        // A request to create a pod may take effect after the job has gone on.
        (true, false) => pod.supervisor.is_none() && !pod.gone,
        (false, _) => false,
    }
}

pub fn is_ready(pass: &Pass, pod: &Pod) -> bool {
    let supervisor = pod.supervisor.as_ref();
    supervisor.is_some_and(|supervisor| supervisor.is_ready_for(pass.ledger().attempt()))
}

/// Returns a pod in which an earlier attempt's program may still run.
pub fn unstopped_pod<'a>(pass: &Pass<'a>) -> Option<&'a Pod> {
    let ledger = pass.ledger();
    let old = pass
        .present_pods()
        .filter(|pod| ledger.is_at_barrier() && pod.attempt < ledger.attempt());
    old.filter(|pod| pass.is_retired(pod) || !is_ready(pass, pod))
        .min_by_key(|pod| &pod.name)
}

/// When the pods that wait at the barrier are released.
pub fn deadline(pass: &Pass) -> Option<Moment> {
    let since = moment(pass.ledger().barrier_since.as_ref()?);
    let supervisors = pass.present_pods().filter_map(|pod| pod.supervisor.as_ref());
    let grace = supervisors
        .map(|supervisor| supervisor.grace_seconds)
        .max()
        .unwrap_or(0);
    Some(since.saturating_add(grace).saturating_add(PATIENCE_SECONDS))
}
