//! Leader election that follows client-go's protocol, so that Kubeflow's operator and this one can exclude each other.

use anyhow::{Context, anyhow};
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1 as api;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{Api, PostParams};
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout, timeout_at};

const DURATION_SECONDS: i32 = 15;
/// A leader stops five seconds before another may start.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_INTERVAL: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);

/// Which Lease to compete for, and under what name.
#[derive(Clone, Debug)]
pub struct Election {
    pub namespace: String,
    pub lease_name: String,
    /// A name that is unique to this process.
    pub identity: String,
}

pub struct Lease {
    api: Api<api::Lease>,
    election: Election,
    /// The Lease as last seen, and when it last changed by this process's clock. No other clock is trusted.
    seen: Option<(api::Lease, Instant)>,
    /// When the last successful renewal was sent.
    renewed: Instant,
}

impl Lease {
    /// The Lease gets its own client, so that a renewal never waits for a connection behind the controller's requests.
    pub fn new(mut config: kube::Config, election: &Election) -> anyhow::Result<Self> {
        config.default_retry = false;
        let api = Api::namespaced(config.try_into()?, &election.namespace);
        Ok(Self {
            api,
            election: election.clone(),
            seen: None,
            renewed: Instant::now(),
        })
    }

    pub async fn acquire(&mut self) {
        tracing::info!(
            lease = self.election.lease_name,
            identity = self.election.identity,
            "waiting to lead"
        );
        loop {
            match self.claim_in_time().await {
                Ok(true) => return tracing::info!("leading"),
                Ok(false) => {}
                Err(error) => tracing::warn!("cannot claim the Lease: {error:#}"),
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Keeps renewing the Lease, and returns the reason when it no longer can.
    pub async fn keep(&mut self) -> anyhow::Error {
        let mut pause = RENEW_INTERVAL;
        loop {
            let deadline = self.renewed + RENEW_DEADLINE;
            let renewal = async {
                sleep(pause).await;
                self.claim_in_time().await
            };
            pause = match timeout_at(deadline, renewal).await {
                Ok(Ok(true)) => RENEW_INTERVAL,
                Ok(Ok(false)) => return anyhow!("another controller holds the Lease"),
                Ok(Err(error)) => {
                    tracing::warn!("cannot renew the Lease: {error:#}");
                    POLL_INTERVAL / 2
                }
                Err(_) => {
                    return anyhow!(
                        "could not renew the Lease for {RENEW_DEADLINE:?}, so another controller may lead soon"
                    );
                }
            };
        }
    }

    pub async fn release(&self) -> anyhow::Result<()> {
        let name = &self.election.lease_name;
        let release = async {
            let mut lease = self.api.get(name).await?;
            if lease.spec.get_or_insert_default().holder_identity.take().as_ref() == Some(&self.election.identity) {
                self.api.replace(name, &PostParams::default(), &lease).await?;
            }
            Ok(())
        };
        timeout(REQUEST_TIMEOUT, release).await?
    }

    async fn claim_in_time(&mut self) -> anyhow::Result<bool> {
        timeout(REQUEST_TIMEOUT, self.claim())
            .await
            .context("the API server did not answer")?
    }

    /// Takes or renews the Lease, and returns whether this process holds it.
    pub(super) async fn claim(&mut self) -> anyhow::Result<bool> {
        let Election {
            lease_name: name,
            identity,
            ..
        } = &self.election;
        let sent = Instant::now();
        let held = self.api.get_opt(name).await?;
        if let Some(held) = held
            .as_ref()
            .filter(|held| self.seen.as_ref().is_none_or(|(seen, _)| seen.spec != held.spec))
        {
            self.seen = Some((held.clone(), Instant::now()));
        }
        // A deleted Lease is still respected, because its holder does not know of the deletion yet.
        if let Some((api::Lease { spec: Some(spec), .. }, since)) = &self.seen {
            let duration = Duration::from_secs(spec.lease_duration_seconds.unwrap_or(0).unsigned_abs().into());
            let is_theirs = spec
                .holder_identity
                .as_ref()
                .is_some_and(|holder| !holder.is_empty() && holder != identity);
            if is_theirs && since.elapsed() < duration {
                return Ok(false);
            }
        }
        let exists = held.is_some();
        let now = Some(MicroTime(Timestamp::now()));
        let mut lease = held.unwrap_or_default();
        lease.metadata.name = Some(name.clone());
        let spec = lease.spec.get_or_insert_default();
        if spec.holder_identity.replace(identity.clone()).as_ref() != Some(identity) {
            spec.acquire_time = now.clone();
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(DURATION_SECONDS);
        let params = PostParams::default();
        let written = if exists {
            self.api.replace(name, &params, &lease).await?
        } else {
            self.api.create(&params, &lease).await?
        };
        self.seen = Some((written, Instant::now()));
        self.renewed = sent;
        Ok(true)
    }
}
