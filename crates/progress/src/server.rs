//! The HTTPS server that pods call. Its clients hold up their training loop until it answers.

use crate::recorder::Recorder;
use crate::tokens::{Tokens, Verdict};
use crate::writer::Writer;
use crate::{JobRef, report};
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{Extension, Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing::post};
use futures::StreamExt;
use serde_json::json;
use std::{net::TcpListener, sync::Arc, time::Duration};
use tfjob_api::Kind;
use tfjob_api::status::TrainerStatus;
use tfjob_serving::{Allowance, Limits, Peer, Port};
use tfjob_trust::Certificates;
use tokio::time::{Instant, sleep_until, timeout};

const MAX_BODY: usize = 64 << 10;
/// What each job may send. A report counts as at least [`LEAST_COST`], so this allows 256 small reports a second.
const BYTES_A_SECOND: usize = 256 << 10;
const LEAST_COST: usize = 1 << 10;
const LIMITS: Limits = Limits {
    connections: 2048,
    idle: Duration::from_secs(30),
    // A token takes about 1.5 KB.
    buffer_bytes: 8 << 10,
};
const TIMEOUT: Duration = Duration::from_secs(2);

struct Shared {
    tokens: Tokens,
    /// Each job's allowance, keyed by the job's UID.
    allowance: Allowance<String>,
    writer: Arc<Writer>,
    recorder: Arc<Recorder>,
}

type Refusal = (StatusCode, String);

pub async fn serve(
    listener: TcpListener,
    certificates: Certificates,
    client: kube::Client,
    recorder: Arc<Recorder>,
) -> anyhow::Result<()> {
    let shared = Arc::new(Shared {
        tokens: Tokens::new(client.clone()),
        allowance: Allowance::new(BYTES_A_SECOND),
        writer: Writer::new(client),
        recorder,
    });
    let path = format!(
        "/apis/{}/{{version}}/namespaces/{{namespace}}/{{plural}}/{{name}}/status",
        Kind::GROUP
    );
    let port = Port {
        name: "progress",
        listener,
        certificate: Some(Arc::new(certificates)),
        limits: LIMITS,
        routes: Router::new().route(&path, post(answer)).with_state(shared),
    };
    port.serve(std::future::pending())?.await
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    Path(path): Path<[String; 4]>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let late = (
        StatusCode::GATEWAY_TIMEOUT,
        "the report or the check of its token took too long".into(),
    );
    match timeout(TIMEOUT, shared.receive(path, peer, &headers, body))
        .await
        .unwrap_or(Err(late))
    {
        Ok(report) => Json(json!({"trainerStatus": report})).into_response(),
        Err((code, message)) => {
            let status = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code.as_u16(), "message": message});
            (code, Json(status)).into_response()
        }
    }
}

impl Shared {
    async fn receive(
        &self,
        [version, namespace, plural, name]: [String; 4],
        peer: Peer,
        headers: &HeaderMap,
        body: Body,
    ) -> Result<TrainerStatus, Refusal> {
        let kind = Kind::all().find(|kind| kind.profile().plural == plural && kind.version() == version);
        let kind = kind.ok_or((StatusCode::NOT_FOUND, "there is no such kind of job".into()))?;
        let job_ref = JobRef { kind, namespace, name };
        let uid = match self.authorize(&job_ref, peer, headers).await? {
            Verdict::Job(uid) => uid,
            Verdict::Invalid => return Err(forbidden()),
            Verdict::Unchecked(renewal) => {
                return Err(slow_down(body, renewal, "too many new tokens have come from this address".into()).await);
            }
        };
        let length = body.size_hint().exact().map_or(MAX_BODY, |length| length as usize);
        if let Err(renewal) = self.allowance.spend(uid.clone(), length.clamp(LEAST_COST, MAX_BODY)) {
            let message = format!(
                "this job reports too much; the limit is {} KiB a second",
                BYTES_A_SECOND >> 10
            );
            return Err(slow_down(body, renewal, message).await);
        }
        let too_large = |_| {
            (
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("the report is over {} KiB", MAX_BODY >> 10),
            )
        };
        let body = to_bytes(body, MAX_BODY).await.map_err(too_large)?;
        let report = report::read(&body).map_err(|error| {
            (
                StatusCode::UNPROCESSABLE_ENTITY,
                format!("the body is not a report: {error}"),
            )
        })?;
        self.recorder.record(&job_ref, &uid, &report);
        self.writer.submit(job_ref, uid, report.clone());
        Ok(report)
    }

    async fn authorize(&self, job_ref: &JobRef, peer: Peer, headers: &HeaderMap) -> Result<Verdict, Refusal> {
        let token = headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let verdict = self.tokens.check(job_ref, peer, token.ok_or_else(forbidden)?).await;
        verdict.map_err(|error| {
            tracing::warn!(%error, "cannot check the token of a report");
            (
                StatusCode::INTERNAL_SERVER_ERROR,
                "the token cannot be checked; the operator's log says why".into(),
            )
        })
    }
}

fn forbidden() -> Refusal {
    (
        StatusCode::FORBIDDEN,
        "the token is not that of one of this job's pods".into(),
    )
}

/// Rejects a request with 429, but not before `until`. It reads and discards the body first, since the client may not
/// read the answer until it has sent the whole body.
async fn slow_down(body: Body, until: Instant, message: String) -> Refusal {
    let mut chunks = body.into_data_stream();
    let mut discarded = 0;
    while discarded <= MAX_BODY
        && let Some(Ok(chunk)) = chunks.next().await
    {
        discarded += chunk.len();
    }
    sleep_until(until).await;
    (StatusCode::TOO_MANY_REQUESTS, message)
}
