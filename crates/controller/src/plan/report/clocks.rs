//! Starts the clocks of the two deadlines once the job's pods are due. `judge/deadlines.rs` reads them.

use crate::plan::follow_up::FollowUp;
use crate::plan::judge::deadlines::{expiry, first_unstarted, is_resuming};
use crate::plan::pass::{Pass, Why};
use crate::plan::sort::Members;
use crate::time::stamp;
use tfjob_api::status::{JobStatus, Reason};

/// Returns a timer for each deadline.
pub fn start(pass: &Pass, members: &Members, blocker: Option<&Why>, status: &mut JobStatus) -> FollowUp {
    let policy = &pass.job.policy;
    let reason = blocker.map(|(reason, _)| reason);
    let is_due = !matches!(reason, Some(Reason::Queued | Reason::PodsStopping | Reason::BackingOff));
    if is_resuming(pass) {
        status.start_time = None;
    }
    if is_due {
        status.start_time.get_or_insert(stamp(pass.now));
    }
    let ledger = &mut status.ledger;
    ledger.started |= policy.startup_deadline_seconds.is_some() && is_due && first_unstarted(pass, members).is_none();
    if policy.startup_deadline_seconds.is_none() || ledger.started || reason == Some(&Reason::Queued) {
        ledger.due_time = None;
    } else if is_due {
        ledger.due_time.get_or_insert(stamp(pass.now));
    }
    let expiries = [
        expiry(&status.start_time, policy.active_deadline_seconds),
        expiry(&ledger.due_time, policy.startup_deadline_seconds),
    ];
    // A deadline that has passed already, as one of 0 has, is acted on by the next pass.
    FollowUp::waking_at(expiries.into_iter().flatten().map(|expiry| expiry.max(pass.now + 1)))
}
