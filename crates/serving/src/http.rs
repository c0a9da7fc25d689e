//! HTTP, which most ports speak.

use crate::connection::{ANSWER, Connection, Protocol};
use axum::Router;
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::io::{AsyncRead, AsyncWrite};

impl Protocol for Router {
    async fn talk(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin,
        connection: &Connection<'_>,
    ) -> anyhow::Result<()> {
        connection.admit();
        let routes = TowerToHyperService::new(self.clone());
        let service = service_fn(|mut request| {
            connection.allow(ANSWER);
            request.extensions_mut().insert(connection.peer());
            let answering = routes.call(request);
            async move {
                let mut answer = answering.await;
                // The address has used all its TLS sessions, so this connection closes to give its others a turn.
                if let (Ok(answer), 0) = (&mut answer, connection.slot.sessions.available_permits()) {
                    answer
                        .headers_mut()
                        .insert(CONNECTION, HeaderValue::from_static("close"));
                }
                connection.allow(connection.limits.idle);
                answer
            }
        });
        let serving = http1::Builder::new()
            .max_buf_size(connection.limits.buffer_bytes)
            .serve_connection(TokioIo::new(stream), service);
        let mut serving = std::pin::pin!(serving);
        if let Some(result) = connection.stopping.run_until_cancelled(serving.as_mut()).await {
            return Ok(result?);
        }
        serving.as_mut().graceful_shutdown();
        Ok(serving.await?)
    }
}
