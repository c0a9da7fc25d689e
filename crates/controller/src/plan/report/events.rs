//! The events that tell of a job's state. Each change is announced once.

use super::conditions;
use crate::event::Event;
use crate::plan::kueue_state::{self, KueueState};
use crate::plan::pass::{Pass, Why};
use tfjob_api::status::State;
use tfjob_api::{Outline, Supervision};

/// `message` is the message of the state's condition. `events` already holds the earlier phases' events.
pub fn add_for_state(pass: &Pass, state: State, why: Option<Why>, message: String, events: &mut Vec<Event>) {
    let job = pass.job;
    let before = pass.observed.status.state();
    if conditions::is_resumed(pass, state) {
        events.push(Event::normal(format!("{}Resumed", job.kind), conditions::resumed(pass)));
    }
    if before.is_none() {
        events.extend(warnings_about_spec(job));
        events.extend(about_supervision(pass));
    }
    if state == State::Running && matches!(before, None | Some(State::Created | State::Suspended)) {
        events.extend(not_queued_here(pass));
    }
    let is_news = match state {
        State::Created | State::Running => false,
        State::Restarting => pass.record.replaces_pods,
        _ => before != Some(state),
    };
    if is_news {
        let mut event = Event::normal(state_reason(job, state), message);
        event.is_warning = matches!(state, State::Restarting | State::Failed);
        events.push(event);
    }
    if state.is_final() {
        events.extend(
            job.gang
                .map(|_| Event::normal("JobTerminated", "The job has ended, so its gang is released.")),
        );
    } else if let Some((reason, message)) = why
        && !reason.is_routine()
        && pass.observed.status.reason.as_ref() != Some(&reason)
        && events.iter().all(|event| event.message != message)
    {
        events.push(Event::warning(reason, message));
    }
}

/// Pods that are deleted as soon as their job ends are mentioned in the event of that end, which saves a request.
/// Returns whether any were mentioned.
pub fn mention_pod_deletions(pass: &Pass, outcome: State, deleted_pods: usize, events: &mut [Event]) -> bool {
    let reason = state_reason(pass.job, outcome);
    let Some(event) = events.iter_mut().find(|event| event.reason == reason) else {
        return false;
    };
    match deleted_pods {
        0 => return false,
        1 => event.message += " (cleanPodPolicy deletes 1 pod)",
        count => event.message += &format!(" (cleanPodPolicy deletes {count} pods)"),
    }
    true
}

fn state_reason(job: &Outline, state: State) -> String {
    format!("{}{}", job.kind, state.as_str())
}

fn warnings_about_spec(job: &Outline) -> Vec<Event> {
    let mut events = Vec::new();
    let mut warn = |reason, message| events.push(Event::warning(reason, message));
    let templates = || job.roles.iter().map(|role| &role.template_summary);
    if templates().any(|template| template.sets_restart_policy) {
        warn(
            "SetPodTemplateRestartPolicy",
            "The replica's restartPolicy overrides the one in its template.",
        );
    }
    if templates()
        .filter_map(|template| template.scheduler.as_ref())
        .any(|own| own != job.scheduler.as_str())
    {
        warn(
            "SetPodTemplateSchedulerName",
            "A template names another scheduler than the job's, and keeps it.",
        );
    }
    if job.policy.stall_timeout_seconds.is_some() && !job.reads_logs {
        warn(
            "FeatureOff",
            "stallTimeoutSeconds has no effect, because this operator may not read logs.",
        );
    }
    if job.policy.report_progress == Some(true) && job.progress_server().is_none() {
        warn(
            "FeatureOff",
            "reportProgress has no effect, because this operator takes no reports.",
        );
    }
    events
}

/// Says so if a job that asks for supervisors cannot restart in place.
fn about_supervision(pass: &Pass) -> Option<Event> {
    if let Supervision::Impossible(because) = pass.job.supervision {
        return Some(Event::normal(
            "NotSupervised",
            format!("The job runs without supervisors, because {because}."),
        ));
    }
    let because = pass.job.why_not_in_place(pass.ledger())?;
    Some(Event::normal(
        "NotInPlace",
        format!("The job will not restart in place, because {because}."),
    ))
}

/// Says so if a job begins to run, and this operator is not the one that holds it to its quota.
fn not_queued_here(pass: &Pass) -> Option<Event> {
    match (pass.kueue, kueue_state::queue_name(pass.job, pass.observed)) {
        (KueueState::ExternalWorkload { workload, .. }, _) if pass.job.kueue_native => {
            let name = &workload.name;
            let message = format!(
                "This operator did not create Workload {name}, so queueing is left to the controller that created it."
            );
            Some(Event::normal("ForeignWorkload", message))
        }
        // The integration of an older Kueue would have suspended the job and resumed it, which raises the generation.
        (KueueState::Unqueued, Some(queue)) if pass.observed.meta.generation == 1 => {
            let message =
                format!("The job names the queue {queue}, but is running without having been admitted by it.");
            Some(Event::warning("NotQueued", message))
        }
        _ => None,
    }
}
