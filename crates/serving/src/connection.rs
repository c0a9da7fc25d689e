//! Serves one connection, which always has a deadline: for its first request, for an answer, or for the next request.

use crate::Limits;
use crate::connection_table::{ConnectionTable, Slot};
use axum::Router;
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

/// The time allowed from connecting until the headers of the first request are complete.
pub const FIRST_REQUEST: Duration = Duration::from_secs(10);
/// The time allowed from a request's headers until its answer. It is the longest timeout that a webhook can have.
pub const ANSWER: Duration = Duration::from_secs(30);

pub struct Server {
    pub tls: Option<TlsAcceptor>,
    /// The connections that have a TLS session. A busy one takes some 90 KiB, and one that waits takes almost nothing.
    pub sessions: ConnectionTable,
    pub limits: Limits,
    pub routes: Router,
    pub stopping: CancellationToken,
}

impl Server {
    pub async fn serve(self: Arc<Self>, stream: TcpStream, slot: Slot) {
        let (deadline, changes) = watch::channel(Instant::now() + FIRST_REQUEST);
        let talk = async {
            // Nothing is allocated for a client that stays silent.
            stream.readable().await?;
            stream.set_nodelay(true)?;
            Box::pin(self.talk(stream, &slot, &deadline)).await
        };
        tokio::select! {
            _ = talk => {}
            () = slot.lost.cancelled() => {}
            () = expiry(changes) => {}
        }
    }

    async fn talk(&self, stream: TcpStream, slot: &Slot, deadline: &watch::Sender<Instant>) -> anyhow::Result<()> {
        let Some(tls) = &self.tls else {
            return self.answer_requests(stream, slot, deadline).await;
        };
        let _share = slot.sessions.acquire().await?;
        let turn = slot.handshakes.acquire().await?;
        let session = self.sessions.slot(slot.peer);
        let talk = async {
            let mut stream = tls.accept(stream).await?;
            drop(turn);
            stream.get_mut().1.set_buffer_limit(Some(self.limits.buffer_bytes));
            self.answer_requests(stream, slot, deadline).await
        };
        session.lost.run_until_cancelled(talk).await.unwrap_or(Ok(()))
    }

    async fn answer_requests(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        slot: &Slot,
        deadline: &watch::Sender<Instant>,
    ) -> anyhow::Result<()> {
        let routes = TowerToHyperService::new(self.routes.clone());
        let service = service_fn(|mut request| {
            slot.note_activity();
            deadline.send_replace(Instant::now() + ANSWER);
            request.extensions_mut().insert(slot.peer);
            let answering = routes.call(request);
            async move {
                let mut answer = answering.await;
                // The address has used all its TLS sessions, so this connection closes to give its others a turn.
                if let (Ok(answer), 0) = (&mut answer, slot.sessions.available_permits()) {
                    answer
                        .headers_mut()
                        .insert(CONNECTION, HeaderValue::from_static("close"));
                }
                deadline.send_replace(Instant::now() + self.limits.idle);
                answer
            }
        });
        let connection = http1::Builder::new()
            .max_buf_size(self.limits.buffer_bytes)
            .serve_connection(TokioIo::new(stream), service);
        let mut connection = std::pin::pin!(connection);
        if let Some(result) = self.stopping.run_until_cancelled(connection.as_mut()).await {
            return Ok(result?);
        }
        connection.as_mut().graceful_shutdown();
        Ok(connection.await?)
    }
}

async fn expiry(mut deadline: watch::Receiver<Instant>) {
    loop {
        let current = *deadline.borrow_and_update();
        if !matches!(timeout_at(current, deadline.changed()).await, Ok(Ok(()))) {
            return;
        }
    }
}
