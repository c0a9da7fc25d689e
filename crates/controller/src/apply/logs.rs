//! The actions that read and save logs. None of them can fail a pass: a log that cannot be read is only unknown.

use super::Executor;
use crate::children;
use crate::cluster::{Cluster, LinePosition, LogPart, LogQuery, Request};
use crate::error::ApiError;
use crate::event::Event;
use crate::observe::{FailedRun, FailureLogs, LastLine, LogSource, SaveState, StallQuery};
use crate::replica::main_container;
use crate::resource::Resource;
use futures::future::join_all;
use jiff::Timestamp;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tfjob_api::text;
use tfjob_supervisor::markers;

/// The time limit for reading a failure's log, which delays a restart or the job's outcome. A request to a lost node
/// would otherwise hang for minutes.
const READ_LIMIT: Duration = Duration::from_millis(1500);
/// The time limit for saving that log, which adds to the delay. It is reached only if a webhook on ConfigMaps hangs, or
/// if the API server is this slow for every request.
const SAVE_LIMIT: Duration = Duration::from_secs(2);
/// The time limit for reading a log's last line, which delays all other work on the job.
const LAST_LINE_LIMIT: Duration = Duration::from_secs(2);

impl<C: Cluster> Executor<'_, C> {
    pub(super) async fn read_logs(&self, run: &FailedRun, sources: &[LogSource]) {
        let is_failed_pod = |source: &LogSource| source.pod_uid == run.pod_uid;
        let answers = join_all(sources.iter().map(async |source| {
            if source.has_supervisor
                && let Some(output) = self.cluster.read_output(&source.pod_uid).await
            {
                return Ok(output);
            }
            let log = self.read_end(source, is_failed_pod(source), false).await?;
            if is_failed_pod(source) && log.lines().count() >= LogPart::END_LINES.into() && source.may_hide_cause(&log)
            {
                // A log that is past the limit of a read loses its end, and its beginning would mislead.
                let whole = self.read_end(source, true, true).await.ok();
                return Ok(whole
                    .filter(|whole| whole.ends_with(text::last_lines(&log, 1024)))
                    .unwrap_or(log));
            }
            Ok::<_, ApiError>(log)
        }))
        .await;
        let mut logs = Vec::new();
        let mut given_up = Vec::new();
        let mut was_slow = false;
        for (source, answer) in sources.iter().zip(answers) {
            match answer {
                Ok(log) => logs.push((source, log)),
                Err(error) => {
                    let is_late = error.code == ApiError::TIMED_OUT;
                    was_slow |= is_late;
                    // A peer may well have no log, but a slow one holds up the reads that would follow.
                    if is_failed_pod(source) || is_late {
                        given_up.push((&source.pod, error));
                    }
                }
            }
        }
        if let [(pod, error), others @ ..] = &given_up[..] {
            let more = match others.len() {
                0 => String::new(),
                count => format!(" or those of {count} more"),
            };
            let message =
                format!("could not read the log of pod {pod}{more}, so the fault's cause may be missing: {error}");
            self.warn("FailedReadLog", message);
        }
        let earlier = self
            .cache
            .lock()
            .entry(self.key)
            .and_then(|entry| entry.failure_logs.clone());
        let failure_logs = FailureLogs::new(run.clone(), &logs, earlier.as_deref(), self.now, was_slow);
        self.with_entry(|entry| entry.failure_logs = Some(failure_logs.into()));
    }

    async fn read_end(&self, source: &LogSource, is_urgent: bool, is_whole: bool) -> Result<String, ApiError> {
        let query = LogQuery {
            pod: &source.pod,
            container: &source.container,
            part: LogPart::End {
                is_previous: source.is_previous,
                is_whole,
            },
            position: if is_urgent {
                LinePosition::Front
            } else {
                LinePosition::Back
            },
            limit: READ_LIMIT,
        };
        let log = self.cluster.read_log(&self.job.namespace, query).await?;
        Ok(markers::latest_attempt(&log).to_owned())
    }

    pub(super) async fn save_log(&self, key: &str, config_map: &Value) {
        let save_state = self.save(key, config_map).await;
        self.with_entry(|entry| {
            if let Some(failure_logs) = &mut entry.failure_logs {
                Arc::make_mut(failure_logs).save_state = save_state;
            }
        });
    }

    /// Writes all of the ConfigMap's keys, of which `key` is the one to remember.
    pub(super) async fn save(&self, key: &str, config_map: &Value) -> SaveState {
        let name = &children::saved_logs::name(self.owner);
        let Self { job, owner, .. } = *self;
        let send = |request| {
            self.cluster
                .send_within(SAVE_LIMIT, Resource::CONFIG_MAP, &job.namespace, request)
        };
        let update = Request::SetKeys {
            name,
            owner_uid: &owner.uid,
            data: &config_map["data"],
        };
        let written = match send(update).await {
            Err(error) if error.code == ApiError::NOT_FOUND => send(Request::Create(config_map.clone())).await,
            Err(error) if error.code == ApiError::INVALID => Err(ApiError {
                message: format!("it may not be this job's own: {error}"),
                ..error
            }),
            answer => answer,
        };
        match written {
            Ok(_) => SaveState::Saved(key.into()),
            Err(error) => {
                self.warn("FailedKeepLog", format!("cannot write ConfigMap {name}: {error}"));
                SaveState::Failed
            }
        }
    }

    pub(super) async fn check_stall(&self, query: &StallQuery) {
        let answers = join_all(
            query
                .pods
                .iter()
                .map(async |pod| (pod.clone(), self.last_line_or_error(pod, query.timeout).await)),
        )
        .await;
        let mut warning = answers.iter().find_map(|(pod, last_line)| match last_line {
            LastLine::Unreadable(error) => Some(format!(
                "a hang would go unnoticed, since the log of pod {pod} cannot be read: {error}"
            )),
            _ => None,
        });
        self.with_entry(|entry| {
            let stall_check = Arc::make_mut(entry.stall_check.get_or_insert_default());
            if stall_check.is_unreadable || query.only_confirms {
                warning = None;
            }
            stall_check.record(query, answers, self.now);
        });
        if let Some(message) = warning {
            self.warn("FailedStallCheck", message);
        }
    }

    pub(super) async fn probe(&self, pod: &str, uid: &str, within_seconds: i64) {
        let last_line = self.last_line_or_error(pod, within_seconds).await;
        self.with_pod(uid, |pod| pod.record_probe(last_line, self.now));
    }

    async fn last_line_or_error(&self, pod: &str, timeout: i64) -> LastLine {
        let last_line = self.read_last_line(pod, timeout).await;
        last_line.unwrap_or_else(|error| LastLine::Unreadable(error.message))
    }

    async fn read_last_line(&self, pod: &str, timeout: i64) -> Result<LastLine, ApiError> {
        let job = self.job;
        let container = main_container(job, pod);
        let last_line = |within_seconds| {
            self.cluster.read_log(
                &job.namespace,
                LogQuery {
                    pod,
                    container,
                    part: LogPart::LastLine { within_seconds },
                    position: LinePosition::Back,
                    limit: LAST_LINE_LIMIT,
                },
            )
        };
        if let Some(time) = last_line(Some(timeout)).await?.split_whitespace().next() {
            return Ok(LastLine::Line(time.parse().ok().map(Timestamp::as_second)));
        }
        let is_empty = last_line(None).await?.is_empty();
        Ok(if is_empty {
            LastLine::Nothing
        } else {
            LastLine::OnlyOldLines
        })
    }

    fn warn(&self, reason: &str, message: String) {
        self.cluster.record_event(self.owner, Event::warning(reason, message));
    }
}
