//! Judges `kubectl scale` and autoscalers. Their requests hold only a number, so the job must be read.

use crate::review::{self, Answer};
use kube::core::admission::{AdmissionRequest, AdmissionReview};
use kube::core::{DynamicObject, Resource};
use serde::de::Error;
use serde_json::{Value, value::RawValue};
use std::time::Duration;
use tfjob_api::{Diagnostic, Kind, Settings, Severity, admission};

/// This is well within the API server's timeout for the webhook.
const TIMEOUT: Duration = Duration::from_secs(3);

type Request = AdmissionRequest<DynamicObject>;

/// Answers the review of a Scale. It fails only if the body is not an AdmissionReview.
pub async fn answer(body: &[u8], client: &kube::Client, settings: &Settings) -> serde_json::Result<Answer> {
    let review: AdmissionReview<DynamicObject> = serde_json::from_slice(body)?;
    let request = review.request.ok_or_else(|| Error::missing_field("request"))?;
    let Some(kind) = Kind::all().find(|kind| kind.profile().plural == request.resource.resource) else {
        return Ok(Answer::new(request.uid, Vec::new()));
    };
    let kind = kind.in_version(&request.resource.version);
    // A Scale leaves out a count of 0.
    let workers = request
        .object
        .as_ref()
        .and_then(|scale| scale.data["spec"]["replicas"].as_i64())
        .unwrap_or(0);
    let diagnostics = match read_job(client, kind, &request).await {
        Ok(job) => admission::judge_scale(kind, &job, workers, settings),
        // Like the check of any update, this check fails open.
        Err(error) => vec![Diagnostic::new(
            Severity::Warning,
            "spec.replicas",
            format!("was not checked: {error}"),
        )],
    };
    Ok(Answer::new(request.uid, diagnostics))
}

async fn read_job(client: &kube::Client, kind: Kind, request: &Request) -> anyhow::Result<Value> {
    let jobs = DynamicObject::url_path(&kind.resource(), request.namespace.as_deref());
    let get = kube::core::Request::new(jobs).get(&request.name, &Default::default())?;
    let text = tokio::time::timeout(TIMEOUT, client.request_text(get)).await??;
    Ok(review::decode(&RawValue::from_string(text)?)?)
}
