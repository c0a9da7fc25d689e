//! Turns an AdmissionReview into its answer, with no I/O.

#[cfg(test)]
mod tests;

use k8s_openapi::ByteString;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use std::{collections::HashMap, sync::LazyLock, sync::OnceLock};
use tfjob_api::admission::defaults;
use tfjob_api::admission::schema::Schema;
use tfjob_api::{Diagnostic, Kind, Settings, Severity, admission, labels, size};

/// Each schema is built when its kind is first seen.
static SCHEMAS: LazyLock<HashMap<Kind, OnceLock<Schema>>> =
    LazyLock::new(|| Kind::all().map(|kind| (kind, OnceLock::new())).collect());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Mutate,
    Validate,
}

#[derive(Debug, Default)]
pub struct Answer {
    uid: String,
    pub diagnostics: Vec<Diagnostic>,
    pub patch: json_patch::Patch,
    /// This is set if the job may need the default queue, whose look-up takes a request to the API server.
    pub unqueued: Option<Unqueued>,
}

/// A new job that names no queue.
#[derive(Debug)]
pub struct Unqueued {
    pub namespace: String,
    pub has_labels: bool,
}

#[derive(Deserialize)]
struct Review<'a> {
    #[serde(borrow)]
    request: Request<'a>,
}

/// The jobs stay raw, so that one which cannot be decoded gets a verdict and not an HTTP error.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    uid: String,
    kind: Type,
    #[serde(default)]
    namespace: String,
    /// What the client sent, before the API server converted it to `kind`.
    request_kind: Option<Type>,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
    #[serde(borrow)]
    old_object: Option<&'a RawValue>,
    #[serde(default)]
    options: Value,
    user_info: Option<UserInfo>,
}

#[derive(Deserialize)]
struct UserInfo {
    username: Option<String>,
}

#[derive(Deserialize)]
struct Type {
    version: String,
    kind: String,
}

/// Answers a review. It fails only if the body is not an AdmissionReview.
pub fn answer(stage: Stage, body: &[u8], settings: &Settings) -> serde_json::Result<Answer> {
    let Review { request } = serde_json::from_slice(body)?;
    let mut answer = Answer {
        uid: request.uid,
        ..Answer::default()
    };
    let (Some(kind), Some(object)) = (Kind::of(&request.kind.version, &request.kind.kind), request.object) else {
        return Ok(answer);
    };
    // A stored job that cannot be decoded can still be labelled, suspended and released from its finalizers.
    let Ok(old) = request.old_object.map(decode).transpose() else {
        return Ok(answer);
    };
    match (stage, decode(object)) {
        (_, Err(diagnostic)) => answer.diagnostics.push(diagnostic),
        (Stage::Validate, Ok(object)) => {
            answer.diagnostics = admission::judge(kind, &object, old.as_ref(), settings);
            if old.is_none() && !settings.kueue_native {
                answer.diagnostics.extend(warn_if_not_queued(&object));
            }
            if let Some(schema) = SCHEMAS.get(&kind) {
                let schema = schema.get_or_init(|| Schema::of(kind));
                let is_strict = request.options["fieldValidation"] == "Strict";
                answer
                    .diagnostics
                    .extend(schema.unknown_pod_fields(object, old, is_strict));
            }
        }
        (Stage::Mutate, Ok(object)) => {
            let mut filled = object.clone();
            let version = request.request_kind.unwrap_or(request.kind).version;
            match &old {
                Some(old) => defaults::on_update(kind, &mut filled, old, settings),
                None => defaults::on_create(kind, &version, &mut filled, settings),
            }
            let requester = request.user_info.and_then(|user| user.username);
            admission::submitter::record(&mut filled, old.as_ref(), requester.as_deref());
            if let Some(old) = old.as_ref().filter(|_| settings.kueue_native) {
                keep_queue(&mut filled, old);
            }
            answer.patch = json_patch::diff(&object, &filled);
            let own = &object["metadata"]["labels"];
            if settings.kueue_native && old.is_none() && queue_of(&object).is_none() {
                answer.unqueued = Some(Unqueued {
                    namespace: request.namespace,
                    has_labels: own.is_object(),
                });
            }
        }
    }
    Ok(answer)
}

/// The queue that a job's label names. Like Kueue, this treats an empty label as no label.
fn queue_of(job: &Value) -> Option<&str> {
    job["metadata"]["labels"][labels::KUEUE_QUEUE]
        .as_str()
        .filter(|name| !name.is_empty())
}

/// Restores the queue label. `kubectl replace` drops it if the job got it from the namespace's default queue.
fn keep_queue(job: &mut Value, old: &Value) {
    if let (None, Some(queue)) = (queue_of(job), queue_of(old)) {
        json_patch::merge(job, &json!({"metadata": {"labels": {labels::KUEUE_QUEUE: queue}}}));
    }
}

/// Warns of a job that names a queue and is not suspended. Kueue's own webhook runs before validation, and suspends any
/// new job that Kueue manages.
fn warn_if_not_queued(job: &Value) -> Option<Diagnostic> {
    queue_of(job)?;
    let message = "names a queue, but Kueue has not suspended the job. If Kueue is installed, the job waits until your admin sets the chart's kueue.native. If not, it runs without a quota";
    (job["spec"]["runPolicy"]["suspend"] != true).then(|| {
        Diagnostic::new(
            Severity::Warning,
            format!("metadata.labels[{}]", labels::KUEUE_QUEUE),
            message,
        )
    })
}

pub fn decode(job: &RawValue) -> Result<Value, Diagnostic> {
    size::check(job.get()).map_err(|error| Diagnostic::refused("the job", error.to_string()))?;
    serde_json::from_str(job.get()).map_err(|error| Diagnostic::refused("the job", format!("cannot be read: {error}")))
}

impl Answer {
    pub fn new(uid: String, diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            uid,
            diagnostics,
            ..Self::default()
        }
    }

    pub fn verdict(&self) -> &'static str {
        match &self.diagnostics[..] {
            [] => "allowed",
            diagnostics if diagnostics.iter().any(Diagnostic::refuses) => "refused",
            _ => "warned",
        }
    }

    pub fn into_review(self) -> Value {
        let lines = |refuses| {
            self.diagnostics
                .iter()
                .filter(move |diagnostic| diagnostic.refuses() == refuses)
                .map(Diagnostic::to_string)
        };
        let (refusals, warnings): (Vec<_>, Vec<_>) = (lines(true).collect(), lines(false).collect());
        let mut response = json!({"uid": self.uid, "allowed": refusals.is_empty(), "warnings": warnings});
        if !refusals.is_empty() {
            let message = match &refusals[..] {
                [only] => only.clone(),
                _ => format!("{} faults:\n* {}", refusals.len(), refusals.join("\n* ")),
            };
            response["status"] = json!({"code": 422, "reason": "Invalid", "message": message});
        } else if !self.patch.is_empty() {
            response["patchType"] = "JSONPatch".into();
            response["patch"] = json!(ByteString(json!(self.patch).to_string().into()));
        }
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
    }
}
