//! Decides whether to admit a manifest. The webhook and the command line both use this module.

mod convert;
pub mod defaults;
mod edits;
mod manifest;
mod policy_annotation;
pub mod schema;
pub mod submitter;
mod validate;

pub use convert::{convert, convert_to_version};
pub use manifest::{DEFAULTS_VERSION, read, read_spec};

use crate::{Diagnostic, FlatRunPolicy, Job, Kind, Settings, Severity, Supervision, labels, size};
use manifest::is_queued;
use serde_json::Value;

const MAX_POD_SETS: usize = 18;
const SMALL_EDIT_BYTES: usize = 4 << 10;

/// Returns every error and warning for `object`. An update, which has an `old` object, is judged only on its changes.
pub fn judge(kind: Kind, object: &Value, old: Option<&Value>, settings: &Settings) -> Vec<Diagnostic> {
    let mut found = judge_spec(kind, object, old, settings);
    found.extend(judge_size(object, old));
    found.extend(policy_annotation::diagnostics(object, old));
    found
}

fn judge_size(object: &Value, old: Option<&Value>) -> Option<Diagnostic> {
    let size = size::stored_bytes(object);
    if size <= size::MAX_STORED_BYTES {
        return None;
    }
    let message = format!(
        "takes {} KiB; the limit is {} KiB, which leaves room in etcd for its status. Move scripts and data to a ConfigMap, a volume or the image",
        size.div_ceil(1024),
        size::MAX_STORED_BYTES >> 10,
    );
    // A stored job that is near the limit, or past it, must still accept the small edits that a queue makes.
    let is_small_edit = old.is_some_and(|old| size <= size::stored_bytes(old) + SMALL_EDIT_BYTES);
    Some(Diagnostic::new(
        if is_small_edit {
            Severity::Warning
        } else {
            Severity::Refused
        },
        "the job",
        message,
    ))
}

fn judge_spec(kind: Kind, object: &Value, old: Option<&Value>, settings: &Settings) -> Vec<Diagnostic> {
    if old.is_some_and(|old| old["spec"] == object["spec"] && is_queued(old) == is_queued(object)) {
        return Vec::new();
    }
    let mut found = diagnostics(kind, object, settings);
    if let Some(old) = old
        && !found.is_empty()
    {
        let known = diagnostics(kind, old, settings);
        found.retain(|diagnostic| !known.contains(diagnostic));
    }
    if let Some(old) = old
        && let (Ok(job), Ok(before)) = (read(kind, object, settings), read(kind, old, settings))
    {
        found.extend(edits::check(&job, &before, object, old));
    }
    found
}

/// Judges a request from `kubectl scale` or an autoscaler to give the stored job `old` this many workers.
pub fn judge_scale(kind: Kind, old: &Value, workers: i64, settings: &Settings) -> Vec<Diagnostic> {
    let mut scaled = old.clone();
    let roles = scaled
        .get_mut("spec")
        .and_then(|spec| spec.get_mut(kind.profile().replicas_field));
    if let Some(Value::Object(roles)) = roles
        && let Value::Object(role) = roles
            .entry(kind.profile().worker_role())
            .or_insert_with(|| serde_json::json!({}))
    {
        role.insert("replicas".into(), workers.into());
    }
    judge(kind, &scaled, Some(old), settings)
}

fn diagnostics(kind: Kind, object: &Value, settings: &Settings) -> Vec<Diagnostic> {
    let mut job = match read(kind, object, settings) {
        Ok(job) => job,
        Err(diagnostic) => return vec![diagnostic],
    };
    let mut found = std::mem::take(&mut job.diagnostics);
    if is_queued(object) && settings.kueue_native {
        if job.roles.len() > MAX_POD_SETS {
            found.push(Diagnostic::refused(
                job.roles_path(),
                format!("has {} roles; Kueue's limit is {MAX_POD_SETS}", job.roles.len()),
            ));
        }
        let limit = &object["metadata"]["labels"][labels::KUEUE_TIME_LIMIT];
        if limit
            .as_str()
            .is_some_and(|limit| !limit.parse::<i32>().is_ok_and(|seconds| seconds > 0))
        {
            let message = format!("is {}; write a number of seconds above 0", crate::text::shown(limit));
            found.push(Diagnostic::refused(
                format!("metadata.labels[{}]", labels::KUEUE_TIME_LIMIT),
                message,
            ));
        }
    } else if is_queued(object) {
        for role in job.roles.iter().take(crate::MAX_ROLES) {
            let advice = if role.profile.is_helper {
                "run it outside the job".to_owned()
            } else if role.name != role.key {
                format!("write {}", role.name)
            } else {
                continue;
            };
            let message = format!("Kueue does not see this key, so its pods would escape the queue's quota; {advice}");
            found.push(Diagnostic::refused(job.path(role), message));
        }
    }
    found.extend(warning_of_progress_bars(&job, object, settings));
    let is_alpha = object["apiVersion"] == "kubeflow.org/v1alpha2"
        || object["metadata"]["annotations"][labels::SUBMITTED_AS] == "v1alpha2";
    for field in FlatRunPolicy::FIELDS
        .into_iter()
        .filter(|field| !is_alpha && !object["spec"][field].is_null())
    {
        let message = format!("is deprecated here; move it to spec.runPolicy.{field}");
        found.push(Diagnostic::new(Severity::Warning, format!("spec.{field}"), message));
    }
    found
}

fn warning_of_progress_bars(job: &Job, object: &Value, settings: &Settings) -> Option<Diagnostic> {
    job.policy
        .stall_timeout_seconds
        .filter(|seconds| *seconds > 0 && !job.policy.is_managed_elsewhere())?;
    let is_off = job.policy.supervise != Some(true);
    let because = Supervision::why_unavailable(job, object, settings).or(is_off.then_some("`supervise` is not true"))?;
    let message = format!(
        "can count only whole log lines here, so a job that shows only a progress bar would be stopped as hung. The job has no supervisor, because {because}"
    );
    Some(Diagnostic::new(
        Severity::Warning,
        "spec.runPolicy.stallTimeoutSeconds",
        message,
    ))
}
