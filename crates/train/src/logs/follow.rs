//! Follows replicas' logs through new pods, restarts of their containers, and outages of the API server.

use super::cursor::Cursor;
use super::{Source, saved};
use crate::cluster::{Cluster, FORBIDDEN, code, plain};
use crate::job::StoredJob;
use crate::{screen, wait};
use futures::{StreamExt, future::try_join_all};
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;
use kube::runtime::watcher::{self, Event};
use std::collections::HashMap;
use std::time::Duration;
use tfjob_api::labels;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

const RETRY: Duration = Duration::from_millis(500);
/// How long to wait for more lines once the container or the job has ended. A stream from a lost node never closes.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(3);
/// The most retries of a log request. An API server that has just started may forbid everything for a moment.
const MAX_RETRIES: u32 = 20;

/// One run of a container.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pod_uid: String,
    restarts: i32,
    attempt: u32,
}

/// The latest run of a source, and whether it is still running.
type Latest = Option<(Run, bool)>;

/// Follows the logs until the job ends. Returns the job, or None if it was deleted.
pub async fn until_end(cluster: &Cluster, job: StoredJob, sources: Vec<Source>) -> anyhow::Result<Option<StoredJob>> {
    let ended = CancellationToken::new();
    let mut senders = HashMap::new();
    let mut followers = Vec::new();
    for source in &sources {
        let (sender, latest) = watch::channel(None);
        senders.insert(source.pod.as_str(), (source, sender));
        followers.push(
            Follower {
                cluster,
                job: &job,
                source,
                latest,
                ended: &ended,
                refusals: 0,
                has_printed: false,
            }
            .follow(),
        );
    }
    let outcome = async {
        let mut display = wait::Display::new();
        let outcome = wait::until_end(cluster, job.clone(), |job| display.show_situation(job)).await;
        ended.cancel();
        outcome
    };
    tokio::select! {
        both = async { tokio::try_join!(outcome, try_join_all(followers)) } => Ok(both?.0),
        error = watch_pods(cluster, &job, &senders) => Err(error),
    }
}

async fn watch_pods(
    cluster: &Cluster,
    job: &StoredJob,
    senders: &HashMap<&str, (&Source, watch::Sender<Latest>)>,
) -> anyhow::Error {
    let mut config = watcher::Config::default().labels(&job.pod_selector());
    if let [only] = Vec::from_iter(senders.keys())[..] {
        config = config.fields(&format!("metadata.name={only}"));
    }
    let mut events = watcher::watcher(cluster.api::<Pod>(), config).boxed();
    let mut outage = wait::Outage::default();
    loop {
        let (pod, exists) = match events.next().await {
            Some(Ok(Event::Apply(pod) | Event::InitApply(pod))) => (pod, true),
            Some(Ok(Event::Delete(pod))) => (pod, false),
            Some(Ok(_)) => continue,
            Some(Err(error)) => match outage.wait_to_retry(error).await {
                Ok(()) => continue,
                Err(error) => return error,
            },
            None => return anyhow::anyhow!("the watch on the job's pods has ended"),
        };
        outage = wait::Outage::default();
        if let Some(note) = crate::submit::note_from_preparation(&pod).filter(|_| job.owns(&pod)) {
            screen::eprint_once(&format!("warning: {note}"));
        }
        if let Some((source, sender)) = senders.get(pod.metadata.name.as_deref().unwrap_or_default())
            && let Some((run, is_running)) = latest_run(job, &pod, &source.container)
        {
            sender.send_replace(Some((run, is_running && exists)));
        }
    }
}

/// The container's latest run, or None until the container has started.
pub fn latest_run(job: &StoredJob, pod: &Pod, container: &str) -> Latest {
    let status = pod.status.as_ref().filter(|_| job.owns(pod))?;
    let mut containers = status
        .container_statuses
        .iter()
        .chain(&status.init_container_statuses)
        .flatten();
    let own = containers.find(|own| own.name == container)?;
    let state = own.state.as_ref()?;
    let has_crashed = own.last_state.as_ref().is_some_and(|last| last.terminated.is_some());
    if state.running.is_none() && state.terminated.is_none() && !has_crashed {
        return None;
    }
    let attempt = pod
        .metadata
        .labels
        .as_ref()?
        .get(labels::ATTEMPT)
        .and_then(|attempt| attempt.parse().ok());
    let run = Run {
        pod_uid: pod.metadata.uid.clone()?,
        restarts: own.restart_count,
        attempt: attempt.unwrap_or(0),
    };
    Some((run, state.running.is_some()))
}

struct Follower<'a> {
    cluster: &'a Cluster,
    job: &'a StoredJob,
    source: &'a Source,
    latest: watch::Receiver<Latest>,
    ended: &'a CancellationToken,
    refusals: u32,
    /// Whether a line of the current run has been printed.
    has_printed: bool,
}

/// How one stream ended.
#[derive(PartialEq)]
enum End {
    Complete,
    Broken,
    /// The stream could not be opened, but a later one may be.
    Unopened,
    /// The run's log is no longer available.
    Gone,
}

impl Follower<'_> {
    async fn follow(mut self) -> anyhow::Result<()> {
        let mut done: Option<Run> = None;
        while let Some(run) = self.next_run(done.as_ref()).await {
            // A container that crashes at once may be running again before its first run is seen.
            let expected = done
                .as_ref()
                .filter(|done| done.pod_uid == run.pod_uid)
                .map_or(0, |done| done.restarts + 1);
            if run.restarts > expected && self.source.tail.is_none() {
                self.print_run(
                    &Run {
                        restarts: run.restarts - 1,
                        ..run.clone()
                    },
                    None,
                )
                .await?;
            }
            self.print_run(&run, self.source.tail.filter(|_| done.is_none()))
                .await?;
            done = Some(run);
        }
        Ok(())
    }

    /// Waits for a run other than `done`. Returns None if the job ends without one.
    async fn next_run(&mut self, done: Option<&Run>) -> Option<Run> {
        let is_new = |latest: &Latest| latest.as_ref().is_some_and(|(run, _)| Some(run) != done);
        // The watch on the pods may be a moment behind the watch on the job.
        let too_late = async {
            self.ended.cancelled().await;
            sleep(RETRY).await;
        };
        tokio::select! {
            biased;
            latest = self.latest.wait_for(is_new) => latest.ok()?.clone().map(|(run, _)| run),
            () = too_late => None,
        }
    }

    fn is_running(&self, run: &Run) -> bool {
        self.latest
            .borrow()
            .as_ref()
            .is_some_and(|(latest, is_running)| latest == run && *is_running)
    }

    async fn print_run(&mut self, run: &Run, tail: Option<i64>) -> anyhow::Result<()> {
        let mut cursor = Cursor::new(tail);
        self.has_printed = false;
        let mut last_tries = 0;
        // Whether the last stream that was opened came to its end. If so, the container had ended or the log was rotated.
        let mut has_read_all = false;
        loop {
            // A stream also ends cleanly when the log is rotated or the server stops. So the log is complete only if
            // the stream was opened after the run was over.
            let is_over = !self.is_running(run) || self.ended.is_cancelled();
            match self.stream(run, &mut cursor, !is_over).await? {
                End::Complete if is_over => return Ok(()),
                End::Complete => has_read_all = true,
                End::Broken => has_read_all = false,
                End::Unopened => {}
                End::Gone => break,
            }
            last_tries += u32::from(is_over);
            if last_tries > MAX_RETRIES {
                break;
            }
            let _ = timeout(RETRY, self.latest.changed()).await;
        }
        if !self.has_printed {
            return self.print_saved(run).await;
        }
        if !has_read_all {
            screen::eprint(&format!(
                "warning: pod {} has been deleted, so the end of its log may be missing",
                self.source.pod
            ));
        }
        Ok(())
    }

    async fn stream(&mut self, run: &Run, cursor: &mut Cursor, follow: bool) -> anyhow::Result<End> {
        let pods = self.cluster.api::<Pod>();
        let Source {
            pod: name,
            container,
            prefix,
            ..
        } = self.source;
        let previous = self
            .latest
            .borrow()
            .as_ref()
            .is_some_and(|(latest, _)| latest.pod_uid == run.pod_uid && latest.restarts > run.restarts);
        let params = LogParams {
            container: Some(container.clone()),
            follow,
            previous,
            ..cursor.resume()
        };
        let opened = timeout(DRAIN_TIMEOUT * 5, pods.log_stream(name, &params)).await;
        // A log request names a pod but not a run, so the pod is read afterwards to tell which run was opened.
        let Ok(Ok(pod)) = timeout(DRAIN_TIMEOUT * 5, pods.get_opt(name)).await else {
            return Ok(End::Unopened);
        };
        let reached = pod.as_ref().map(|pod| {
            latest_run(self.job, pod, container).map(|(run, _)| (run.pod_uid, run.restarts - i32::from(previous)))
        });
        let stream = match (opened, reached) {
            (_, Some(Some((uid, restarts)))) if uid == run.pod_uid && restarts == run.restarts + 1 && !previous => {
                return Ok(End::Unopened);
            }
            (_, Some(reached)) if reached != Some((run.pod_uid.clone(), run.restarts)) => return Ok(End::Gone),
            (Ok(Ok(stream)), _) => stream,
            (Ok(Err(error)), _) if code(&error) == Some(FORBIDDEN) => {
                self.refusals += 1;
                return if self.refusals < MAX_RETRIES {
                    Ok(End::Unopened)
                } else {
                    Err(plain(error))
                };
            }
            (_, None) => return Ok(End::Gone),
            _ => return Ok(End::Unopened),
        };
        self.refusals = 0;

        let mut stream = std::pin::pin!(stream);
        let mut latest = self.latest.clone();
        let mut deadline = None;
        loop {
            let silence = async {
                let _ = self
                    .ended
                    .run_until_cancelled(latest.wait_for(|latest| *latest != Some((run.clone(), true))))
                    .await;
                sleep(DRAIN_TIMEOUT).await;
            };
            tokio::select! {
                biased;
                line = cursor.next_line(&mut stream) => match line {
                    Ok(Some(line)) => {
                        if cursor.take_gap() {
                            screen::eprint(&format!("warning: the log of pod {name} was rotated while it was not being read, so lines may be missing here"));
                        }
                        prefix.print(&line).await?;
                    }
                    Ok(None) => return Ok(End::Complete),
                    Err(_) => return Ok(End::Broken),
                },
                () = silence => return Ok(End::Broken),
            }
            self.has_printed = true;
            // A parameter server, say, may go on logging after the job has ended.
            if follow
                && self.ended.is_cancelled()
                && self.is_running(run)
                && Instant::now() > *deadline.get_or_insert(Instant::now() + DRAIN_TIMEOUT)
            {
                return Ok(End::Complete);
            }
        }
    }

    /// Prints the saved end of the log, if a failed pod was deleted before any of its log was read.
    async fn print_saved(&self, run: &Run) -> anyhow::Result<()> {
        let kept = async {
            let job = self.cluster.find(&self.job.to_string()).await.ok()?;
            let fault = job
                .status
                .history
                .iter()
                .rfind(|fault| fault.pod == self.source.pod && fault.attempt == run.attempt)?;
            saved::saved_log(self.cluster, &job, fault).await.ok()?
        };
        match kept.await {
            Some(log) => saved::print(&self.source.prefix, &log).await?,
            None => screen::eprint(&format!(
                "note: pod {} was deleted before any of its log was read",
                self.source.pod
            )),
        }
        Ok(())
    }
}
