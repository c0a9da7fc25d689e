//! `kubectl train wait`. `run` also uses this module to wait for its job and report the outcome.

use crate::cluster::{Cluster, FORBIDDEN};
use crate::job::StoredJob;
use crate::screen;
use futures::StreamExt;
use kube::runtime::watcher::{self, watch_object};
use serde_json::json;
use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use tfjob_api::{status::State, text};

const TIMED_OUT: u8 = 3;
const DELETED: u8 = 4;
const RETRY: Duration = Duration::from_secs(1);
/// How long a 401 or 403 is retried. An API server that has just started may forbid everything for a moment.
const FORBIDDEN_TIMEOUT: Duration = Duration::from_secs(20);
const BAR_WIDTH: usize = 30;

pub async fn run(cluster: &Cluster, job: StoredJob, timeout: Option<Duration>) -> anyhow::Result<ExitCode> {
    let mut display = Display::new(std::io::stderr().is_terminal());
    let waiting = until_end(cluster, job.clone(), |job| display.show(job));
    let ended = tokio::time::timeout(timeout.unwrap_or(Duration::MAX), waiting).await;
    display.clear_bar();
    match ended {
        Ok(ended) => Ok(conclude(&job, ended?)),
        Err(_) => {
            screen::eprint(&format!("{job} has not ended within the timeout, and goes on"));
            Ok(TIMED_OUT.into())
        }
    }
}

/// Waits for the job to end, through any outage of the API server. Returns the job, or None if it was deleted first.
pub async fn until_end(
    cluster: &Cluster,
    mut job: StoredJob,
    mut on_change: impl FnMut(&StoredJob),
) -> anyhow::Result<Option<StoredJob>> {
    let mut versions = watch_object(cluster.jobs(job.kind), job.name()).boxed();
    let mut outage = Outage::default();
    while !job.has_ended() {
        on_change(&job);
        match versions.next().await {
            Some(Ok(Some(object))) if object.metadata.uid.as_deref() == Some(job.uid()) => {
                job = StoredJob::new(job.kind, json!(object));
                outage = Outage::default();
            }
            Some(Err(error)) => outage.wait_to_retry(error).await?,
            _ => return Ok(None),
        }
    }
    Ok(Some(job))
}

/// A series of consecutive errors from a watch.
#[derive(Default)]
pub struct Outage {
    errors: u32,
    forbidden_since: Option<Instant>,
}

impl Outage {
    /// Records an error, and sleeps before the next try. It fails only if waiting will not help.
    pub async fn wait_to_retry(&mut self, error: watcher::Error) -> anyhow::Result<()> {
        use watcher::Error::{InitialListFailed, WatchStartFailed};
        match error {
            InitialListFailed(kube::Error::Api(status)) | WatchStartFailed(kube::Error::Api(status))
                if [401, FORBIDDEN].contains(&status.code) =>
            {
                let since = *self.forbidden_since.get_or_insert_with(Instant::now);
                anyhow::ensure!(since.elapsed() < FORBIDDEN_TIMEOUT, "{}", status.message);
            }
            _ => self.forbidden_since = None,
        }
        self.errors += 1;
        if self.errors == 3 {
            screen::eprint("warning: out of touch with the cluster; trying again");
        }
        tokio::time::sleep(RETRY).await;
        Ok(())
    }
}

/// Prints how the job ended, and returns the exit code.
pub fn conclude(job: &StoredJob, ended: Option<StoredJob>) -> ExitCode {
    match ended {
        None => {
            screen::eprint(&format!("{job} was deleted before it ended"));
            DELETED.into()
        }
        Some(job) if job.status.state() == Some(State::Succeeded) => {
            screen::eprint(&format!("{job} Succeeded"));
            ExitCode::SUCCESS
        }
        Some(job) => {
            screen::eprint(&format!(
                "{job} {}\n`kubectl train why {job}` has the whole story",
                job.status_line()
            ));
            ExitCode::FAILURE
        }
    }
}

/// Reports each change in a job on standard error.
pub struct Display {
    has_bar: bool,
    status_line: String,
    progress: String,
}

impl Display {
    pub fn new(has_bar: bool) -> Self {
        Self {
            has_bar,
            status_line: String::new(),
            progress: String::new(),
        }
    }

    pub fn show_situation(&mut self, job: &StoredJob) {
        let status_line = job.status_line();
        if status_line != self.status_line {
            screen::eprint(&format!("{job} {status_line}"));
            self.status_line = status_line;
        }
    }

    fn show(&mut self, job: &StoredJob) {
        self.clear_bar();
        self.show_situation(job);
        let Some(percent) = job
            .status
            .trainer_status
            .as_ref()
            .and_then(|report| report.progress_percentage)
        else {
            return;
        };
        let left = job
            .status
            .time_left
            .as_ref()
            .map(|time| format!(", {} left", text::head(time, 16)))
            .unwrap_or_default();
        let progress = format!("{percent}%{left}");
        if self.has_bar {
            let done = percent.clamp(0, 100) as usize * BAR_WIDTH / 100;
            eprint!("[{}{}] {progress}", "#".repeat(done), "-".repeat(BAR_WIDTH - done));
        } else if progress != self.progress {
            screen::eprint(&format!("{job} {progress}"));
        }
        self.progress = progress;
    }

    fn clear_bar(&self) {
        if self.has_bar && !self.progress.is_empty() {
            eprint!("\r\x1b[K");
        }
    }
}
