//! Writes each job's latest report to its status, but not too often.

use crate::Address;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{Patch, PatchParams};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tfjob_api::progress::WRITE_SECONDS;
use tfjob_api::status::{FullStatus, State, TrainerStatus};
use tfjob_api::text;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

const INTERVAL: Duration = Duration::from_secs(WRITE_SECONDS as u64);
const RETRY: Duration = Duration::from_secs(1);
const TRIES: usize = 10;
const TIMEOUT: Duration = Duration::from_secs(10);
/// Each holds a whole job in memory.
const PARALLEL: usize = 4;

pub struct Writer {
    client: kube::Client,
    /// By UID, the jobs that have a task, each with the report that it has yet to write.
    waiting: Mutex<HashMap<String, Option<TrainerStatus>>>,
    writes: Semaphore,
}

impl Writer {
    pub fn new(client: kube::Client) -> Arc<Self> {
        Arc::new(Self {
            client,
            waiting: Mutex::default(),
            writes: Semaphore::new(PARALLEL),
        })
    }

    pub fn submit(self: &Arc<Self>, address: Address, uid: String, report: TrainerStatus) {
        if self.waiting.lock().insert(uid.clone(), Some(report)).is_none() {
            tokio::spawn(self.clone().follow(address, uid));
        }
    }

    /// Runs until a whole interval passes with no report.
    async fn follow(self: Arc<Self>, address: Address, uid: String) {
        let mut tries = 0;
        while let Some(report) = self.take(&uid) {
            let turn = self.writes.acquire().await;
            let written = timeout(TIMEOUT, self.write(&address, &uid, report.clone())).await;
            drop(turn);
            tries += 1;
            let pause = match written.map_err(anyhow::Error::from).flatten() {
                Ok(None) => None,
                Ok(Some(wait)) => Some(wait),
                Err(_) if tries < TRIES => Some(RETRY),
                Err(error) => {
                    tracing::warn!(
                        namespace = address.namespace,
                        name = address.name,
                        "cannot store a report: {error:#}"
                    );
                    None
                }
            };
            match pause {
                Some(_) => {
                    _ = self
                        .waiting
                        .lock()
                        .entry(uid.clone())
                        .or_default()
                        .get_or_insert(report)
                }
                None => tries = 0,
            }
            sleep(pause.unwrap_or(INTERVAL)).await;
        }
    }

    fn take(&self, uid: &str) -> Option<TrainerStatus> {
        let mut waiting = self.waiting.lock();
        let report = waiting.get_mut(uid)?.take();
        if report.is_none() {
            waiting.remove(uid);
        }
        report
    }

    /// Returns how long to wait, if another replica has written too recently.
    async fn write(&self, address: &Address, uid: &str, report: TrainerStatus) -> anyhow::Result<Option<Duration>> {
        let jobs = address.jobs(&self.client);
        let Some(job) = jobs.get_opt(&address.name).await? else {
            return Ok(None);
        };
        if job.metadata.uid.as_deref() != Some(uid) || job.data["spec"]["runPolicy"]["reportProgress"] != true {
            return Ok(None);
        }
        let status = Option::<FullStatus>::deserialize(&job.data["status"])?.unwrap_or_default();
        let now = Timestamp::now();
        if let Some(last) = status
            .trainer_status
            .as_ref()
            .and_then(|last| last.last_updated_time.as_ref())
        {
            let age = now.duration_since(last.0);
            // A time in the future is that of a clock that is wrong.
            if age >= SignedDuration::ZERO && age.unsigned_abs() < INTERVAL {
                return Ok(Some(INTERVAL - age.unsigned_abs()));
            }
        }
        let is_going = matches!(status.state(), None | Some(State::Created | State::Running));
        // In a merge patch, null removes what the last report had.
        let fields = json!({
            "trainerStatus": {
                "lastUpdatedTime": Time(now),
                "progressPercentage": report.progress_percentage,
                "estimatedRemainingSeconds": report.estimated_remaining_seconds,
                "metrics": (!report.metrics.is_empty()).then_some(&report.metrics),
            },
            "progress": report.progress_percentage.map(|percent| format!("{percent}%")),
            "timeLeft": if is_going { report.estimated_remaining_seconds.map(|seconds| text::duration(seconds.into())) } else { None },
        });
        let patch = json!({"metadata": {"resourceVersion": job.metadata.resource_version}, "status": fields});
        jobs.patch_status(&address.name, &PatchParams::default(), &Patch::Merge(patch))
            .await?;
        Ok(None)
    }
}
