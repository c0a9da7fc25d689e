//! The HTTPS server that pods call. Its clients hold up their training loop until it answers.

use crate::authority::Certificates;
use crate::tokens::Tokens;
use crate::writer::Writer;
use crate::{Address, report};
use axum::body::{Body, to_bytes};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing::post};
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use serde_json::json;
use std::{net::TcpListener, sync::Arc, time::Duration};
use tfjob_api::Kind;
use tfjob_api::status::TrainerStatus;
use tokio::time::timeout;

const MAX_BODY: usize = 64 << 10;
/// For a request's headers, of which a token takes about 1.5 KB.
const CONNECTION_BUFFER: usize = 16 << 10;
const TIMEOUT: Duration = Duration::from_secs(2);

struct Shared {
    tokens: Tokens,
    writer: Arc<Writer>,
}

type Refusal = (StatusCode, String);

pub async fn serve(listener: TcpListener, certificates: Certificates, client: kube::Client) -> anyhow::Result<()> {
    let shared = Arc::new(Shared {
        tokens: Tokens::new(client.clone()),
        writer: Writer::new(client),
    });
    let path = format!(
        "/apis/{}/{{version}}/namespaces/{{namespace}}/{{plural}}/{{name}}/status",
        Kind::GROUP
    );
    let routes = Router::new().route(&path, post(answer)).with_state(shared);

    let tls =
        rustls::ServerConfig::builder_with_provider(crate::cryptography()).with_safe_default_protocol_versions()?;
    let tls = tls.with_no_client_auth().with_cert_resolver(Arc::new(certificates));
    listener.set_nonblocking(true)?;
    let mut server = axum_server::from_tcp(listener)?
        .acceptor(RustlsAcceptor::new(RustlsConfig::from_config(tls.into())).acceptor(NoDelayAcceptor));
    server.http_builder().http1().max_buf_size(CONNECTION_BUFFER);
    Ok(server.serve(routes.into_make_service()).await?)
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    Path(path): Path<[String; 4]>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let late = (
        StatusCode::GATEWAY_TIMEOUT,
        "the report or the check of its token took too long".into(),
    );
    match timeout(TIMEOUT, shared.receive(path, &headers, body))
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
        headers: &HeaderMap,
        body: Body,
    ) -> Result<TrainerStatus, Refusal> {
        let kind = Kind::every().find(|kind| kind.profile().plural == plural && kind.version() == version);
        let kind = kind.ok_or((StatusCode::NOT_FOUND, "there is no such kind of job".into()))?;
        let address = Address { kind, namespace, name };
        let uid = self.authorize(&address, headers).await?;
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
        self.writer.submit(address, uid, report.clone());
        Ok(report)
    }

    async fn authorize(&self, address: &Address, headers: &HeaderMap) -> Result<String, Refusal> {
        let forbidden = || {
            (
                StatusCode::FORBIDDEN,
                "the token is not that of one of this job's pods".into(),
            )
        };
        let token = headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        match self.tokens.job_uid(address, token.ok_or_else(forbidden)?).await {
            Ok(uid) => uid.ok_or_else(forbidden),
            Err(error) => {
                tracing::warn!(%error, "cannot check the token of a report");
                Err((
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "the token cannot be checked; the operator's log says why".into(),
                ))
            }
        }
    }
}
