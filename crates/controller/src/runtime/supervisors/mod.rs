//! The port that supervisors call. Only the leader listens on it, so a supervisor tries until it has found the leader.

mod links;
mod session;

pub use links::Links;

use super::client::ApiClient;
use crate::cache::Key;
use crate::reconcile::Reconciler;
use crate::time::{Moment, REPORTING_SECONDS};
use anyhow::Context;
use jiff::Timestamp;
use parking_lot::Mutex;
use prometheus::IntGauge;
use session::Session;
use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use tfjob_serving::{Allowance, Connection, Limits, Peer, Port, Protocol};
use tfjob_supervisor::AUDIENCE;
use tfjob_supervisor::protocol::{self, FromSupervisor, MAX_SILENCE};
use tfjob_trust::{BoundPod, Certificates};
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::sync::{Semaphore, mpsc};

/// Half of the connections may have a TLS session, so this is room for 10,000 supervisors.
const LIMITS: Limits = Limits {
    connections: 20_480,
    idle: MAX_SILENCE,
    buffer_bytes: 8 << 10,
};
/// Nearly every message is a heartbeat of 100 bytes.
const READ_BUFFER_BYTES: usize = 512;
/// The limit for each client address. A TokenReview is a request to the API server, and any client can cause one.
const REVIEWS_A_SECOND: usize = 100;
const PARALLEL_REVIEWS: usize = 8;
/// What each pod may send. A pod has one connection, so a job's share is bounded by its size.
const BYTES_A_SECOND: usize = 32 << 10;

/// What the controller needs in order to take supervisors' calls.
pub struct SupervisorPort {
    /// This is called once the controller leads.
    pub listen: Box<dyn Fn() -> anyhow::Result<TcpListener> + Send + Sync>,
    pub certificates: Arc<Certificates>,
}

/// The cache and the queue of one namespace, or of all.
#[derive(Clone)]
pub struct Scope {
    pub reconciler: Arc<Reconciler<ApiClient>>,
    pub changed: mpsc::UnboundedSender<Key>,
}

pub struct Supervisors {
    pub links: Arc<Links>,
    client: kube::Client,
    scopes: Mutex<HashMap<Option<String>, Scope>>,
    reviews: Allowance<Peer>,
    review_turns: Semaphore,
    /// Each pod's allowance of bytes, keyed by the pod's UID.
    bytes: Allowance<String>,
    /// How far the API server's clock is ahead of the controller's.
    server_lead: AtomicI64,
    connected: IntGauge,
}

impl Supervisors {
    pub fn new(config: kube::Config, connected: IntGauge) -> anyhow::Result<Self> {
        Ok(Self {
            links: Arc::default(),
            client: config.try_into()?,
            scopes: Mutex::default(),
            reviews: Allowance::new(REVIEWS_A_SECOND),
            review_turns: Semaphore::new(PARALLEL_REVIEWS),
            bytes: Allowance::new(BYTES_A_SECOND),
            server_lead: AtomicI64::new(0),
            connected,
        })
    }

    pub async fn serve(self: Arc<Self>, port: &SupervisorPort) -> anyhow::Result<()> {
        let port = Port {
            name: "supervisors",
            listener: (port.listen)()?,
            certificate: Some(port.certificates.clone()),
            limits: LIMITS,
            routes: Server(self),
        };
        port.serve(std::future::pending())?.await
    }

    /// Lets in the supervisors of a namespace, or of all. Its cache must have been filled.
    pub fn add_scope(&self, namespace: Option<&str>, scope: Scope) {
        self.scopes.lock().insert(namespace.map(String::from), scope);
    }

    /// Disconnects every supervisor, so that each tells the next cache its state.
    pub fn forget_scopes(&self) {
        self.scopes.lock().clear();
        self.links.close_all();
    }

    async fn authenticate(&self, token: &str, peer: Peer) -> anyhow::Result<BoundPod> {
        self.reviews.wait_to_spend(peer, 1).await;
        let _turn = self.review_turns.acquire().await?;
        let review = tfjob_trust::review(&self.client, token, AUDIENCE).await;
        let pod = review.inspect_err(|error| tracing::warn!(%error, "cannot check the token of a supervisor"))?;
        let pod = pod.context("the token is not a supervisor's")?;
        // A smaller difference is only the time that the answer took.
        if let Some(lead) = pod.reviewed.map(|time| time.as_second() - Timestamp::now().as_second())
            && (lead - self.server_lead.load(Relaxed)).abs() > REPORTING_SECONDS
        {
            self.server_lead.store(lead, Relaxed);
        }
        Ok(pod)
    }

    /// The time by the API server's clock, in which the times of all other endings are given.
    fn server_time(&self) -> Moment {
        Timestamp::now().as_second() + self.server_lead.load(Relaxed)
    }

    fn scope_of(&self, namespace: &str) -> Option<Scope> {
        let scopes = self.scopes.lock();
        scopes.get(&Some(namespace.into())).or(scopes.get(&None)).cloned()
    }
}

struct Server(Arc<Supervisors>);

impl Protocol for Server {
    async fn talk(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin,
        connection: &Connection<'_>,
    ) -> anyhow::Result<()> {
        let (reader, writer) = tokio::io::split(stream);
        let mut reader = BufReader::with_capacity(READ_BUFFER_BYTES, reader);
        let hello = serde_json::from_slice(&protocol::read_line(&mut reader).await?)?;
        let FromSupervisor::Hello { token } = hello else {
            anyhow::bail!("there was no greeting")
        };
        // The request is boxed, or else each connection would keep room for it for as long as it is open.
        let pod = Box::pin(self.0.authenticate(&token, connection.peer())).await?;
        drop(token);
        let scope = self
            .0
            .scope_of(&pod.namespace)
            .context("the pod's namespace is not served")?;
        let (session, outgoing) = Session::open(&self.0, scope, pod.uid)?;
        connection.admit();
        session.run(reader, writer, outgoing, connection).await
    }
}
