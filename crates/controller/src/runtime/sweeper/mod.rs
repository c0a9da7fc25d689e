//! Frees the volume claims of scripts that wrote nothing.
//!
//! A claim starts with no owner, so it outlives its job whatever becomes of the operator. Once the job has stopped, a
//! helper pod looks at the claim. An empty claim is given to the job, which takes it along when it is deleted. Any other
//! is annotated with what it holds, and is then left alone.

mod decide;
mod requests;

use super::client::ApiClient;
use crate::cache::Key;
use crate::object::decode;
use crate::reconcile::Reconciler;
use futures::stream::{FuturesUnordered, StreamExt};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::Api;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{Config, Event, watcher};
use std::collections::{HashMap, HashSet};
use std::{convert::Infallible, sync::Arc, time::Duration};
use tfjob_api::status::{JobStatus, State};
use tfjob_api::{labels, outputs::Claim};
use tokio::time::{Instant, MissedTickBehavior};

const TICK: Duration = Duration::from_secs(1);
const MAX_DELAY: Duration = Duration::from_secs(600);
const MAX_VISITS: usize = 8;

/// A claim that may still need something done.
struct Unsettled {
    claim: Claim,
    first_seen: Instant,
    next_visit: Instant,
    delay: Duration,
    /// Whether the cache held the claim's job at the last tick.
    had_job: bool,
}

pub async fn run(reconciler: Arc<Reconciler<ApiClient>>, scope: Option<&str>) -> Infallible {
    let client = &reconciler.cluster.kube;
    let api = match scope {
        Some(namespace) => Api::<PersistentVolumeClaim>::namespaced(client.clone(), namespace),
        None => Api::all(client.clone()),
    };
    let config = Config::default().labels(labels::OUTPUTS_OF).page_size(100);
    let mut events = watcher(api, config).default_backoff().boxed();
    let mut claims = HashMap::<String, Unsettled>::new();
    let mut visits = FuturesUnordered::new();
    // One visit at a time in each namespace, so that a namespace with many claims delays no other.
    let mut busy_namespaces = HashSet::new();
    let mut ticks = tokio::time::interval(TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            Some(event) = events.next() => match event {
                Ok(event) => record(&mut claims, event),
                Err(error) => tracing::warn!(%error, "cannot watch the volume claims of jobs' outputs"),
            },
            Some(namespace) = visits.next() => {
                busy_namespaces.remove(&namespace);
            }
            _ = ticks.tick(), if !claims.is_empty() => {}
        }
        claims.retain(|_, unsettled| {
            let namespace = unsettled.claim.namespace().to_owned();
            if visits.len() < MAX_VISITS && !busy_namespaces.contains(&namespace) && unsettled.take_turn(&reconciler) {
                busy_namespaces.insert(namespace.clone());
                let (claim, age) = (unsettled.claim.clone(), unsettled.first_seen.elapsed());
                let image = &reconciler.settings.own_image;
                visits.push(async move {
                    if let Err(error) = requests::visit(client, &claim, age, image).await {
                        tracing::warn!(
                            namespace,
                            claim = claim.name(),
                            "cannot check a job's outputs: {error:#}"
                        );
                    }
                    namespace
                });
                return !decide::is_settled(&unsettled.claim);
            }
            true
        });
    }
}

fn record(claims: &mut HashMap<String, Unsettled>, event: Event<PersistentVolumeClaim>) {
    match event {
        Event::Init => claims.clear(),
        Event::InitDone => {}
        Event::Delete(claim) => _ = claims.remove(&claim.metadata.uid.unwrap_or_default()),
        Event::Apply(mut claim) | Event::InitApply(mut claim) => {
            claim.metadata.managed_fields = None;
            let uid = claim.metadata.uid.clone().unwrap_or_default();
            let now = Instant::now();
            let earlier = claims.remove(&uid);
            let claim = Claim(claim);
            // A pull may settle a claim while its check runs, so it gets a last visit to delete that pod.
            if !decide::is_settled(&claim) || earlier.is_some() {
                let unsettled = Unsettled {
                    claim,
                    first_seen: earlier.map_or(now, |earlier| earlier.first_seen),
                    next_visit: now + TICK,
                    delay: TICK,
                    had_job: false,
                };
                claims.insert(uid, unsettled);
            }
        }
    }
}

impl Unsettled {
    /// Whether to visit the claim now. The cache only saves requests while a job runs: a visit reads everything afresh.
    fn take_turn(&mut self, reconciler: &Reconciler<ApiClient>) -> bool {
        let now = Instant::now();
        let mut cache = reconciler.cache.lock();
        let entry = cache.entry(&Key::new(
            self.claim.namespace(),
            self.claim.job_uid().unwrap_or_default(),
        ));
        let entry = entry.filter(|entry| entry.job.is_some());
        if std::mem::replace(&mut self.had_job, entry.is_some()) && entry.is_none() {
            (self.next_visit, self.delay) = (now, TICK);
        }
        if now < self.next_visit {
            return false;
        }
        let is_running = entry.is_some_and(|entry| {
            let has_ended = |status: JobStatus| status.state().is_some_and(State::is_final);
            entry.pods.values().any(|pod| pod.holds_resources())
                || !entry
                    .job
                    .as_ref()
                    .is_some_and(|job| decode(&job.status).is_ok_and(has_ended))
        });
        self.delay = if is_running {
            TICK
        } else {
            self.delay.mul_f32(1.5).min(MAX_DELAY)
        };
        self.next_visit = now + self.delay;
        !is_running
    }
}
