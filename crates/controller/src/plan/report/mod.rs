//! Phase 5: puts the new status together, with its conditions, counts and reason, and chooses the events to send.

mod accelerators;
mod cleanup;
mod clocks;
mod conditions;
mod counts;
mod downtime;
mod events;
mod prune;
mod state;
mod time_spent;
mod urgency;
mod waiting;

pub use time_spent::seconds_of_recovery;
pub use urgency::Urgency;

use super::children::Changes;
use super::follow_up::FollowUp;
use super::judge::Decision;
use super::pass::Pass;
use super::sort::Members;
use crate::event::Event;
use tfjob_api::status::JobStatus;

/// [`Plan`](super::Plan) explains these fields.
pub struct Report {
    pub status: JobStatus,
    pub events: Vec<Event>,
    pub mentions_pod_deletions: bool,
    pub forget: Vec<String>,
    pub follow_up: FollowUp,
}

pub fn report(pass: &Pass, members: &Members, decision: &Decision, changes: &Changes) -> Report {
    let mut status = pass.observed.status.clone();
    pass.record.copy_to(&mut status);
    let mut events = [&pass.record.events[..], &changes.events].concat();
    let mut follow_up = FollowUp::default();

    if let Some((state, why)) = state::after(pass, members, decision, changes, &mut follow_up) {
        let message = conditions::update(pass, state, why.as_ref(), &mut status);
        events::add_for_state(pass, state, why, message, &mut events);
        time_spent::update(pass, &mut status);
        follow_up.add(downtime::extend_until_work(pass, members, &mut status));
    }
    if matches!(
        decision,
        Decision::Run | Decision::Restart(_) | Decision::LiftBarrier | Decision::Wait(_) | Decision::Yield(_)
    ) {
        follow_up.add(clocks::start(pass, members, changes.blocker.as_ref(), &mut status));
    }
    let mut mentions_pod_deletions = false;
    if let Some(outcome) = decision.outcome(pass) {
        events.extend(cleanup::update(pass, members, outcome, &changes.cleanup, &mut status));
        mentions_pod_deletions =
            events::mention_pod_deletions(pass, outcome, changes.cleanup.deleted_pods, &mut events);
    }
    counts::update(pass, &mut status);
    let forget = prune::ledger(pass, &mut status);
    accelerators::update(pass, &mut status);
    Report {
        status,
        events,
        mentions_pod_deletions,
        forget,
        follow_up,
    }
}
