//! The data of the views of one job.

use super::mirror::Source;
use super::problem::{Answer, Problem};
use super::{App, Shared};
use crate::cluster::{Cluster, resource};
use crate::facts::replicas::{self, PodFacts};
use crate::facts::summary::Summary;
use crate::facts::{advice, curves, faults, time_spent};
use crate::job::{self, StoredJob};
use crate::{cli, evidence};
use axum::Json;
use axum::extract::{Query, State};
use k8s_openapi::api::core::v1::Pod;
use serde::Deserialize;
use serde_json::{Value, json};
use tfjob_api::status::State as JobState;
use tfjob_api::text;
use tfjob_stacks::{Frame, Group, Origin};

#[derive(Deserialize)]
pub struct Wanted {
    /// The job's ID.
    job: String,
    /// The key of a kept log, or of kept stacks.
    key: Option<String>,
}

impl App {
    pub(super) fn cluster_in(&self, namespace: &str) -> Result<Cluster, Problem> {
        if !text::has_dns_label_syntax(namespace) {
            return Err(Problem::Missing(format!(
                "{} cannot name a namespace.",
                text::quoted(namespace)
            )));
        }
        Ok(Cluster {
            namespace: namespace.into(),
            ..self.cluster.clone()
        })
    }

    /// Reads the job with this ID, which is `NAMESPACE/KIND/NAME`.
    pub(super) async fn find(&self, id: &str) -> Result<(Cluster, StoredJob), Problem> {
        let missing = || Problem::Missing(format!("There is no job {id}. It may have been deleted."));
        let [namespace, kind, name] = Vec::from_iter(id.split('/'))[..] else {
            return Err(missing());
        };
        let cluster = self.cluster_in(namespace)?;
        let kind = cli::kind(kind)
            .ok()
            .filter(|_| name.split('.').all(text::has_dns_label_syntax));
        let kind = cluster.served(kind.ok_or_else(missing)?)?;
        let object = cluster.jobs(kind).get_opt(name).await?.ok_or_else(missing)?;
        Ok((cluster, StoredJob::new(kind, json!(object))))
    }

    /// Adds the flags with which a command finds the same namespace and cluster as the page.
    fn in_place(&self, command: &str, job: &StoredJob) -> String {
        format!("{command} -n {}{}", job.namespace(), self.cluster_flags)
    }

    /// Splits a line of advice at its backquotes, so that every second part is code.
    fn advice_parts(&self, line: &str, job: &StoredJob) -> Vec<String> {
        let complete = |part: &str| match part.starts_with("kubectl ") {
            true => self.in_place(part, job),
            false => part.into(),
        };
        line.split('`').map(complete).collect()
    }
}

/// What can be done to the job now, as a title and the plugin's command.
fn actions(job: &StoredJob) -> Vec<(&'static str, &'static str)> {
    let state = job.status.state();
    let is_suspended = state == Some(JobState::Suspended);
    let actions = [
        (!job.has_ended(), "Follow its log", "logs -f"),
        (state == Some(JobState::Running), "Open a shell", "shell"),
        (!job.has_ended() && !is_suspended, "Suspend it", "suspend"),
        (is_suspended, "Resume it", "resume"),
        (job.outputs_claim().is_some(), "Fetch its outputs", "pull"),
        (true, "Run it again", "rerun"),
        (true, "Delete it", "delete"),
    ];
    let possible = actions.into_iter().filter(|(is_possible, ..)| *is_possible);
    possible.map(|(_, title, command)| (title, command)).collect()
}

pub async fn overview(State(app): Shared, Query(wanted): Query<Wanted>) -> Answer {
    let (_, job) = app.find(&wanted.job).await?;
    let command = |words: &str| app.in_place(&format!("kubectl train {words} {job}"), &job);
    let spec = job.spec().ok();
    let roles = spec.iter().flat_map(|spec| &spec.roles).filter(|role| role.count > 0);
    let ended = job.status.completion_time.as_ref();
    Ok(Json(json!({
        "row": app.rows(&[&Summary::of(&job)], None).await.pop(),
        "message": job.message(),
        "advice": Vec::from_iter(advice::of(&job).iter().map(|line| app.advice_parts(line, &job))),
        "actions": Vec::from_iter(actions(&job).into_iter().map(|(title, words)| (title, command(words)))),
        "logsCommand": command("logs"),
        "stacksCommand": (job.status.state() == Some(JobState::Running)).then(|| command("stacks")),
        "began": job.created(),
        "ended": ended.map_or(job::now(), |time| time.0.as_second()),
        "attempt": job.status.ledger.attempt(),
        "faults": faults::of(&job),
        "time": time_spent::of(&job),
        "stacks": faults::kept_stacks(&job),
        "roles": Vec::from_iter(roles.map(|role| json!({"name": role.label, "count": role.count}))),
        "decidingRole": spec.as_ref().and_then(|spec| Some(&spec.deciding_role()?.label)),
    })))
}

pub async fn replicas(State(app): Shared, Query(wanted): Query<Wanted>) -> Answer {
    let (cluster, job) = app.find(&wanted.job).await?;
    let source = Source {
        resource: resource::<Pod>(),
        namespace: Some(cluster.namespace),
        selector: Some(job.pod_selector()),
    };
    let read = |text: &str| serde_json::from_str(text).map(PodFacts::of);
    let snapshot = app.pods.snapshot(source, read).await?;
    let pods = || snapshot.objects.iter().map(|pod| &**pod);
    Ok(Json(json!({
        "nodes": replicas::map(&job, pods()),
        "note": replicas::note(&job, pods()),
        "avoidedNodes": job.status.avoided_nodes,
    })))
}

pub async fn curves(State(app): Shared, Query(wanted): Query<Wanted>) -> Answer {
    let (cluster, job) = app.find(&wanted.job).await?;
    Ok(Json(json!({"curves": curves::read(&cluster, &job).await?})))
}

pub async fn kept_log(State(app): Shared, Query(wanted): Query<Wanted>) -> Answer {
    let (cluster, job) = app.find(&wanted.job).await?;
    let log = evidence::text(&cluster, &job, wanted.key.as_ref()).await?;
    let log = log.ok_or(Problem::Missing("That log is no longer kept.".into()))?;
    Ok(Json(json!({"text": text::printable(log.as_bytes())})))
}

pub async fn stacks(State(app): Shared, Query(wanted): Query<Wanted>) -> Answer {
    let (cluster, job) = app.find(&wanted.job).await?;
    let report = evidence::stacks(&cluster, &job, &wanted.key.unwrap_or_default()).await?;
    let frames = |frames: &[Frame]| {
        let frame = |frame: &Frame| json!({"function": frame.function, "place": frame.to_string(), "isUsers": frame.origin == Origin::User});
        Value::from_iter(frames.iter().map(frame))
    };
    let group = |group: &Group| {
        let helpers = group.stacks.helpers.iter();
        let helpers = helpers.map(|helper| json!({"title": helper.title(), "frames": frames(&helper.frames)}));
        json!({"cells": group.cells(), "isOdd": group.is_odd, "frames": frames(&group.stacks.frames), "helpers": Value::from_iter(helpers)})
    };
    Ok(Json(json!({
        "summary": report.summary(),
        "notes": report.notes(),
        "ranksElsewhere": report.ranks_elsewhere,
        "groups": Value::from_iter(report.groups.iter().map(group)),
    })))
}

pub async fn manifest(State(app): Shared, Query(wanted): Query<Wanted>) -> Answer {
    let (_, StoredJob { mut object, .. }) = app.find(&wanted.job).await?;
    for (owner, field) in [
        ("", "status"),
        ("/metadata", "managedFields"),
        ("/metadata", "resourceVersion"),
    ] {
        if let Some(Value::Object(fields)) = object.pointer_mut(owner) {
            fields.remove(field);
        }
    }
    Ok(Json(
        json!({"text": tfjob_manifest::to_yaml(&object).map_err(anyhow::Error::from)?}),
    ))
}
