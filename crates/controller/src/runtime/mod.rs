//! Connects the reconciler to a real cluster: watches, the work queue, events and leader election.

mod client;
mod events;
mod health;
mod in_flight;
mod lease;
mod list;
mod log_end;
mod lookups;
mod requests;
mod shares;
mod supervisors;
mod sweeper;
#[cfg(test)]
mod tests;
mod throttle;
mod watch;
mod work;
mod work_queue;

pub use health::Health;
pub use lease::Election;
pub use supervisors::SupervisorPort;

use crate::children;
use crate::metrics::Metrics;
use crate::reconcile::Reconciler;
use crate::resource::Resource;
use anyhow::Context;
use client::ApiClient;
use futures::future::{join_all, select_all, select_ok, try_join_all};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use supervisors::Supervisors;
use tfjob_api::{Kind, Settings};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use watch::{VersionsWentBack, Watch};

#[derive(Clone, Debug)]
pub struct Options {
    pub kinds: Vec<Kind>,
    /// The namespaces to serve. Each has its own watches and queue, and so can fail by itself. Empty means all.
    pub namespaces: Vec<String>,
    pub settings: Settings,
    /// None means that this process acts at once, and must be the only one.
    pub election: Option<Election>,
    /// How many jobs are reconciled at once.
    pub concurrency: usize,
    /// A limit on requests: how many a second, and how many in a burst.
    pub rate_limit: Option<(f64, u32)>,
    /// Whether to watch nodes. Without that watch, a lost node is noticed only through its pods that were ready.
    pub watch_nodes: bool,
    /// Whether to free the volume claims of scripts that wrote nothing.
    pub frees_empty_outputs: bool,
}

impl Options {
    /// The scopes that each get their own watches. A scope is one namespace, or None for all namespaces.
    fn scopes(&self) -> BTreeSet<Option<&str>> {
        let named = BTreeSet::from_iter(self.namespaces.iter().map(|name| Some(name.as_str())));
        if named.is_empty() {
            BTreeSet::from([None])
        } else {
            named
        }
    }
}

pub struct Controller {
    config: kube::Config,
    options: Options,
    metrics: Metrics,
    health: Health,
    supervisors: Arc<Supervisors>,
    supervisor_port: Option<SupervisorPort>,
}

impl Controller {
    /// Registers the metrics, and checks that there is a kind of job that can be listed somewhere.
    pub async fn connect(
        config: kube::Config,
        options: Options,
        registry: &prometheus::Registry,
    ) -> anyhow::Result<Self> {
        let metrics = Metrics::new(registry)?;
        let client = ApiClient::new(config.clone(), options.rate_limit, metrics.clone())?.0;
        let scopes = options.scopes();
        let places = options
            .kinds
            .iter()
            .flat_map(|kind| scopes.iter().map(move |scope| (*kind, *scope)));
        let checks = Vec::from_iter(places.map(|(kind, scope)| Box::pin(client.await_jobs(kind, scope))));
        anyhow::ensure!(!checks.is_empty(), "no kind of job is enabled");
        select_ok(checks).await.map(drop)?;
        let health = Health::new(metrics.watch_contact.clone());
        let supervisors = Supervisors::new(config.clone(), metrics.supervisors.clone())?.into();
        Ok(Self {
            config,
            options,
            metrics,
            health,
            supervisors,
            supervisor_port: None,
        })
    }

    /// Has the controller take supervisors' calls while it leads.
    pub fn serve_supervisors(&mut self, port: SupervisorPort) {
        self.supervisor_port = Some(port);
    }

    pub fn health(&self) -> Health {
        self.health.clone()
    }

    /// Runs until `shutdown`. Losing the Lease is an error, and the process should then exit.
    pub async fn run(self, shutdown: CancellationToken) -> anyhow::Result<()> {
        let Some(election) = &self.options.election else {
            return self.lead(&shutdown).await;
        };
        let mut lease = lease::Lease::new(self.config.clone(), election)?;
        if shutdown.run_until_cancelled(lease.acquire()).await.is_none() {
            return Ok(());
        }
        tokio::select! {
            // This is checked first, so that a process that wakes from a long pause sends nothing more.
            biased;
            lost = lease.keep() => return Err(lost),
            result = self.lead(&shutdown) => result?,
        }
        lease
            .release()
            .await
            .context("cannot release the Lease, so the next leader must wait for it to expire")
    }

    async fn lead(&self, shutdown: &CancellationToken) -> anyhow::Result<()> {
        self.metrics.leader.set(1);
        let Some(port) = &self.supervisor_port else {
            return self.work(shutdown).await;
        };
        tokio::select! {
            result = self.work(shutdown) => result,
            result = self.supervisors.clone().serve(port) => result,
        }
    }

    async fn work(&self, shutdown: &CancellationToken) -> anyhow::Result<()> {
        while let Some(VersionsWentBack) = self.work_from_a_fresh_cache(shutdown).await? {
            tracing::warn!(
                "resource versions have gone backwards, as after a restore of etcd; listing everything again"
            );
            self.metrics.cache_resets.inc();
            self.supervisors.forget_scopes();
        }
        Ok(())
    }

    async fn work_from_a_fresh_cache(&self, shutdown: &CancellationToken) -> anyhow::Result<Option<VersionsWentBack>> {
        let options = &self.options;
        let (mut cluster, events) = ApiClient::new(self.config.clone(), options.rate_limit, self.metrics.clone())?;
        cluster.supervisors = self.supervisors.links.clone();
        let serving = options
            .scopes()
            .into_iter()
            .map(|scope| Box::pin(self.serve(scope, cluster.clone(), shutdown)));
        let all_served = async {
            let (first, _, others) = select_all(serving).await;
            if let Ok(None) = first {
                try_join_all(others).await?;
            }
            first
        };
        tokio::select! {
            result = all_served => result,
            () = cluster.deliver_events(events) => Ok(None),
        }
    }

    async fn serve(
        &self,
        scope: Option<&str>,
        cluster: ApiClient,
        shutdown: &CancellationToken,
    ) -> anyhow::Result<Option<VersionsWentBack>> {
        let options = &self.options;
        let reconciler = Arc::new(Reconciler::new(cluster, options.settings.clone(), self.metrics.clone()));
        let (changed, changes) = mpsc::unbounded_channel();
        let context = watch::Context {
            reconciler: reconciler.clone(),
            changed: changed.clone(),
            health: self.health(),
            is_one_of_several: options.scopes().len() > 1,
            is_working: Arc::default(),
        };
        let watch = |resource| Watch::new(context.clone(), resource, &options.kinds, scope);
        let mut watches = Vec::from_iter(watched(options).into_iter().map(watch));
        let first_lists = join_all(watches.iter_mut().map(Watch::first_list));
        let mut following = JoinSet::from_iter(watches.into_iter().map(Watch::run));
        let sweeping = sweeper::run(reconciler.clone(), scope);
        let working = async {
            if shutdown.run_until_cancelled(first_lists).await.is_some() {
                tracing::info!(namespace = scope, "caches are filled; reconciling");
                context.is_working.store(true, Ordering::Relaxed);
                self.supervisors.add_scope(
                    scope,
                    supervisors::Scope {
                        reconciler: reconciler.clone(),
                        changed: changed.clone(),
                    },
                );
                work::run(reconciler, changed, changes, options.concurrency, shutdown).await;
            }
        };
        tokio::select! {
            // A watch that has ended must not be mistaken for one whose first list is complete.
            biased;
            Some(ended) = following.join_next() => Ok(Some(ended.context("a watch has stopped")?)),
            () = working => Ok(None),
            never = sweeping, if options.frees_empty_outputs => match never {},
        }
    }
}

fn watched(options: &Options) -> Vec<Resource> {
    let used =
        children::types().filter(|type_| type_.is_watched() && options.kinds.iter().copied().any(type_.is_used_by));
    let mut resources = Vec::from_iter(used.map(|type_| type_.resource));
    resources.extend(options.kinds.iter().copied().map(Resource::job));
    resources.push(Resource::CLAIM);
    if options.watch_nodes {
        resources.push(Resource::NODE);
    }
    resources
}
