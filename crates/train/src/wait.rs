//! `kubectl train wait`. `run` also uses this module to wait for its job and report the outcome.

use crate::cli::Wait;
use crate::cluster::{Cluster, FORBIDDEN};
use crate::job::StoredJob;
use crate::{list, screen};
use futures::{StreamExt, TryStreamExt};
use kube::runtime::watcher::{self, watch_object};
use serde_json::json;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use tfjob_api::status::{Reason, State};
use tfjob_api::text;

const RETRY: Duration = Duration::from_secs(1);
/// How long a 401 or 403 is retried. An API server that has just started may forbid everything for a moment.
const FORBIDDEN_TIMEOUT: Duration = Duration::from_secs(20);
/// The most jobs that are watched at once. Each takes a connection to the API server.
const MAX_WATCHED: usize = 64;

/// How waiting for a job ended. Among several jobs, the greatest outcome gives the exit code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Succeeded,
    Deleted,
    TimedOut,
    Failed,
}

impl From<Outcome> for ExitCode {
    fn from(outcome: Outcome) -> Self {
        Self::from(match outcome {
            Outcome::Succeeded => 0,
            Outcome::Failed => 1,
            Outcome::TimedOut => 3,
            Outcome::Deleted => 4,
        })
    }
}

pub async fn run(cluster: &Cluster, flags: Wait) -> anyhow::Result<ExitCode> {
    for_all(cluster, &list::chosen(cluster, &flags.jobs).await?, flags.timeout).await
}

pub async fn for_all(cluster: &Cluster, jobs: &[StoredJob], timeout: Option<Duration>) -> anyhow::Result<ExitCode> {
    let began = Instant::now();
    let wait_for = async |job: &StoredJob| {
        let mut display = Display::new();
        display.bar.is_visible &= jobs.len() == 1;
        let left = timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(began.elapsed()));
        let ended = tokio::time::timeout(left, until_end(cluster, job.clone(), |job| display.show(job))).await;
        drop(display);
        let Ok(ended) = ended else {
            screen::eprint(&format!(
                "{job} has not ended within the timeout, and has been left as it is"
            ));
            return anyhow::Ok(Outcome::TimedOut);
        };
        Ok(conclude(job, ended?))
    };
    let outcomes: Vec<_> = futures::stream::iter(jobs)
        .map(wait_for)
        .buffer_unordered(MAX_WATCHED)
        .try_collect()
        .await?;
    Ok(outcomes.into_iter().max().unwrap_or(Outcome::Succeeded).into())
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
            screen::eprint("warning: lost the connection to the cluster; trying again");
        }
        tokio::time::sleep(RETRY).await;
        Ok(())
    }
}

/// Prints how the job ended.
pub fn conclude(job: &StoredJob, ended: Option<StoredJob>) -> Outcome {
    match ended {
        None => {
            screen::eprint(&format!("{job} was deleted before it ended"));
            Outcome::Deleted
        }
        Some(job) if job.status.state() == Some(State::Succeeded) => {
            screen::eprint(&format!("{job} Succeeded"));
            Outcome::Succeeded
        }
        Some(job) => {
            screen::eprint(&format!(
                "{job} {}\n`kubectl train why {job}` shows the details, and what to try next",
                job.status_line()
            ));
            Outcome::Failed
        }
    }
}

/// Reports on standard error what is new about a job.
pub struct Display {
    bar: screen::Bar,
    /// How many restarts the job had made, its state and its reason, when a line was last printed.
    said: (i32, Option<State>, Option<Reason>),
    progress: String,
}

impl Display {
    pub fn new() -> Self {
        Self {
            bar: screen::Bar::new(),
            said: (0, None, None),
            progress: String::new(),
        }
    }

    /// Prints a line for each new state, each restart and each reason to wait. The steps of an ordinary start or restart
    /// get none, and neither does a message that only changes its figures.
    pub fn show_situation(&mut self, job: &StoredJob) {
        let status = &job.status;
        let restarts = status
            .restarts
            .unwrap_or(0)
            .saturating_add(status.disruptions.unwrap_or(0));
        let is_step = |reason: &Reason| {
            reason.is_start_up()
                || matches!(
                    reason,
                    Reason::PodsStopping | Reason::BackingOff | Reason::CheckingPeers
                )
        };
        let situation = (
            restarts,
            status.state(),
            status.reason.clone().filter(|reason| !is_step(reason)),
        );
        let is_same_state = (situation.0, situation.1) == (self.said.0, self.said.1);
        let is_starting = situation.1 == Some(State::Created) && situation.2.is_none();
        if situation == self.said || is_starting || (is_same_state && situation.2.is_none()) {
            return;
        }
        self.bar.erase();
        // During a restart, the message has the cause and then what the job waits for. The cause is said once.
        let parts = status
            .message
            .as_deref()
            .and_then(|message| message.rsplit_once("; "))
            .filter(|_| status.reason.is_some());
        screen::eprint(&match (&situation, parts) {
            ((_, Some(State::Restarting), None), Some((cause, _))) => format!("{job} Restarting: {cause}"),
            ((_, Some(State::Restarting), Some(reason)), Some((_, wait))) if is_same_state => {
                format!("{job} Restarting ({reason}): {wait}")
            }
            ((_, Some(State::Running), None), _) => format!("{job} Running"),
            _ => format!("{job} {}", job.status_line()),
        });
        self.said = situation;
    }

    fn show(&mut self, job: &StoredJob) {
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
        if self.bar.is_visible {
            self.bar.draw(percent.max(0).unsigned_abs().into(), &progress);
        } else if progress != self.progress {
            screen::eprint(&format!("{job} {progress}"));
        }
        self.progress = progress;
    }
}
