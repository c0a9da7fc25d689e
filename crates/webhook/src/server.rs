//! The HTTPS server that the API server calls.

use crate::metrics::Metrics;
use crate::review::{self, Stage};
use crate::{default_queue, scale};
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing::post};
use rustls::server::ResolvesServerCert;
use std::{net::TcpListener, sync::Arc, time::Duration};
use tfjob_api::{Settings, size};
use tfjob_serving::{Limits, Port};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// The review of an update holds the job twice.
const MAX_BODY: usize = 2 * size::MAX_BYTES + (1 << 20);
/// The most bytes of large reviews that are held at once. Others wait unread, but a small review never waits.
const BODIES_IN_FLIGHT: usize = 2 * MAX_BODY;
const SMALL_BODY: usize = 64 << 10;
/// A client that stalls must not keep the room that it holds.
const READ_TIMEOUT: Duration = Duration::from_secs(10);
const LIMITS: Limits = Limits {
    connections: 512,
    // The API server closes idle connections after 90 s. Closing first would sometimes fail a request on its way.
    idle: Duration::from_secs(120),
    buffer_bytes: 32 << 10,
};
/// Requests keep coming after SIGTERM, until every API server and proxy has heard that this replica is stopping.
const LINGER: Duration = Duration::from_secs(5);

#[derive(Clone)]
enum Route {
    Mutate(kube::Client),
    Validate,
    Scale(kube::Client),
}

struct Shared {
    settings: Settings,
    metrics: Metrics,
    shutdown: CancellationToken,
    /// The bytes that remain for bodies larger than [`SMALL_BODY`].
    room: Semaphore,
}

pub async fn serve(
    listener: TcpListener,
    certificate: Arc<dyn ResolvesServerCert>,
    client: kube::Client,
    settings: Settings,
    metrics: Metrics,
    shutdown: CancellationToken,
) -> anyhow::Result<()> {
    let shared = Arc::new(Shared {
        settings,
        metrics,
        shutdown: shutdown.clone(),
        room: Semaphore::new(BODIES_IN_FLIGHT),
    });
    let route =
        |route| post(move |State(shared): State<Arc<Shared>>, body| async move { shared.admit(route, body).await });
    let routes = Router::new()
        .route("/mutate", route(Route::Mutate(client.clone())))
        .route("/validate", route(Route::Validate))
        .route("/scale", route(Route::Scale(client)));

    let port = Port {
        name: "admission",
        listener,
        certificate: Some(certificate),
        limits: LIMITS,
        routes: routes.with_state(shared),
    };
    let stop = async move {
        shutdown.cancelled().await;
        tokio::time::sleep(LINGER).await;
    };
    port.serve(stop)?.await
}

impl Shared {
    async fn answer(&self, route: Route, body: Body) -> Result<review::Answer, (StatusCode, String)> {
        let length = body
            .size_hint()
            .exact()
            .map_or(MAX_BODY, |length| MAX_BODY.min(length as usize));
        // Reviews are judged one at a time, so only their bodies add up.
        let _room = if length > SMALL_BODY {
            self.room.acquire_many(length as u32).await.ok()
        } else {
            None
        };
        let body = read(body, length).await?;
        let answer = match route {
            Route::Mutate(client) => {
                let mut answer = review::answer(Stage::Mutate, &body, &self.settings);
                if let Ok(answer) = &mut answer {
                    default_queue::add_default(answer, client).await;
                }
                answer
            }
            Route::Validate => review::answer(Stage::Validate, &body, &self.settings),
            Route::Scale(client) => scale::answer(&body, &client, &self.settings).await,
        };
        answer.map_err(|error| {
            (
                StatusCode::BAD_REQUEST,
                format!("the body is not an AdmissionReview: {error}"),
            )
        })
    }

    async fn admit(&self, route: Route, body: Body) -> Response {
        let webhook = if matches!(route, Route::Mutate(_)) {
            "mutate"
        } else {
            "validate"
        };
        let _timer = self.metrics.seconds.with_label_values(&[webhook]).start_timer();
        let answer = self.answer(route, body).await;
        let verdict = answer.as_ref().map_or("unreadable", review::Answer::verdict);
        self.metrics.verdicts.with_label_values(&[webhook, verdict]).inc();
        let mut response = answer.map(|answer| Json(answer.into_review())).into_response();
        if self.shutdown.is_cancelled() {
            // This moves the API server to another replica between two requests, and not in the middle of one.
            response
                .headers_mut()
                .insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}

async fn read(body: Body, limit: usize) -> Result<axum::body::Bytes, (StatusCode, String)> {
    let too_large = || {
        (
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is cut off, or over {} MiB", MAX_BODY >> 20),
        )
    };
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(READ_TIMEOUT, to_bytes(body, limit)).await {
        Ok(body) => body.map_err(|_| too_large()),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_bad_body_gets_a_client_error_and_an_endless_one_is_cut_off() {
        let metrics = Metrics::new(&prometheus::Registry::new()).unwrap();
        let shared = Shared {
            settings: Settings::default(),
            metrics,
            shutdown: CancellationToken::new(),
            room: Semaphore::new(BODIES_IN_FLIGHT),
        };
        let endless = futures::stream::repeat_with(|| Ok::<_, std::io::Error>(vec![b' '; 1 << 16]));
        for (body, status) in [
            (Body::from("{"), 400),
            (Body::from("[".repeat(1 << 20)), 400),
            (Body::from(vec![b' '; MAX_BODY + 1]), 413),
            (Body::from_stream(endless), 413),
        ] {
            assert_eq!(shared.admit(Route::Validate, body).await.status(), status);
        }
        assert_eq!(
            shared
                .metrics
                .verdicts
                .with_label_values(&["validate", "unreadable"])
                .get(),
            4
        );
    }
}
