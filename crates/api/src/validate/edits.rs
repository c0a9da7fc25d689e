//! Warnings that say what an edit to a stored job will do.

use crate::status::{JobStatus, State};
use crate::{Fault, Faults, Job};
use serde::Deserialize;
use serde_json::Value;

/// What still has an effect once a job has ended. Queues also write `suspend`, and need no warning.
const CLEAN_UP_FIELDS: [&str; 7] = [
    "cleanPodPolicy",
    "cleanPodGraceSeconds",
    "sidecarGraceSeconds",
    "ttlSecondsAfterFinished",
    "forceDeleteAfterSeconds",
    "lostNodeSeconds",
    "suspend",
];

/// `object` and `old_object` are the manifests that `job` and `old` were read from.
pub(crate) fn check(job: &Job, old: &Job, object: &Value, old_object: &Value) -> Vec<Fault> {
    let mut faults = Faults::default();
    let status = JobStatus::deserialize(&old_object["status"]).unwrap_or_default();
    match status.state() {
        Some(state) if state.is_final() => {
            if without_clean_up(&object["spec"]) != without_clean_up(&old_object["spec"]) {
                faults.warn("spec", "the job has ended, so this edit runs nothing; submit a new job");
            }
        }
        None | Some(State::Suspended) => {}
        Some(_) if job.policy.is_suspended() || old.policy.is_suspended() => {}
        Some(_) => {
            sizes(job, old, &mut faults);
            templates(job, old, &mut faults);
        }
    }
    faults.into_vec()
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

fn sizes(job: &Job, old: &Job, faults: &mut Faults) {
    let removed = old.sets.iter().filter(|set| job.set_named(&set.name).is_none());
    for set in job.sets.iter().chain(removed).filter(|set| set.profile.is_trainer) {
        let count = |job: &Job| job.set_named(&set.name).map_or(0, |set| set.count);
        if count(old) == count(job) {
            continue;
        }
        let effect = if job.policy.restarts_whole_job() {
            "the whole job restarts at its new size, which costs no retry"
        } else if !job.framework.is_resizable(set) {
            "pods that exist keep the old size in their environment, so the replicas will disagree; \
             suspend and resume the job to restart them all"
        } else {
            continue;
        };
        faults.warn(
            job.path(set) + ".replicas",
            format!("changes from {} to {}: {effect}", count(old), count(job)),
        );
    }
}

fn templates(job: &Job, old: &Job, faults: &mut Faults) {
    for set in &job.sets {
        if old
            .set_named(&set.name)
            .is_some_and(|before| before.template != set.template)
        {
            faults.warn(
                job.path(set) + ".template",
                "pods that have not started are replaced; the others run on as they are",
            );
        }
    }
}
