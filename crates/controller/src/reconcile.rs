//! Runs one pass over one job: it observes, plans, writes the status and applies the plan.

use crate::apply::Executor;
use crate::batch::CreateBatch;
use crate::cache::{Cache, Key};
use crate::cluster::{Cluster, Request};
use crate::error::ApiError;
use crate::event::Event;
use crate::gang::kueue::WORKLOAD;
use crate::metrics::Metrics;
use crate::object::decode;
use crate::observe::{Observed, PendingBatch, Pod};
use crate::plan::{Plan, Urgency, plan};
use crate::resource::Resource;
use crate::time::{Moment, stamp};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::value::to_raw_value;
use std::sync::Arc;
use tfjob_api::status::{JobStatus, State};
use tfjob_api::{Outline, Settings, size};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub struct Reconciler<C> {
    pub cluster: C,
    pub cache: Mutex<Cache>,
    pub settings: Arc<Settings>,
    pub metrics: Metrics,
}

/// What the work queue must know after a pass.
#[derive(Default)]
pub struct Next {
    /// When to plan again, even if no watch reports anything.
    pub at: Option<Timestamp>,
    /// How many pods the pass read, if it found nothing to do.
    pub idle_pods: usize,
    /// The caller must run this batch, call [`Reconciler::end_batch`], and then plan the job again.
    pub batch: Option<CreateBatch>,
    pub has_failed: bool,
}

impl<C: Cluster> Reconciler<C> {
    pub fn new(cluster: C, settings: Settings, metrics: Metrics) -> Self {
        let settings = Arc::new(settings);
        Self {
            cluster,
            cache: Mutex::new(Cache::new(settings.clone())),
            settings,
            metrics,
        }
    }

    pub async fn reconcile(&self, key: &Key, now: Timestamp) -> Next {
        let Some((job, observed)) = self.observe(key, now.as_second()) else {
            return Next::default();
        };
        // The span has the highest level, so that log lines name the job at any log level.
        let span = tracing::error_span!("reconcile", kind = %job.kind, job = format!("{}/{}", job.namespace, job.name));
        self.pass(key, &job, &observed, now).instrument(span).await
    }

    pub async fn run_batch(&self, batch: &CreateBatch, now: Timestamp) -> Result<(), ApiError> {
        batch
            .run(&self.cluster, &self.cache, &self.settings, now.as_second())
            .await
    }

    pub fn end_batch(&self, key: &Key) {
        if let Some(entry) = self.cache.lock().entry(key) {
            entry.pending_batch = None;
            entry.batch_guard = None;
        }
    }

    pub fn observe(&self, key: &Key, now: Moment) -> Option<(Arc<Outline>, Observed)> {
        let mut cache = self.cache.lock();
        let lost_nodes = cache.lost_nodes();
        let are_workloads_listed = cache.has_listed(WORKLOAD);
        let claimed_accelerators = cache.claimed_accelerators(key);
        let has_create_errors = !cache.entry(key)?.create_errors.is_empty();
        let rivals = if has_create_errors {
            cache.rivals_of(key)
        } else {
            Vec::new()
        };
        let entry = cache.entry(key)?;
        for pod in entry.pods.values_mut() {
            Pod::update_first_seen(pod, lost_nodes.as_deref(), now);
        }
        let stored = entry.job.as_ref()?;
        let meta = stored.meta.clone();
        let Ok(status) = decode::<JobStatus>(&stored.status) else {
            tracing::error!(
                namespace = meta.namespace,
                name = meta.name,
                "this job's status cannot be read, so it is left alone"
            );
            return None;
        };
        let attempt = status.ledger.attempt();
        let observed = Observed {
            meta,
            status,
            pods: entry.pods.values().map(|pod| Pod::in_attempt(pod, attempt)).collect(),
            child_objects: entry.child_objects.values().cloned().collect(),
            unconfirmed: entry.unconfirmed.clone(),
            unlabelled: entry.unlabelled.clone(),
            pending_batch: entry.pending_batch,
            create_errors: entry.create_errors.clone(),
            rivals,
            sandbox_warning: entry.sandbox_warning.as_deref().cloned(),
            failure_logs: entry.failure_logs.clone(),
            stall_check: entry.stall_check.clone(),
            activity: entry.activity.clone(),
            stacks: entry.stacks.clone(),
            lookups: entry.lookups.clone(),
            claimed_accelerators,
            are_workloads_listed,
            lost_nodes,
        };
        Some((stored.outline.clone()?, observed))
    }

    async fn pass(&self, key: &Key, job: &Outline, observed: &Observed, now: Timestamp) -> Next {
        let plan = plan(job, observed, now.as_second());
        if plan.cancels_batch
            && let Some(entry) = self.cache.lock().entry(key)
        {
            entry.batch_guard = None;
        }
        if !plan.only_asks {
            self.cache.lock().set_rival(key, plan.rival.clone());
        }
        let write_due = self.postponement(key, &plan, now);
        if plan.urgency != Urgency::Unchanged && write_due.is_none() {
            match self.write_status(key, observed, &plan, now).await {
                Ok(()) => {}
                Err(error) if error.is_outdated() => return Next::default(),
                Err(error) => {
                    return Next {
                        has_failed: log(Err(error)),
                        ..Next::default()
                    };
                }
            }
        }
        if let Some(entry) = self.cache.lock().entry(key).filter(|entry| entry.job.is_some()) {
            entry.write_due = write_due;
            if plan.drops_failure_logs && write_due.is_none() {
                entry.failure_logs = None;
                entry.stacks = None;
            }
            if !plan.uses_lookups && !plan.only_asks {
                entry.lookups = Vec::new();
            }
            entry.forget(if write_due.is_none() { &plan.forget } else { &[] });
            self.metrics.gauge_entry(&mut entry.gauge_entry, job, observed, &plan);
        }

        let has_changed = !plan.actions.is_empty() || (write_due.is_none() && !plan.forget.is_empty());
        let executor = Executor {
            cluster: &self.cluster,
            cache: &self.cache,
            key,
            job,
            owner: &observed.meta,
            now: now.as_second(),
        };
        let has_failed = log(executor.apply(&plan).await);
        let batch = self.prepare_batch(key, observed, &plan);
        let timer = plan.wake_at.map(|moment| stamp(moment).0).into_iter().chain(write_due);
        Next {
            at: if has_changed { Some(now) } else { timer.min() },
            idle_pods: if has_changed { 0 } else { observed.pods.len() },
            batch,
            has_failed,
        }
    }

    /// Returns when the plan's status is due, if it may wait to be batched with a later write.
    fn postponement(&self, key: &Key, plan: &Plan, now: Timestamp) -> Option<Timestamp> {
        let latest = now + plan.urgency.delay()?;
        let earlier = self.cache.lock().entry(key)?.write_due;
        let due = earlier.map_or(latest, |earlier| earlier.min(latest));
        (now < due).then_some(due)
    }

    fn prepare_batch(&self, key: &Key, observed: &Observed, plan: &Plan) -> Option<CreateBatch> {
        let mut cache = self.cache.lock();
        let entry = cache.entry(key)?;
        let stored = entry
            .job
            .as_mut()
            .filter(|stored| stored.meta.generation == observed.meta.generation)?;
        if plan.creations.is_empty() {
            if plan.status.state() != Some(State::Created) {
                stored.raw = None;
            }
            return None;
        }
        let ledger = plan.status.ledger.clone();
        entry.pending_batch = Some(PendingBatch {
            pod_generation: ledger.pod_generation(),
            attempt: ledger.attempt(),
            has_pods: plan.creations.iter().any(|child| child.replica.is_some()),
            is_slow: false,
        });
        let cancelled = CancellationToken::new();
        entry.batch_guard = Some(cancelled.clone().drop_guard());
        Some(CreateBatch {
            key: key.clone(),
            meta: observed.meta.clone(),
            raw: stored.raw.clone(),
            size: stored.size,
            additions: plan.additions.clone(),
            ledger,
            children: plan.creations.clone(),
            position: plan.position,
            cancelled,
        })
    }

    async fn write_status(&self, key: &Key, observed: &Observed, plan: &Plan, now: Timestamp) -> Result<(), ApiError> {
        let meta = &observed.meta;
        let resource = Resource::job(meta.kind);
        let status = &plan.status;
        let request = Request::WriteStatus {
            name: &meta.name,
            version: meta.version,
            status,
        };
        let answer = self.cluster.send(resource, &meta.namespace, request).await;
        let mut answer = answer.inspect_err(|error| self.warn_if_too_large(key, error))?;
        answer.status = Some(to_raw_value(status).map_err(ApiError::unanswered)?);
        self.cache.lock().answered(resource, answer);
        self.metrics.count(observed, plan, now);
        for event in &plan.events {
            self.cluster.record_event(meta, event.clone());
        }
        // Messages may quote a spec or a program's output, so only the reason is logged.
        if let Some(state) = status.state().filter(|state| Some(*state) != observed.status.state()) {
            tracing::info!(
                state = state.as_str(),
                reason = status.reason.as_ref().map(ToString::to_string),
                "changed state"
            );
        }
        Ok(())
    }

    /// Warns with an event, because a job that leaves no room for its status cannot report that in its status.
    fn warn_if_too_large(&self, key: &Key, error: &ApiError) {
        let mut cache = self.cache.lock();
        let Some(entry) = cache.entry(key) else { return };
        if let Some(job) = &entry.job
            && error.is_too_large()
            && !std::mem::replace(&mut entry.is_too_large, true)
        {
            let message = format!(
                "The job's spec takes {} KiB, which leaves no room for its status, so it cannot go on. Make it smaller than {} KiB.",
                job.size.text.div_ceil(1024),
                size::MAX_STORED_BYTES >> 10,
            );
            tracing::warn!("{message}");
            self.cluster
                .record_event(&job.meta, Event::warning("JobTooLarge", message));
        }
    }
}

/// Logs any error other than a conflict, and returns whether there was an error.
fn log(result: Result<(), ApiError>) -> bool {
    if let Err(error) = &result
        && error.code != ApiError::CONFLICT
    {
        tracing::warn!(code = error.code, %error, "a request failed, and will be retried");
    }
    result.is_err()
}
