//! One pass over one job: observe, plan, write the status, act.

use crate::apply::Executor;
use crate::cache::{Cache, Key, StoredJob};
use crate::cluster::{ApiError, Cluster, Request, Resource};
use crate::metrics::Metrics;
use crate::object::decode;
use crate::observed::Observed;
use crate::plan::{Plan, Urgency, plan};
use crate::time::stamp;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::sync::Arc;
use tfjob_api::{Job, Settings};
use tracing::Instrument;

pub struct Reconciler<C> {
    pub cluster: C,
    pub cache: Mutex<Cache>,
    pub settings: Settings,
    pub metrics: Metrics,
}

/// What a pass leaves for the queue.
#[derive(Debug, Default)]
pub struct Next {
    /// When to plan again, even if no watch reports anything.
    pub at: Option<Timestamp>,
    /// How many pods the pass read, if it found nothing to do.
    pub idle_pods: usize,
}

impl<C: Cluster> Reconciler<C> {
    pub async fn reconcile(&self, key: &Key, now: Timestamp) -> Result<Next, ApiError> {
        let Some((job, observed)) = self.observe(key) else { return Ok(Next::default()) };
        // At the highest level, so that the job is named however little is logged.
        let span = tracing::error_span!("reconcile", kind = %job.kind, job = format!("{}/{}", job.namespace, job.name));
        let result = self.pass(key, &job, &observed, now).instrument(span.clone()).await;
        result.inspect_err(|error| {
            span.in_scope(|| tracing::warn!(code = error.code, %error, "a request failed, and will be retried"))
        })
    }

    fn observe(&self, key: &Key) -> Option<(Arc<Job>, Observed)> {
        let mut cache = self.cache.lock();
        let family = cache.family(key)?;
        let stored = family.job.as_mut()?;
        let header = stored.header.clone();
        let Ok(status) = decode(&stored.status) else {
            tracing::error!(
                namespace = header.namespace,
                name = header.name,
                "this job's status cannot be read, so it is left alone"
            );
            return None;
        };
        if stored.decoded.is_none() {
            stored.decoded = read(stored, &self.settings).map(Arc::new);
        }
        let observed = Observed {
            header,
            status,
            pods: family.pods.values().cloned().collect(),
            others: family.others.values().cloned().collect(),
            refusal: family.refusal.as_deref().cloned(),
            diagnosis: family.diagnosis.as_deref().cloned(),
        };
        Some((stored.decoded.clone()?, observed))
    }

    async fn pass(&self, key: &Key, job: &Job, observed: &Observed, now: Timestamp) -> Result<Next, ApiError> {
        let (cluster, cache, header) = (&self.cluster, &self.cache, &*observed.header);
        let executor = Executor { cluster, cache, key, job, header, now: now.as_second() };
        let again = Next { at: Some(now), idle_pods: 0 };
        let unsure = cache.lock().family(key).and_then(|family| family.unsure.last().cloned());
        if let Some((resource, name)) = unsure {
            executor.look_up(resource, &name).await?;
            cache.lock().family(key).map(|family| family.unsure.pop());
            return Ok(again);
        }

        let plan = plan(job, observed, now.as_second());
        let held_due = cache.lock().family(key).and_then(|family| family.write_due);
        let latest = plan.urgency.patience().map(|patience| now + patience);
        let write_due = latest.map(|latest| held_due.map_or(latest, |held| held.min(latest))).filter(|due| now < *due);
        if plan.urgency != Urgency::Unchanged && write_due.is_none() {
            match self.write_status(job, observed, &plan, now).await {
                Err(error) if error.is_outdated() => return Ok(Next::default()),
                result => result?,
            }
        }
        if let Some(family) = cache.lock().family(key).filter(|family| family.job.is_some()) {
            family.write_due = write_due;
            family.forget(if write_due.is_none() { &plan.forget } else { &[] });
            self.metrics.tally(&mut family.tally, job.kind, plan.status.state());
        }
        executor.apply(&plan.actions).await?;
        if !plan.actions.is_empty() || (write_due.is_none() && !plan.forget.is_empty()) {
            return Ok(again);
        }
        let at = plan.wake_at.map(|moment| stamp(moment).0).into_iter().chain(write_due).min();
        Ok(Next { at, idle_pods: observed.pods.len() })
    }

    async fn write_status(&self, job: &Job, observed: &Observed, plan: &Plan, now: Timestamp) -> Result<(), ApiError> {
        let (resource, header, status) = (Resource::Job(job.kind), &*observed.header, &plan.status);
        let request = Request::WriteStatus { name: &job.name, version: header.version, status };
        let answer = self.cluster.send(resource, &job.namespace, request).await?;
        self.cache.lock().answered(resource, answer);
        self.metrics.count(observed, plan, now);
        plan.events.iter().for_each(|event| self.cluster.announce(header, event.clone()));
        // Messages may quote a spec or a program's output, so only the reason is logged.
        if let Some(state) = status.state().filter(|state| Some(*state) != observed.status.state()) {
            tracing::info!(state = state.as_str(), reason = status.reason, "changed state");
        }
        Ok(())
    }
}

/// A spec that cannot be decoded reads as a job with no replicas and that one fault.
fn read(stored: &StoredJob, settings: &Settings) -> Option<Job> {
    let (header, spec) = (&stored.header, decode::<Value>(&stored.spec).unwrap_or_default());
    let read = |spec: &Value| Job::read(header.kind, &header.namespace, &header.name, spec, settings);
    let fault = match read(&spec) {
        Ok(job) => return Some(job),
        Err(fault) => fault,
    };
    let policy = json!({"managedBy": spec["runPolicy"]["managedBy"].as_str(), "suspend": spec["runPolicy"]["suspend"].as_bool()});
    let mut job = read(&json!({header.kind.profile().replicas_field: {}, "runPolicy": policy})).ok()?;
    job.faults = vec![fault];
    Some(job)
}
