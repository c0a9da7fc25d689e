//! Writes each job's latest report to its status, but not too often, and not once the job has ended.

use crate::JobRef;
use crate::pace::Pace;
use crate::report::missing_from;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{Api, DynamicObject, Patch, PatchParams};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tfjob_api::progress::WRITE_SECONDS;
use tfjob_api::status::{JobStatus, Metric, State, TrainerStatus};
use tfjob_api::text;
use tokio::sync::{Notify, Semaphore};
use tokio::time::{sleep, timeout};

pub const INTERVAL: Duration = Duration::from_secs(WRITE_SECONDS as u64);
/// A job's pace is remembered through a silence this long, such as a slow step or an evaluation.
const TTL: Duration = Duration::from_secs(3600);
/// Up to this many reports of 100% skip the wait between writes. The last step sends one, and the final metrics often
/// come in another.
pub const MAX_IMMEDIATE_WRITES: u32 = 5;
const RETRY: Duration = Duration::from_secs(1);
const TRIES: usize = 10;
const TIMEOUT: Duration = Duration::from_secs(10);
/// The most writes that run at once. Each holds a whole job in memory.
const PARALLEL: usize = 4;

pub struct Writer {
    client: kube::Client,
    /// The jobs that have a task running [`Self::follow`], keyed by UID.
    jobs: Mutex<HashMap<String, Reporter>>,
    writes: Semaphore,
}

#[derive(Default)]
struct Reporter {
    /// The report that has yet to be written.
    waiting: Option<TrainerStatus>,
    /// The last value of each metric, since some reports are replaced before they are written.
    last_metrics: Vec<Metric>,
    pace: Pace,
    complete_reports: u32,
    signals: Arc<Signals>,
}

#[derive(Default)]
struct Signals {
    arrived: Notify,
    /// Signals that a report of 100% has come. The job is about to end, so that report skips the wait between writes.
    completed: Notify,
}

impl Reporter {
    fn is_urgent(&self, report: &TrainerStatus) -> bool {
        report.is_complete() && self.complete_reports <= MAX_IMMEDIATE_WRITES
    }
}

impl Writer {
    pub fn new(client: kube::Client) -> Arc<Self> {
        Arc::new(Self {
            client,
            jobs: Mutex::default(),
            writes: Semaphore::new(PARALLEL),
        })
    }

    pub fn submit(self: &Arc<Self>, job_ref: JobRef, uid: String, mut report: TrainerStatus) {
        let mut jobs = self.jobs.lock();
        let reporter = jobs.entry(uid.clone()).or_insert_with(|| {
            let reporter = Reporter::default();
            tokio::spawn(self.clone().follow(job_ref, uid, reporter.signals.clone()));
            reporter
        });
        reporter.pace.estimate(&mut report, Instant::now());
        reporter.complete_reports = reporter.complete_reports.saturating_add(report.is_complete().into());
        if reporter.is_urgent(&report) {
            reporter.signals.completed.notify_one();
        }
        let earlier = missing_from(&report, reporter.last_metrics.iter());
        reporter.last_metrics = [&report.metrics[..], &earlier].concat();
        reporter.waiting = Some(report);
        reporter.signals.arrived.notify_one();
    }

    /// Writes one job's reports, until the job has been silent for [`TTL`].
    async fn follow(self: Arc<Self>, job_ref: JobRef, uid: String, signals: Arc<Signals>) {
        let mut tries = 0;
        while let Some(report) = self.next(&uid, &signals).await {
            let turn = self.writes.acquire().await;
            let written = timeout(TIMEOUT, self.write(&job_ref, &uid, report.clone())).await;
            drop(turn);
            tries += 1;
            let pause = match written.map_err(anyhow::Error::from).flatten() {
                Ok(None) => None,
                Ok(Some(wait)) => Some(wait),
                Err(_) if tries < TRIES => Some(RETRY),
                Err(error) => {
                    tracing::warn!(
                        namespace = job_ref.namespace,
                        name = job_ref.name,
                        "cannot store a report: {error:#}"
                    );
                    None
                }
            };
            match (pause, self.jobs.lock().get_mut(&uid)) {
                (Some(_), Some(reporter)) => _ = reporter.waiting.get_or_insert(report),
                _ => tries = 0,
            }
            tokio::select! {
                () = sleep(pause.unwrap_or(INTERVAL)) => {}
                () = signals.completed.notified() => {}
            }
        }
    }

    async fn next(&self, uid: &str, signals: &Signals) -> Option<TrainerStatus> {
        let mut is_silent = false;
        loop {
            {
                let mut jobs = self.jobs.lock();
                match jobs.get_mut(uid)?.waiting.take() {
                    None if is_silent => return jobs.remove(uid)?.waiting,
                    None => {}
                    report => return report,
                }
            }
            is_silent = timeout(TTL, signals.arrived.notified()).await.is_err();
        }
    }

    /// Writes a report. If another replica has written too recently, it returns how long to wait instead.
    async fn write(&self, job_ref: &JobRef, uid: &str, report: TrainerStatus) -> anyhow::Result<Option<Duration>> {
        let jobs =
            Api::<DynamicObject>::namespaced_with(self.client.clone(), &job_ref.namespace, &job_ref.kind.resource());
        let Some(job) = jobs.get_opt(&job_ref.name).await? else {
            return Ok(None);
        };
        if job.metadata.uid.as_deref() != Some(uid) || job.data["spec"]["runPolicy"]["reportProgress"] != true {
            return Ok(None);
        }
        let status = Option::<JobStatus>::deserialize(&job.data["status"])?.unwrap_or_default();
        if status.state().is_some_and(State::is_final) {
            return Ok(None);
        }
        let now = Timestamp::now();
        let (is_urgent, last_metrics) = (self.jobs.lock().get(uid))
            .map(|reporter| (reporter.is_urgent(&report), reporter.last_metrics.clone()))
            .unwrap_or_default();
        let held_back_by = status.trainer_status.as_ref().filter(|_| !is_urgent);
        if let Some(last) = held_back_by.and_then(|last| last.last_updated_time.as_ref()) {
            let age = now.duration_since(last.0);
            // A time in the future comes from a wrong clock, and is ignored.
            if age >= SignedDuration::ZERO && age.unsigned_abs() < INTERVAL {
                return Ok(Some(INTERVAL - age.unsigned_abs()));
            }
        }
        let earlier = missing_from(&report, last_metrics.iter().chain(status.last_metrics()));
        let is_active = matches!(status.state(), None | Some(State::Created | State::Running));
        // In a merge patch, null removes what the last report had.
        let fields = json!({
            "trainerStatus": {
                "lastUpdatedTime": Time(now),
                "progressPercentage": report.progress_percentage,
                "estimatedRemainingSeconds": report.estimated_remaining_seconds,
                "metrics": (!report.metrics.is_empty()).then_some(&report.metrics),
            },
            "earlierMetrics": (!earlier.is_empty()).then_some(earlier),
            "progress": report.progress_percentage.map(|percent| format!("{percent}%")),
            "timeLeft": if is_active { report.estimated_remaining_seconds.map(|seconds| text::duration(seconds.into())) } else { None },
        });
        let patch = json!({"metadata": {"resourceVersion": job.metadata.resource_version}, "status": fields});
        jobs.patch_status(&job_ref.name, &PatchParams::default(), &Patch::Merge(patch))
            .await?;
        Ok(None)
    }
}
