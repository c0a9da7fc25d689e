//! A suspended job has no children.

use super::{Pass, Reason, Report, cleanup};
use tfjob_api::status::State;

pub fn hold(pass: &mut Pass) -> Report {
    let ledger = &pass.plan.status.ledger;
    let has_begun = !ledger.seen.is_empty() || pass.observed.pods.iter().any(|pod| pod.attempt >= ledger.attempt);
    if has_begun {
        pass.begin_attempt();
    }
    let ledger = &mut pass.plan.status.ledger;
    (ledger.backoff, ledger.due_time) = (None, None);
    pass.present_pods().for_each(|pod| pass.delete_pod(pod));
    cleanup::services(pass);
    cleanup::companions(pass, &[]);
    let why = match pass.present_pods().next() {
        Some(_) => (Reason::PodsStopping, "its pods are stopping".into()),
        None => (Reason::Suspended, "runPolicy.suspend is true".into()),
    };
    Report { state: State::Suspended, why: Some(why) }
}
