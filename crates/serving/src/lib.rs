//! Serves a port that any pod can reach, so that no client can harm the process or lock another client out.
//!
//! Each [`Port`] has its own thread, so a busy port delays neither the Lease nor the jobs. `connection_table` caps a
//! port's connections, and `connection` times each one out. A handler limits a client's work with an [`Allowance`].

mod allowance;
mod connection;
mod connection_table;
mod http;
#[cfg(test)]
mod tests;

pub use allowance::Allowance;
pub use connection::{Connection, Protocol};

use anyhow::Context;
use axum::Router;
use connection::Server;
use connection_table::ConnectionTable;
use rustls::crypto::CryptoProvider;
use rustls::server::ResolvesServerCert;
use std::net::{IpAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

/// How long requests in flight get to finish, once a port stops.
const DRAIN: Duration = Duration::from_secs(5);
/// The most TLS sessions of one port that have yet to be [admitted](Connection::admit).
const MAX_STRANGERS: usize = 1024;
/// The pause after a failure to accept a connection, such as a lack of file descriptors.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most connections that may be open. One more closes the least active connection of the address that has the
    /// most. Half of the connections may have a TLS session, and one address may have half of those sessions.
    pub connections: usize,
    /// The time from one answer until the headers of the next request are complete.
    pub idle: Duration,
    /// The size of a connection's buffer, which also limits a request's headers. It must be at least 8 KiB.
    pub buffer_bytes: usize,
}

/// The address that a request came from, as an extension of the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Peer(pub IpAddr);

pub struct Port<P = Router> {
    /// The name of the port's thread.
    pub name: &'static str,
    pub listener: TcpListener,
    /// None means plain HTTP.
    pub certificate: Option<Arc<dyn ResolvesServerCert>>,
    pub limits: Limits,
    /// HTTP routes, or another [`Protocol`].
    pub routes: P,
}

impl<P: Protocol> Port<P> {
    /// Starts to serve at once. The returned future ends once `stop` has ended and requests in flight have drained.
    pub fn serve<Stop>(self, stop: Stop) -> anyhow::Result<impl Future<Output = anyhow::Result<()>> + use<P, Stop>>
    where
        Stop: Future<Output = ()> + Send + 'static,
    {
        // Some container runtimes start a process with room for only 1,024 files, which clients could use up.
        if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
            tracing::warn!(%error, "cannot raise the limit on open files");
        }
        let name = self.name;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (ended, result) = tokio::sync::oneshot::channel();
        let run = move || _ = ended.send(runtime.block_on(self.accept_until(stop)));
        std::thread::Builder::new().name(name.into()).spawn(run)?;
        Ok(async move { result.await.with_context(|| format!("the {name} port has stopped"))? })
    }

    async fn accept_until(self, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
        self.listener.set_nonblocking(true)?;
        // By default, the kernel would hold megabytes for a client that never reads, and charge them to this pod.
        let socket = socket2::SockRef::from(&self.listener);
        socket.set_send_buffer_size(self.limits.buffer_bytes)?;
        socket.set_recv_buffer_size(2 * self.limits.buffer_bytes)?;
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        let table = ConnectionTable::new(self.limits.connections);
        let server = Arc::new(Server {
            tls: self.certificate.map(tls).transpose()?,
            sessions: ConnectionTable::new(self.limits.connections.div_ceil(2)),
            strangers: ConnectionTable::new(MAX_STRANGERS),
            limits: self.limits,
            routes: self.routes,
            stopping: CancellationToken::new(),
        });
        let mut connections = JoinSet::new();
        let mut stop = std::pin::pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => break,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept() => match accepted {
                    Ok((stream, address)) => {
                        let slot = table.slot(Peer(address.ip().to_canonical()));
                        connections.spawn(server.clone().serve(stream, slot));
                    }
                    Err(_) => sleep(ACCEPT_RETRY).await,
                },
            }
        }
        drop(listener);
        server.stopping.cancel();
        let _ = timeout(DRAIN, async { while connections.join_next().await.is_some() {} }).await;
        Ok(())
    }
}

fn tls(certificate: Arc<dyn ResolvesServerCert>) -> anyhow::Result<tokio_rustls::TlsAcceptor> {
    let builder = rustls::ServerConfig::builder_with_provider(cryptography()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(builder.with_no_client_auth().with_cert_resolver(certificate)).into())
}

#[allow(
    deprecated,
    reason = "kube's client uses ring too, and a second provider would add a large C library"
)]
pub fn cryptography() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
