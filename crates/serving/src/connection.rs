//! Serves one connection, which always has a deadline: for its first request, for an answer, or for the next request.

use crate::connection_table::{ConnectionTable, Slot};
use crate::{Limits, Peer};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::{SemaphorePermit, watch};
use tokio::time::{Instant, timeout_at};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

/// The time allowed from connecting until the headers of the first request are complete.
pub const FIRST_REQUEST: Duration = Duration::from_secs(10);
/// The time allowed from a request's headers until its answer. It is the longest timeout that a webhook can have.
pub const ANSWER: Duration = Duration::from_secs(30);

/// What a port speaks, inside TLS if it has a certificate.
pub trait Protocol: Send + Sync + 'static {
    fn talk(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin,
        connection: &Connection<'_>,
    ) -> impl Future<Output = anyhow::Result<()>> + Send;
}

/// A connection that is closed when its deadline passes.
pub struct Connection<'a> {
    pub limits: Limits,
    pub(crate) slot: &'a Slot,
    pub(crate) stopping: &'a CancellationToken,
    deadline: &'a watch::Sender<Instant>,
    /// The limits on TLS sessions whose clients are still unknown.
    probation: Mutex<Option<(SemaphorePermit<'a>, Slot)>>,
}

impl Connection<'_> {
    pub fn peer(&self) -> Peer {
        self.slot.peer
    }

    /// Lifts the tight limits of a new TLS session. A port that allows many sessions first finds out who the client is.
    pub fn admit(&self) {
        self.probation.lock().take();
    }

    /// Records that the client is active, and sets the deadline this far ahead.
    pub fn allow(&self, time: Duration) {
        self.slot.note_activity();
        self.deadline.send_replace(Instant::now() + time);
    }
}

pub struct Server<P> {
    pub tls: Option<TlsAcceptor>,
    /// The connections that have a TLS session. A busy one takes some 90 KiB, and one that waits takes almost nothing.
    pub sessions: ConnectionTable,
    /// Those of them that have yet to be admitted.
    pub strangers: ConnectionTable,
    pub limits: Limits,
    pub routes: P,
    pub stopping: CancellationToken,
}

impl<P: Protocol> Server<P> {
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
        let connection = Connection {
            limits: self.limits,
            slot,
            stopping: &self.stopping,
            deadline,
            probation: Mutex::default(),
        };
        let Some(tls) = &self.tls else {
            return self.routes.talk(stream, &connection).await;
        };
        let _share = slot.sessions.acquire().await?;
        let turn = slot.handshakes.acquire().await?;
        let (session, stranger) = (self.sessions.slot(slot.peer), self.strangers.slot(slot.peer));
        let turned_away = stranger.lost.clone();
        *connection.probation.lock() = Some((turn, stranger));
        let talk = async {
            let mut stream = tls.accept(stream).await?;
            stream.get_mut().1.set_buffer_limit(Some(self.limits.buffer_bytes));
            self.routes.talk(stream, &connection).await
        };
        tokio::select! {
            result = talk => result,
            () = session.lost.cancelled() => Ok(()),
            () = turned_away.cancelled() => Ok(()),
        }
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
