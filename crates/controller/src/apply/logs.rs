//! The actions that read logs and keep them. None can fail a pass: what could not be had is only unknown.

use super::Executor;
use crate::children;
use crate::cluster::{Cluster, Event, LogPart, LogQuery, Request};
use crate::error::ApiError;
use crate::observed::{Evidence, Heard, Listening, LogSource, Storage, Subject};
use crate::replica::main_container;
use crate::resource::Resource;
use futures::future::join_all;
use jiff::Timestamp;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;

/// A restart or an outcome waits for this. A request to a node that is lost would hang for minutes.
const READ_LIMIT: Duration = Duration::from_millis(1500);
/// And then for this, but only where a webhook on ConfigMaps hangs, or the API server is as slow for everything.
const KEEP_LIMIT: Duration = Duration::from_secs(2);
/// The job's other business waits for this.
const LISTEN_LIMIT: Duration = Duration::from_secs(2);

impl<C: Cluster> Executor<'_, C> {
    pub(super) async fn read_logs(&self, subject: &Subject, sources: &[LogSource]) {
        let answers = join_all(sources.iter().map(|source| {
            let part = LogPart::End {
                is_previous: source.is_previous,
            };
            let query = LogQuery {
                pod: &source.pod,
                container: &source.container,
                part,
            };
            self.cluster
                .within(READ_LIMIT, self.cluster.read_log(&self.blueprint.job.namespace, query))
        }))
        .await;
        let was_slow = answers.iter().any(Option::is_none);
        let logs = Vec::from_iter(
            sources
                .iter()
                .zip(answers)
                .filter_map(|(source, answer)| Some((source, answer?.ok()?))),
        );
        let earlier = self
            .cache
            .lock()
            .family(self.key)
            .and_then(|family| family.evidence.clone());
        let evidence = Evidence::new(subject.clone(), &logs, earlier.as_deref(), self.now, was_slow);
        self.with_family(|family| family.evidence = Some(evidence.into()));
    }

    pub(super) async fn keep_log(&self, key: &str, config_map: &Value) {
        let name = &children::evidence::name(self.blueprint.owner);
        let send = |request| {
            self.cluster
                .send(Resource::CONFIG_MAP, &self.blueprint.job.namespace, request)
        };
        let write = async {
            match send(Request::Merge {
                name,
                patch: config_map.clone(),
            })
            .await
            {
                Err(error) if error.code == ApiError::NOT_FOUND => send(Request::Create(config_map.clone())).await,
                answer => answer,
            }
        };
        let written = self.cluster.within(KEEP_LIMIT, write).await;
        let storage = match written.unwrap_or_else(|| Err(ApiError::unanswered("no answer came in time"))) {
            Ok(_) => Storage::Kept(key.into()),
            Err(error) => {
                self.warn("FailedKeepLog", format!("cannot write ConfigMap {name}: {error}"));
                Storage::Failed
            }
        };
        self.with_family(|family| {
            if let Some(evidence) = &mut family.evidence {
                Arc::make_mut(evidence).storage = storage;
            }
        });
    }

    pub(super) async fn listen(&self, listening: &Listening) {
        let answers = join_all(
            listening
                .pods
                .iter()
                .map(async |pod| (pod.clone(), self.hear(pod, listening.timeout).await)),
        )
        .await;
        let mut trouble = answers.iter().find_map(|(pod, heard)| match heard {
            Heard::Unreadable(error) => Some(format!(
                "a hang would go unnoticed, since the log of pod {pod} cannot be read: {error}"
            )),
            _ => None,
        });
        self.with_family(|family| {
            let pulse = Arc::make_mut(family.pulse.get_or_insert_default());
            if pulse.is_unreadable {
                trouble = None;
            }
            pulse.hear(listening, answers, self.now);
        });
        if let Some(message) = trouble {
            self.warn("FailedStallCheck", message);
        }
    }

    pub(super) async fn probe(&self, pod: &str, uid: &str, within_seconds: i64) {
        let heard = self.hear(pod, within_seconds).await;
        self.with_pod(uid, |pod| pod.record_probe(heard, self.now));
    }

    async fn hear(&self, pod: &str, timeout: i64) -> Heard {
        match self
            .cluster
            .within(LISTEN_LIMIT, self.read_last_line(pod, timeout))
            .await
        {
            Some(Ok(heard)) => heard,
            Some(Err(error)) => Heard::Unreadable(error.message),
            None => Heard::Unreadable("no answer came in time".into()),
        }
    }

    async fn read_last_line(&self, pod: &str, timeout: i64) -> Result<Heard, ApiError> {
        let job = self.blueprint.job;
        let container = main_container(job, pod);
        let last_line = |within_seconds| {
            self.cluster.read_log(
                &job.namespace,
                LogQuery {
                    pod,
                    container,
                    part: LogPart::LastLine { within_seconds },
                },
            )
        };
        if let Some(time) = last_line(Some(timeout)).await?.split_whitespace().next() {
            return Ok(Heard::Line(time.parse().ok().map(Timestamp::as_second)));
        }
        let is_empty = last_line(None).await?.is_empty();
        Ok(if is_empty { Heard::Nothing } else { Heard::OnlyOldLines })
    }

    fn warn(&self, reason: &str, message: String) {
        self.cluster.announce(
            self.blueprint.owner,
            Event {
                is_warning: true,
                reason: reason.into(),
                message,
            },
        );
    }
}
