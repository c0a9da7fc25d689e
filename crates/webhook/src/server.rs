//! The HTTPS server that the API server calls.

use crate::metrics::Metrics;
use crate::review::{self, Stage};
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing::post};
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use rustls::server::ResolvesServerCert;
use std::{net::TcpListener, sync::Arc, time::Duration};
use tfjob_api::{Settings, size};
use tokio_util::sync::CancellationToken;

/// The review of an update holds the job twice.
const MAX_BODY: usize = 2 * size::MAX_BYTES + (1 << 20);
/// Requests keep coming after SIGTERM, until every API server and proxy has heard that this replica is going.
const LINGER: Duration = Duration::from_secs(5);
const DRAIN: Duration = Duration::from_secs(5);

struct Shared {
    settings: Settings,
    metrics: Metrics,
    shutdown: CancellationToken,
}

pub async fn serve(
    listener: TcpListener,
    certificate: Arc<dyn ResolvesServerCert>,
    settings: Settings,
    metrics: Metrics,
    shutdown: CancellationToken,
) -> anyhow::Result<()> {
    let shared = Arc::new(Shared { settings, metrics, shutdown: shutdown.clone() });
    let route =
        |stage| post(move |State(shared): State<Arc<Shared>>, body| async move { shared.admit(stage, body).await });
    let routes = Router::new().route("/mutate", route(Stage::Mutate)).route("/validate", route(Stage::Validate));

    let tls =
        rustls::ServerConfig::builder_with_provider(crate::cryptography()).with_safe_default_protocol_versions()?;
    let tls = tls.with_no_client_auth().with_cert_resolver(certificate);
    let acceptor = RustlsAcceptor::new(RustlsConfig::from_config(tls.into())).acceptor(NoDelayAcceptor);
    let handle = axum_server::Handle::new();
    listener.set_nonblocking(true)?;
    let server = axum_server::from_tcp(listener)?.acceptor(acceptor).handle(handle.clone());
    tokio::spawn(async move {
        shutdown.cancelled().await;
        tokio::time::sleep(LINGER).await;
        handle.graceful_shutdown(Some(DRAIN));
    });
    Ok(server.serve(routes.with_state(shared).into_make_service()).await?)
}

impl Shared {
    async fn admit(&self, stage: Stage, body: Body) -> Response {
        let webhook = if stage == Stage::Mutate { "mutate" } else { "validate" };
        let _timer = self.metrics.seconds.with_label_values(&[webhook]).start_timer();
        let answer = read(body).await.and_then(|body| {
            review::answer(stage, &body, &self.settings)
                .map_err(|error| (StatusCode::BAD_REQUEST, format!("the body is not an AdmissionReview: {error}")))
        });
        let verdict = answer.as_ref().map_or("unreadable", review::Answer::verdict);
        self.metrics.verdicts.with_label_values(&[webhook, verdict]).inc();
        let mut response = answer.map(|answer| Json(answer.into_review())).into_response();
        if self.shutdown.is_cancelled() {
            // Moves the API server to another replica between two requests, and not in the middle of one.
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}

async fn read(body: Body) -> Result<axum::body::Bytes, (StatusCode, String)> {
    let too_large = || (StatusCode::PAYLOAD_TOO_LARGE, format!("the body is cut off, or over {} MiB", MAX_BODY >> 20));
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    to_bytes(body, MAX_BODY).await.map_err(|_| too_large())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_bad_body_gets_a_client_error_and_an_endless_one_is_cut_off() {
        let metrics = Metrics::new(&prometheus::Registry::new()).unwrap();
        let shared = Shared { settings: Settings::default(), metrics, shutdown: CancellationToken::new() };
        let endless = futures::stream::repeat_with(|| Ok::<_, std::io::Error>(vec![b' '; 1 << 16]));
        for (body, status) in [
            (Body::from("{"), 400),
            (Body::from("[".repeat(1 << 20)), 400),
            (Body::from(vec![b' '; MAX_BODY + 1]), 413),
            (Body::from_stream(endless), 413),
        ] {
            assert_eq!(shared.admit(Stage::Validate, body).await.status(), status);
        }
        assert_eq!(shared.metrics.verdicts.with_label_values(&["validate", "unreadable"]).get(), 4);
    }
}
