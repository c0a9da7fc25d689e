//! Adds each job's reports to its history, in a ConfigMap that is deleted with the job.
//!
//! The history is kept apart from the status, which every list of jobs and every watcher would otherwise carry.

use crate::JobRef;
use crate::writer::{INTERVAL, MAX_IMMEDIATE_WRITES};
use anyhow::ensure;
use futures::future::join_all;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, Patch, PatchParams, PostParams};
use parking_lot::Mutex;
use serde_json::json;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tfjob_api::metric_history::{self, KEY, MetricHistory};
use tfjob_api::status::TrainerStatus;
use tokio::sync::{Notify, Semaphore};
use tokio::time::{Instant, sleep, timeout};

/// A history is several times the size of a job, so a job that has reported for a while is written less often.
const LONGEST_INTERVAL: Duration = Duration::from_secs(60);
/// How long a job's task outlasts its last report. Points that cannot be written are tried for this long.
const TTL: Duration = Duration::from_secs(3600);
const RETRY: Duration = Duration::from_secs(2);
const TRIES_BEFORE_WARNING: u32 = 10;
const TIMEOUT: Duration = Duration::from_secs(10);
const PARALLEL: usize = 4;

pub struct Recorder {
    client: kube::Client,
    /// The jobs that have a task running [`Self::follow`], keyed by UID.
    jobs: Mutex<HashMap<String, Arc<Recording>>>,
    writes: Semaphore,
}

struct Recording {
    job_ref: JobRef,
    uid: String,
    unwritten: Mutex<MetricHistory>,
    last_report: Mutex<Instant>,
    /// It is held during a write, so that batches are stored in order.
    is_writing: tokio::sync::Mutex<()>,
    arrived: Notify,
    completed: Notify,
}

impl Recording {
    /// Waits for `interval`, or less if the reports stop, since the job may have crashed.
    async fn pause(&self, interval: Duration) {
        let silence = async { while timeout(INTERVAL, self.arrived.notified()).await.is_ok() {} };
        let _ = timeout(interval, silence).await;
    }
}

impl Recorder {
    pub fn new(client: kube::Client) -> Arc<Self> {
        Arc::new(Self {
            client,
            jobs: Mutex::default(),
            writes: Semaphore::new(PARALLEL),
        })
    }

    pub fn record(self: &Arc<Self>, job_ref: &JobRef, uid: &str, report: &TrainerStatus) {
        let mut jobs = self.jobs.lock();
        let recording = jobs.entry(uid.into()).or_insert_with(|| {
            let recording = Arc::new(Recording {
                job_ref: job_ref.clone(),
                uid: uid.into(),
                unwritten: Mutex::default(),
                last_report: Mutex::new(Instant::now()),
                is_writing: Default::default(),
                arrived: Notify::new(),
                completed: Notify::new(),
            });
            tokio::spawn(self.clone().follow(recording.clone()));
            recording
        });
        let now = Timestamp::now().as_millisecond();
        recording.unwritten.lock().record(now, &report.metrics);
        *recording.last_report.lock() = Instant::now();
        recording.arrived.notify_one();
        if report.is_complete() {
            recording.completed.notify_one();
        }
    }

    /// Writes all that has not been written, before this process exits.
    pub async fn flush(&self) {
        let recordings = Vec::from_iter(self.jobs.lock().values().cloned());
        join_all(recordings.iter().map(|recording| self.write_batch(recording))).await;
    }

    async fn follow(self: Arc<Self>, recording: Arc<Recording>) {
        let began = Instant::now();
        let (mut failures, mut immediate_writes) = (0, 0);
        while self.await_points(&recording).await {
            let written = self.write_batch(&recording).await;
            failures = if written.is_ok() { 0 } else { failures + 1 };
            if let (Err(error), TRIES_BEFORE_WARNING) = (written, failures) {
                let JobRef { namespace, name, .. } = &recording.job_ref;
                tracing::warn!(
                    namespace,
                    name,
                    "cannot store the history of a job's metrics: {error:#}"
                );
            }
            tokio::select! {
                () = recording.pause((began.elapsed() / 10).clamp(INTERVAL, LONGEST_INTERVAL)), if failures == 0 => {}
                () = sleep((RETRY * failures).min(LONGEST_INTERVAL)), if failures > 0 => {}
                () = recording.completed.notified(), if immediate_writes < MAX_IMMEDIATE_WRITES => immediate_writes += 1,
            }
        }
    }

    /// Returns false, and forgets the job, if it has reported nothing for [`TTL`].
    async fn await_points(&self, recording: &Recording) -> bool {
        loop {
            {
                let mut jobs = self.jobs.lock();
                if recording.last_report.lock().elapsed() >= TTL {
                    jobs.remove(&recording.uid);
                    return false;
                }
            }
            if !recording.unwritten.lock().points.is_empty() {
                return true;
            }
            let _ = timeout(TTL, recording.arrived.notified()).await;
        }
    }

    /// If the write fails, the points are put back for the next one.
    async fn write_batch(&self, recording: &Recording) -> anyhow::Result<()> {
        let _turns = (recording.is_writing.lock().await, self.writes.acquire().await);
        let mut batch = std::mem::take(&mut *recording.unwritten.lock());
        if batch.points.is_empty() {
            return Ok(());
        }
        let written = timeout(TIMEOUT, self.append(recording, &batch)).await;
        written.map_err(anyhow::Error::from).flatten().inspect_err(|_| {
            let mut unwritten = recording.unwritten.lock();
            batch.append(&unwritten);
            *unwritten = batch;
        })
    }

    async fn append(&self, Recording { job_ref, uid, .. }: &Recording, batch: &MetricHistory) -> anyhow::Result<()> {
        let config_maps = Api::<ConfigMap>::namespaced(self.client.clone(), &job_ref.namespace);
        let name = metric_history::config_map_name(&job_ref.name, uid);
        let Some(stored) = config_maps.get_opt(&name).await? else {
            let kind = job_ref.kind;
            let owner = json!({"apiVersion": kind.api_version(), "kind": kind.profile().kind, "name": job_ref.name, "uid": uid});
            let data = json!({KEY: serde_json::to_string(batch)?});
            let new = json!({"metadata": {"name": name, "ownerReferences": [owner]}, "data": data});
            config_maps
                .create(&PostParams::default(), &serde_json::from_value(new)?)
                .await?;
            return Ok(());
        };
        let mut owners = stored.metadata.owner_references.iter().flatten();
        ensure!(
            owners.any(|owner| owner.uid == *uid),
            "ConfigMap {name} is not the job's"
        );
        // A history that someone has spoilt begins again.
        let text = stored.data.as_ref().and_then(|data| data.get(KEY));
        let mut history: MetricHistory = text
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default();
        history.append(batch);
        let data = json!({KEY: serde_json::to_string(&history)?});
        let patch = json!({"metadata": {"resourceVersion": stored.metadata.resource_version}, "data": data});
        config_maps
            .patch_metadata(&name, &PatchParams::default(), &Patch::Merge(patch))
            .await?;
        Ok(())
    }
}
