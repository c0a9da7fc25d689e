//! What an edit to a stored job will do. One that would lose running work unasked is refused.

use crate::status::{JobStatus, State};
use crate::{Fault, Faults, Job, admission};
use serde::Deserialize;
use serde_json::Value;

/// What still has an effect once a job has ended. Queues also write `suspend`, and need no warning.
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
            let is_queued = job.kueue_native && admission::is_queued(object);
            sizes(job, old, &status, is_queued, &mut faults);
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

fn sizes(job: &Job, old: &Job, status: &JobStatus, is_queued: bool, faults: &mut Faults) {
    let is_whole = |job: &Job| job.restarts_as_whole(&status.ledger);
    let removed = old.sets.iter().filter(|set| job.set_named(&set.name).is_none());
    for set in job.sets.iter().chain(removed).filter(|set| set.profile.is_trainer) {
        let count = |job: &Job| job.set_named(&set.name).map_or(0, |set| set.count);
        if count(old) == count(job) {
            continue;
        }
        if job.framework.is_resizable(set) && !is_whole(job) && !is_queued {
            continue;
        }
        let path = job.path(set) + ".replicas";
        let change = format!("changes from {} to {}", count(old), count(job));
        if is_queued {
            let effect = "the job's pods stop, and it joins the back of its queue at the new size";
            faults.warn(path, format!("{change}: {effect}"));
        } else if job.keeps_replicas_apart() {
            let effect = "under restartScope: Replica, pods that exist keep the old size in their environment";
            faults.warn(path, format!("{change}: {effect}"));
        } else if is_whole(job) || is_whole(old) || status.state() == Some(State::Created) {
            faults.warn(
                path,
                format!("{change}: the whole job restarts at its new size, which costs no retry"),
            );
        } else {
            let advice = "suspend the job, change it and resume it; or, if no replica uses the size, set runPolicy.restartScope to Replica";
            faults.refuse(
                path,
                format!("{change}, but the pods that run would keep the old size; {advice}"),
            );
        }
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
