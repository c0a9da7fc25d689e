//! The events that tell of a job's state. Each change is announced once.

use crate::plan::children::enqueue;
use crate::plan::{Action, Pass, Why};
use crate::resource::Resource;
use tfjob_api::status::State;

/// `message` is that of the state's condition.
pub fn of_state(pass: &mut Pass, state: State, why: Option<Why>, message: String) {
    let job = pass.job;
    let before = pass.observed.status.state();
    if before.is_none() {
        of_templates(pass);
        of_missing_features(pass);
    }
    if state == State::Running && matches!(before, None | Some(State::Created | State::Suspended)) {
        enqueue::announce_start(pass);
    }
    let is_news = match state {
        State::Created | State::Running => false,
        State::Restarting => pass.plan.replaces_pods,
        _ => before != Some(state),
    };
    if is_news {
        let is_warning = matches!(state, State::Restarting | State::Failed);
        pass.announce(is_warning, state_reason(pass, state), message);
    }
    if state.is_final() {
        if job.gang.is_some() {
            pass.announce(false, "JobTerminated", "The job has ended, so its gang is released.");
        }
    } else if let Some((reason, message)) = why
        && !reason.is_routine()
        && pass.observed.status.reason != pass.plan.status.reason
        && !pass.plan.events.iter().any(|event| event.message == message)
    {
        pass.announce(true, reason.to_string(), message);
    }
}

/// Pods that go as soon as their job has ended are mentioned in the event of that end, which saves a request.
pub fn of_cleanup(pass: &mut Pass) {
    let Some(state) = pass.plan.status.state() else { return };
    let reason = state_reason(pass, state);
    let plan = &mut pass.plan;
    let Some(event) = plan.events.iter_mut().find(|event| event.reason == reason) else {
        return;
    };
    let deletes_pod =
        |action: &&Action| matches!(action, Action::Delete { resource, .. } if *resource == Resource::POD);
    match plan.actions.iter().filter(deletes_pod).count() {
        0 => return,
        1 => event.message += " (cleanPodPolicy deletes 1 pod)",
        count => event.message += &format!(" (cleanPodPolicy deletes {count} pods)"),
    }
    plan.mentions_pod_deletions = true;
}

fn state_reason(pass: &Pass, state: State) -> String {
    format!("{}{}", pass.job.kind, state.as_str())
}

fn of_missing_features(pass: &mut Pass) {
    let job = pass.job;
    if job.policy.stall_timeout_seconds.is_some() && !job.reads_logs {
        pass.announce(
            true,
            "FeatureOff",
            "stallTimeoutSeconds has no effect, because this operator may not read logs.",
        );
    }
    if job.policy.report_progress == Some(true) && job.progress_server().is_none() {
        pass.announce(
            true,
            "FeatureOff",
            "reportProgress has no effect, because this operator takes no reports.",
        );
    }
}

fn of_templates(pass: &mut Pass) {
    let job = pass.job;
    let templates = || job.roles.iter().map(|role| &role.template_summary);
    if templates().any(|template| template.sets_restart_policy) {
        let message = "The replica's restartPolicy overrides the one in its template.";
        pass.announce(true, "SetPodTemplateRestartPolicy", message);
    }
    if templates()
        .filter_map(|template| template.scheduler.as_ref())
        .any(|own| own != job.scheduler.as_str())
    {
        let message = "A template names another scheduler than the job's, and keeps it.";
        pass.announce(true, "SetPodTemplateSchedulerName", message);
    }
}
