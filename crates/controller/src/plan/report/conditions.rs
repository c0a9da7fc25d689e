//! Writes a job's state as Kubeflow's conditions.

use crate::plan::judge::failure::describe;
use crate::plan::pass::{Pass, Why};
use crate::time::stamp;
use tfjob_api::status::{Condition, JobStatus, Reason, State};
use tfjob_api::text;

/// Returns the message of the condition for `state`.
pub fn update(pass: &Pass, state: State, why: Option<&Why>, status: &mut JobStatus) -> String {
    let detail = why.map(|(reason, message)| match &pass.record.last_failure {
        Some(failure) if follows_failure(state, reason) => format!("{}; {message}", describe(failure)),
        _ => message.clone(),
    });
    status.observed_generation = Some(pass.observed.meta.generation);
    status.restarts.get_or_insert(0);
    status.disruptions.get_or_insert(0);
    status.reason = why.map(|(reason, _)| reason.clone());
    status.message = detail.map(|detail| text::head(&detail, text::MAX_MESSAGE));
    if state.is_final() {
        status.completion_time = Some(stamp(pass.now));
    }

    let message = sentence(pass, state, why);
    if state != State::Created {
        let created = sentence(pass, State::Created, None);
        set(pass, status, State::Created, true, "Created", created);
    }
    if is_resumed(pass, state) {
        set(pass, status, State::Suspended, false, "Resumed", resumed(pass));
    } else if state.is_final() && pass.observed.status.state() == Some(State::Suspended) {
        set(pass, status, State::Suspended, false, state.as_str(), message.clone());
    }
    // As in Kubeflow, Running and Restarting replace each other, and Running turns False when the job stops.
    let replaced = if state == State::Restarting {
        State::Running
    } else {
        State::Restarting
    };
    status
        .conditions
        .retain(|condition| condition.type_ != replaced.as_str());
    if state != State::Running && status.true_condition(State::Running).is_some() {
        let stopped = sentence(pass, state, None);
        set(pass, status, State::Running, false, state.as_str(), stopped);
    }
    set(pass, status, state, true, state.as_str(), message.clone());
    status
        .conditions
        .sort_by_key(|condition| condition.type_ == state.as_str());
    message
}

pub fn is_resumed(pass: &Pass, state: State) -> bool {
    pass.observed.status.state() == Some(State::Suspended) && state != State::Suspended && !state.is_final()
}

pub fn resumed(pass: &Pass) -> String {
    format!("{} {} is resumed.", pass.job.kind, pass.job.name)
}

/// Whether the wait makes sense only beside the failure that led to it.
fn follows_failure(state: State, reason: &Reason) -> bool {
    match reason {
        Reason::BackingOff => true,
        Reason::PodsStopping | Reason::Starting => state == State::Restarting,
        _ => false,
    }
}

/// Kubeflow's SDK shows only conditions, so their messages carry the cause.
fn sentence(pass: &Pass, state: State, why: Option<&Why>) -> String {
    let verb = match (state, &pass.record.last_failure) {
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

fn set(pass: &Pass, job_status: &mut JobStatus, state: State, holds: bool, happened: &str, message: String) {
    let status = if holds { "True" } else { "False" };
    let reason = format!("{}{happened}", pass.job.kind);
    let now = Some(stamp(pass.now));
    let conditions = &mut job_status.conditions;
    let position = conditions
        .iter()
        .position(|condition| condition.type_ == state.as_str());
    let position = position.unwrap_or_else(|| {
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
