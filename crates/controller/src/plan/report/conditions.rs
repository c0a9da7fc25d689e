//! Writes a job's state as Kubeflow's conditions.

use crate::plan::judge::incident::describe;
use crate::plan::report::events;
use crate::plan::{Pass, Reason, Report, Why};
use crate::time::stamp;
use tfjob_api::status::{Condition, State};
use tfjob_api::text;

pub fn report(pass: &mut Pass, Report { state, why }: Report) {
    let before = pass.observed.status.state();
    let detail = why
        .as_ref()
        .map(|(reason, message)| match &pass.plan.status.last_failure {
            Some(failure) if follows_failure(state, reason) => format!("{}; {message}", describe(failure)),
            _ => message.clone(),
        });
    let status = &mut pass.plan.status;
    status.observed_generation = Some(pass.observed.meta.generation);
    status.restarts.get_or_insert(0);
    status.disruptions.get_or_insert(0);
    status.reason = why.as_ref().map(|(reason, _)| reason.clone());
    status.message = detail.map(|detail| text::head(&detail, text::MAX_MESSAGE));
    if state.is_final() {
        status.completion_time = Some(stamp(pass.now));
    }

    let message = sentence(pass, state, why.as_ref());
    if state != State::Created {
        set(
            pass,
            State::Created,
            true,
            "Created",
            sentence(pass, State::Created, None),
        );
    }
    if before == Some(State::Suspended) && state != State::Suspended {
        if state.is_final() {
            set(pass, State::Suspended, false, state.as_str(), message.clone());
        } else {
            let resumed = format!("{} {} is resumed.", pass.job.kind, pass.job.name);
            set(pass, State::Suspended, false, "Resumed", resumed.clone());
            pass.announce(false, format!("{}Resumed", pass.job.kind), resumed);
        }
    }
    // As in Kubeflow, Running and Restarting replace each other, and Running turns False when the job stops.
    let replaced = if state == State::Restarting {
        State::Running
    } else {
        State::Restarting
    };
    pass.plan
        .status
        .conditions
        .retain(|condition| condition.type_ != replaced.as_str());
    if state != State::Running && pass.plan.status.holds(State::Running).is_some() {
        set(pass, State::Running, false, state.as_str(), sentence(pass, state, None));
    }
    set(pass, state, true, state.as_str(), message.clone());
    let conditions = &mut pass.plan.status.conditions;
    conditions.sort_by_key(|condition| condition.type_ == state.as_str());
    events::of_state(pass, state, why, message);
}

/// Whether the wait makes sense only beside the failure that led to it.
fn follows_failure(state: State, reason: &Reason) -> bool {
    match reason {
        Reason::BackingOff => true,
        Reason::PodsStopping | Reason::Starting => state == State::Restarting,
        _ => false,
    }
}

/// The SDK shows only conditions, so their messages carry the cause.
fn sentence(pass: &Pass, state: State, why: Option<&Why>) -> String {
    let verb = match (state, &pass.plan.status.last_failure) {
        (State::Created, _) => "is created".into(),
        (State::Running, _) => "is running".into(),
        (State::Restarting, Some(failure)) => format!("is restarting because {}", describe(failure)),
        (State::Restarting, _) => "is restarting".into(),
        (State::Suspended, _) => "is suspended".into(),
        (State::Succeeded, _) => "successfully completed".into(),
        (State::Failed, _) => "has failed".into(),
    };
    let subject = format!("{} {}/{} {verb}", pass.job.kind, pass.job.namespace, pass.job.name);
    let sentence = match why {
        Some((reason, message)) if state.is_final() => format!("{subject} ({reason}): {message}"),
        Some((Reason::Starting | Reason::Suspended, _)) | None => format!("{subject}."),
        Some((reason, message)) => format!("{subject}. {reason}: {message}"),
    };
    text::head(&sentence, text::MAX_MESSAGE)
}

fn set(pass: &mut Pass, state: State, holds: bool, happened: &str, message: String) {
    let status = if holds { "True" } else { "False" };
    let reason = format!("{}{happened}", pass.job.kind);
    let now = Some(stamp(pass.now));
    let conditions = &mut pass.plan.status.conditions;
    let position = conditions
        .iter()
        .position(|condition| condition.type_ == state.as_str())
        .unwrap_or_else(|| {
            conditions.push(Condition {
                type_: state.as_str().into(),
                ..Condition::default()
            });
            conditions.len() - 1
        });
    let condition = &mut conditions[position];
    if condition.status != status {
        condition.last_transition_time = now.clone();
    }
    if condition.status != status || condition.reason != reason || condition.message != message {
        condition.status = status.into();
        condition.reason = reason;
        condition.message = message;
        condition.last_update_time = now;
    }
}
