//! Writes a job's state as Kubeflow's conditions, and announces each change once.

use super::incident::describe;
use super::{Pass, Reason, Report};
use crate::time::stamp;
use tfjob_api::status::{Condition, State};
use tfjob_api::text;

pub fn report(pass: &mut Pass, Report { state, why }: Report) {
    let before = pass.observed.status.state();
    let status = &mut pass.plan.status;
    status.observed_generation = Some(pass.observed.header.generation);
    status.restarts.get_or_insert(0);
    status.disruptions.get_or_insert(0);
    status.reason = why.as_ref().map(|(reason, _)| reason.to_string());
    status.message = why.as_ref().map(|(_, message)| text::head(message, text::MAX_MESSAGE));
    if state.is_final() {
        status.completion_time = Some(stamp(pass.now));
    }

    let message = sentence(pass, state, why.as_ref());
    if state != State::Created {
        set(pass, State::Created, true, "Created", sentence(pass, State::Created, None));
    }
    if before == Some(State::Suspended) && state != State::Suspended {
        let resumed = format!("{} {} is resumed.", pass.job.kind, pass.job.name);
        let (happened, message) =
            if state.is_final() { (state.as_str(), message.clone()) } else { ("Resumed", resumed) };
        set(pass, State::Suspended, false, happened, message.clone());
        if !state.is_final() {
            pass.announce(false, format!("{}Resumed", pass.job.kind), message);
        }
    }
    // As in Kubeflow, Running and Restarting replace each other, and Running turns False when the job stops.
    let replaced = if state == State::Restarting { State::Running } else { State::Restarting };
    pass.plan.status.conditions.retain(|condition| condition.type_ != replaced.as_str());
    if state != State::Running && pass.plan.status.holds(State::Running).is_some() {
        set(pass, State::Running, false, state.as_str(), sentence(pass, state, None));
    }
    set(pass, state, true, state.as_str(), message.clone());
    let conditions = &mut pass.plan.status.conditions;
    conditions.sort_by_key(|condition| condition.type_ == state.as_str());
    announce(pass, before, state, why, message);
}

/// The SDK shows only conditions, so their messages carry the cause.
fn sentence(pass: &Pass, state: State, why: Option<&(Reason, String)>) -> String {
    let verb = match (state, &pass.plan.status.last_failure) {
        (State::Created, _) => "is created".into(),
        (State::Running, _) => "is running".into(),
        (State::Restarting, Some(failure)) => format!("is restarting because {}", describe(failure)),
        (State::Restarting, None) => "is restarting".into(),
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
    let (status, reason) = (if holds { "True" } else { "False" }, format!("{}{happened}", pass.job.kind));
    let (conditions, now) = (&mut pass.plan.status.conditions, Some(stamp(pass.now)));
    let position = conditions.iter().position(|condition| condition.type_ == state.as_str()).unwrap_or_else(|| {
        conditions.push(Condition { type_: state.as_str().into(), ..Condition::default() });
        conditions.len() - 1
    });
    let condition = &mut conditions[position];
    if condition.status != status {
        condition.last_transition_time = now.clone();
    }
    if (&*condition.status, &condition.reason, &condition.message) != (status, &reason, &message) {
        (condition.status, condition.reason, condition.message) = (status.into(), reason, message);
        condition.last_update_time = now;
    }
}

fn announce(pass: &mut Pass, before: Option<State>, state: State, why: Option<(Reason, String)>, message: String) {
    let job = pass.job;
    if before.is_none() {
        if job.sets.iter().any(|set| set.template.text("restartPolicy").is_some()) {
            pass.announce(
                true,
                "SetPodTemplateRestartPolicy",
                "The replica's restartPolicy overrides the one in its template.",
            );
        }
        if job
            .sets
            .iter()
            .any(|set| set.template.text("schedulerName").is_some_and(|own| own != job.scheduler.as_str()))
        {
            pass.announce(
                true,
                "SetPodTemplateSchedulerName",
                "A template names another scheduler than the job's, and keeps it.",
            );
        }
    }
    let is_news = match state {
        State::Created | State::Running => false,
        State::Restarting => pass.plan.replaces_pods(),
        _ => before != Some(state),
    };
    if is_news {
        pass.announce(
            matches!(state, State::Restarting | State::Failed),
            format!("{}{}", job.kind, state.as_str()),
            message,
        );
    }
    if state.is_final() && job.gang.is_some() {
        pass.announce(false, "JobTerminated", "The job has ended, so its gang is released.");
    }
    if let Some((reason, message)) = why.filter(|(reason, _)| !state.is_final() && !reason.is_routine())
        && pass.observed.status.reason != pass.plan.status.reason
        && !pass.plan.events.iter().any(|event| event.message == message)
    {
        pass.announce(true, reason.to_string(), message);
    }
}
