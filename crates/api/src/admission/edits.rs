//! Says what an edit to a stored job will do, and refuses an edit that would unexpectedly lose running work.

use super::manifest;
use crate::status::{JobStatus, State};
use crate::{Diagnostic, Diagnostics, Job};
use serde::Deserialize;
use serde_json::Value;

/// The fields that still have an effect after a job has ended, and `suspend`, which queues write without a warning.
const CLEAN_UP_FIELDS: [&str; 8] = [
    "cleanPodPolicy",
    "cleanPodGraceSeconds",
    "cleanPodMaxGraceSeconds",
    "sidecarGraceSeconds",
    "ttlSecondsAfterFinished",
    "forceDeleteAfterSeconds",
    "lostNodeSeconds",
    "suspend",
];

/// `object` and `old_object` are the manifests that `job` and `old` were read from.
pub(crate) fn check(job: &Job, old: &Job, object: &Value, old_object: &Value) -> Vec<Diagnostic> {
    let mut diagnostics = Diagnostics::default();
    let status = JobStatus::deserialize(&old_object["status"]).unwrap_or_default();
    match status.state() {
        Some(state) if state.is_final() => {
            if without_clean_up(&object["spec"]) != without_clean_up(&old_object["spec"]) {
                diagnostics.warn(
                    "spec",
                    "the job has ended, so this edit has no effect; submit a new job",
                );
            }
        }
        None | Some(State::Suspended) => {}
        Some(_) if job.policy.is_suspended() || old.policy.is_suspended() => {}
        Some(_) => {
            let is_queued = job.kueue_native && manifest::is_queued(object);
            sizes(job, old, &status, is_queued, &mut diagnostics);
            templates(job, old, &mut diagnostics);
        }
    }
    diagnostics.into_vec()
}

fn without_clean_up(spec: &Value) -> Value {
    let mut spec = spec.clone();
    for map in ["", "/runPolicy"] {
        if let Some(Value::Object(fields)) = spec.pointer_mut(map) {
            fields.retain(|field, _| !CLEAN_UP_FIELDS.contains(&field.as_str()));
        }
    }
    spec
}

fn sizes(job: &Job, old: &Job, status: &JobStatus, is_queued: bool, diagnostics: &mut Diagnostics) {
    let is_whole = |job: &Job| job.restarts_as_whole(&status.ledger);
    let removed = old.roles.iter().filter(|role| job.role(&role.name).is_none());
    for role in job.roles.iter().chain(removed).filter(|role| role.profile.is_trainer) {
        let count = |job: &Job| job.role(&role.name).map_or(0, |role| role.count);
        if count(old) == count(job) {
            continue;
        }
        if job.framework.is_resizable(role) && !is_whole(job) && !is_queued {
            continue;
        }
        let path = job.path(role) + ".replicas";
        let change = format!("changes from {} to {}", count(old), count(job));
        if is_queued {
            let effect = "the job's pods stop, and it joins the back of its queue at the new size";
            diagnostics.warn(path, format!("{change}: {effect}"));
        } else if job.restarts_replicas_alone() {
            let effect = "under restartScope: Replica, pods that exist keep the old size in their environment";
            diagnostics.warn(path, format!("{change}: {effect}"));
        } else if is_whole(job) || is_whole(old) || status.state() == Some(State::Created) {
            diagnostics.warn(
                path,
                format!("{change}: the whole job restarts at its new size, which uses no retry"),
            );
        } else {
            let advice = "suspend the job, change it and resume it; or, if no replica uses the size, set runPolicy.restartScope to Replica";
            diagnostics.refuse(
                path,
                format!("{change}, but the running pods would keep the old size; {advice}"),
            );
        }
    }
}

fn templates(job: &Job, old: &Job, diagnostics: &mut Diagnostics) {
    for role in &job.roles {
        if old
            .role(&role.name)
            .is_some_and(|before| old.template(before) != job.template(role))
        {
            diagnostics.warn(
                job.path(role) + ".template",
                "pods that have not started are replaced; pods that have started keep the old template",
            );
        }
    }
}
