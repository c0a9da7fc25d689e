//! A job as the cluster holds it.

use anyhow::Context;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use std::fmt;
use tfjob_api::status::{JobStatus, State};
use tfjob_api::{Job, Kind, Role, Settings, admission, labels, text};

#[derive(Clone)]
pub struct StoredJob {
    pub kind: Kind,
    pub object: Value,
    pub status: JobStatus,
}

impl StoredJob {
    pub fn new(kind: Kind, object: Value) -> Self {
        let status = JobStatus::deserialize(&object["status"]).unwrap_or_else(|error| JobStatus {
            message: object
                .get("status")
                .map(|_| format!("its status cannot be read: {error}")),
            ..JobStatus::default()
        });
        Self { kind, object, status }
    }

    fn metadata(&self, field: &str) -> &str {
        self.object["metadata"][field].as_str().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.metadata("name")
    }

    pub fn namespace(&self) -> &str {
        self.metadata("namespace")
    }

    pub fn uid(&self) -> &str {
        self.metadata("uid")
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.object["metadata"]["annotations"][key].as_str()
    }

    /// The name of the claim with the job's working folder.
    pub fn outputs_claim(&self) -> Option<&str> {
        self.object["metadata"]["labels"][labels::OUTPUTS].as_str()
    }

    /// When the job was created, in seconds since 1970.
    pub fn created(&self) -> i64 {
        self.metadata("creationTimestamp")
            .parse()
            .map_or(0, Timestamp::as_second)
    }

    /// A pod's name without the job's, such as `worker-0`.
    pub fn replica_of<'a>(&self, pod: &'a str) -> &'a str {
        pod.strip_prefix(self.name()).unwrap_or(pod).trim_start_matches('-')
    }

    /// Reads the job's spec, with the operator's default settings.
    pub fn spec(&self) -> anyhow::Result<Job> {
        Ok(admission::read(self.kind, &self.object, &Settings::default())?)
    }

    pub fn has_ended(&self) -> bool {
        self.status.state().is_some_and(State::is_final)
    }

    /// The name of the job's state, or `Submitted` if no operator has given it one yet.
    pub fn state(&self) -> &'static str {
        self.status.state().map_or("Submitted", State::as_str)
    }

    /// The job's state, reason and message in one line, such as `Created (ImagePullBackOff): pod a-0: cannot pull`.
    pub fn status_line(&self) -> String {
        let mut line = self.state().to_owned();
        if let Some(reason) = self
            .status
            .reason
            .clone()
            .map(String::from)
            .filter(|reason| reason != self.state())
        {
            line += &format!(" ({reason})");
        }
        if let Some(message) = self.message() {
            line += &format!(": {message}");
        }
        line
    }

    pub fn message(&self) -> Option<&str> {
        let status = &self.status;
        // Kubeflow's operator writes its message only in the conditions.
        let condition = status
            .conditions
            .last()
            .filter(|_| status.observed_generation.is_none());
        status
            .message
            .as_deref()
            .or(condition.map(|condition| condition.message.as_str()))
    }

    pub fn pod_selector(&self) -> String {
        format!(
            "{}={},{}={}",
            labels::JOB_NAME,
            self.name(),
            labels::OPERATOR_NAME,
            self.kind.profile().controller
        )
    }

    /// Whether this job owns the pod. An earlier job of the same name may have left pods that are still terminating.
    pub fn owns(&self, pod: &k8s_openapi::api::core::v1::Pod) -> bool {
        pod.metadata
            .owner_references
            .iter()
            .flatten()
            .any(|owner| owner.uid == self.uid())
    }
}

impl fmt::Display for StoredJob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.profile().kind.to_lowercase(), self.name())
    }
}

/// A generated name without its random suffix.
pub fn without_suffix(name: &str) -> &str {
    match name.rsplit_once('-') {
        Some((stem, suffix)) if suffix.len() == 5 && suffix.parse::<u32>().is_ok() => stem,
        _ => name,
    }
}

/// The time in seconds since 1970.
pub fn now() -> i64 {
    Timestamp::now().as_second()
}

pub fn seconds_since(time: Timestamp) -> i64 {
    (now() - time.as_second()).max(0)
}

/// How many accelerators a job's pods ask for in all, apart from those that they claim through DRA.
pub fn gpus(job: &Job) -> i64 {
    let mut total = 0i64;
    for role in &job.roles {
        let requests = role.template_summary.requests.iter();
        for (_, amount) in requests.filter(|(resource, _)| tfjob_api::is_accelerator(resource)) {
            total = total.saturating_add(amount.whole_units().saturating_mul(role.count.into()));
        }
    }
    total
}

/// Finds the role that the user named, in any letter case.
pub fn role_named<'a>(stored: &StoredJob, job: &'a Job, wanted: &str) -> anyhow::Result<&'a Role> {
    let found = job.roles.iter().find(|role| role.label.eq_ignore_ascii_case(wanted));
    found.with_context(|| {
        let roles = text::alternatives(&Vec::from_iter(job.roles.iter().map(|role| role.label.as_str())));
        format!("{stored} has no role {wanted}; write {roles}")
    })
}
