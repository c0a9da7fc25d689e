//! Chooses the state that the decision leaves the job in, and the reason that goes with it.

use super::waiting;
use crate::observe::Phase;
use crate::plan::children::Changes;
use crate::plan::follow_up::FollowUp;
use crate::plan::judge::{Decision, success};
use crate::plan::lost_nodes;
use crate::plan::pass::{Pass, Why, starting};
use crate::plan::sort::Members;
use tfjob_api::status::{Reason, Silence, State};

/// Returns None for a job that had ended before, since its conditions never change again.
pub fn after(
    pass: &Pass,
    members: &Members,
    decision: &Decision,
    changes: &Changes,
    follow_up: &mut FollowUp,
) -> Option<(State, Option<Why>)> {
    let blocker = || lost_nodes::explain_wait(pass).or(changes.blocker.clone());
    Some(match decision {
        Decision::CleanUp => return None,
        Decision::Succeed => (State::Succeeded, Some((Reason::Completed, success::explain(pass.job)))),
        Decision::Fail(why) => (State::Failed, Some(why.clone())),
        Decision::AwaitSidecars(_, why) => (State::Running, Some(why.clone())),
        Decision::Suspend => (while_stopped(pass), blocker()),
        Decision::Run | Decision::Restart(_) | Decision::LiftBarrier | Decision::Wait(_) | Decision::Yield(_) => {
            let all_started = have_all_started(pass, members) && !pass.ledger().is_at_barrier();
            let why = blocker().or_else(|| waiting::explain(pass, members, follow_up));
            let why = waiting::at_barrier(pass, members, why);
            let cannot_work =
                matches!(decision, Decision::Yield(_)) || (changes.rival.is_some() && pass.restarts_as_whole());
            let state = match while_going_on(pass, members, all_started) {
                State::Running if cannot_work => State::Created,
                state => state,
            };
            let why = why.or_else(|| (!all_started).then(starting));
            (state, why.or_else(|| pass.record.silence.as_ref().map(explain_silence)))
        }
    })
}

fn explain_silence(silence: &Silence) -> Why {
    let since = silence
        .since
        .as_ref()
        .map_or(String::new(), |since| format!(" since {}", since.0));
    let ranks = silence
        .ranks
        .as_ref()
        .map_or(String::new(), |ranks| format!("; {ranks}"));
    (
        Reason::Silent,
        format!("no trainer has written output or reported progress{since}{ranks}"),
    )
}

/// A new job that only waits in a queue has not been suspended by anyone.
fn while_stopped(pass: &Pass) -> State {
    let status = &pass.observed.status;
    let is_new = status.start_time.is_none() && matches!(status.state(), None | Some(State::Created));
    if is_new && !pass.job.policy.is_suspended() {
        State::Created
    } else {
        State::Suspended
    }
}

fn while_going_on(pass: &Pass, members: &Members, all_started: bool) -> State {
    let is_training = members.remaining(pass).any(|member| {
        member.pod.phase == Phase::Running && pass.job.deciding_roles().any(|role| role.name == member.role.name)
    });
    match pass.observed.status.state() {
        _ if pass.record.replaces_pods => State::Restarting,
        Some(State::Restarting) if !all_started => State::Restarting,
        Some(State::Running | State::Restarting) => State::Running,
        _ if is_training => State::Running,
        _ => State::Created,
    }
}

fn have_all_started(pass: &Pass, members: &Members) -> bool {
    let started = members
        .remaining(pass)
        .filter(|member| member.pod.started && !pass.is_done(member.replica));
    let finished: u32 = pass
        .job
        .roles
        .iter()
        .map(|role| pass.ledger().count_finished(&role.name))
        .sum();
    started.count() as u32 + finished >= pass.job.total_replicas()
}
