//! Connects the reconciler to a real cluster: watches, the work queue, events and leader election.

mod client;
mod events;
mod lease;
mod queue;
mod throttle;
mod watch;

pub use lease::Election;

use crate::cluster::Resource;
use crate::metrics::Metrics;
use crate::reconcile::Reconciler;
use anyhow::Context;
use client::ApiClient;
use futures::future::{join_all, try_join_all};
use std::sync::Arc;
use tfjob_api::{Kind, Settings};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use watch::Watch;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub kinds: Vec<Kind>,
    /// The one namespace to serve. None means all.
    pub namespace: Option<String>,
    pub settings: Settings,
    /// None means that this process acts at once, and must be the only one.
    pub election: Option<Election>,
    /// How many jobs are reconciled at once.
    pub concurrency: usize,
    /// A limit on requests: how many a second, and how many in a burst.
    pub rate_limit: Option<(f64, u32)>,
}

impl Default for Options {
    fn default() -> Self {
        let (kinds, settings) = (Kind::ALL.into(), Settings::default());
        Self { kinds, namespace: None, settings, election: None, concurrency: 64, rate_limit: None }
    }
}

pub struct Controller {
    config: kube::Config,
    options: Options,
    metrics: Metrics,
}

impl Controller {
    /// Registers the metrics, and checks that the jobs can be listed.
    pub async fn connect(
        config: kube::Config,
        options: Options,
        registry: &prometheus::Registry,
    ) -> anyhow::Result<Self> {
        let metrics = Metrics::new(registry)?;
        let client = ApiClient::new(config.clone(), &options, metrics.clone())?.0;
        let checks =
            options.kinds.iter().map(async |kind| client.await_jobs(*kind, options.namespace.as_deref()).await);
        try_join_all(checks).await?;
        Ok(Self { config, options, metrics })
    }

    /// Runs until `shutdown`. Losing the Lease is an error, and the process should then exit.
    pub async fn run(self, shutdown: CancellationToken) -> anyhow::Result<()> {
        let Some(election) = &self.options.election else { return self.lead(&shutdown).await };
        let mut lease = lease::Lease::new(self.config.clone(), election)?;
        if shutdown.run_until_cancelled(lease.acquire()).await.is_none() {
            return Ok(());
        }
        tokio::select! {
            // Checked first, so that a process that wakes from a long pause sends nothing more.
            biased;
            lost = lease.keep() => return Err(lost),
            result = self.lead(&shutdown) => result?,
        }
        lease.release().await.context("cannot release the Lease, so the next leader must wait for it to expire")
    }

    async fn lead(&self, shutdown: &CancellationToken) -> anyhow::Result<()> {
        let (options, metrics) = (&self.options, self.metrics.clone());
        let (cluster, events) = ApiClient::new(self.config.clone(), options, metrics.clone())?;
        let reconciler =
            Arc::new(Reconciler { cluster, cache: Default::default(), settings: options.settings.clone(), metrics });
        self.metrics.leader.set(1);

        let scalable = options.kinds.iter().any(|kind| kind.profile().scalable);
        let children = Resource::CHILDREN.into_iter().filter(|resource| scalable || *resource != Resource::Autoscaler);
        let (changed, changes) = mpsc::unbounded_channel();
        let watch = |resource| Watch::new(reconciler.clone(), resource, options, changed.clone());
        let mut watches: Vec<_> = children.chain(options.kinds.iter().copied().map(Resource::Job)).map(watch).collect();
        if shutdown.run_until_cancelled(join_all(watches.iter_mut().map(Watch::fill))).await.is_none() {
            return Ok(());
        }
        tracing::info!("caches are filled; reconciling");
        let mut background = tokio::task::JoinSet::new();
        watches.into_iter().for_each(|watch| drop(background.spawn(watch.follow())));
        background.spawn(events::deliver(reconciler.clone(), events));
        tokio::select! {
            () = queue::work(reconciler, changes, options.concurrency, shutdown) => Ok(()),
            ended = background.join_next() => anyhow::bail!("a watch ended: {ended:?}"),
        }
    }
}
