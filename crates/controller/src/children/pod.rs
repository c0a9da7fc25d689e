//! A replica's pod.

use super::{Replica, selector};
use serde_json::{Map, Value, json};
use tfjob_api::{GangKind, Job, ReplicaSet, RestartPolicy, labels};

pub fn build(job: &Job, replica: Replica, attempt: u32) -> Value {
    let set = replica.set(job);
    let mut spec = set.template.spec().as_object().cloned().map_or_else(|| json!({}), Value::Object);
    drop_nulls(&mut spec);
    spec["restartPolicy"] = restart_policy(job, set).to_string().into();
    if set.template.text("schedulerName").is_none() {
        spec["schedulerName"] = job.scheduler.as_str().into();
    }
    if job.policy.has_one_service() {
        spec["hostname"] = replica.name(job).into();
        spec["subdomain"] = job.name.as_str().into();
    }

    let profile = job.kind.profile();
    let environment = job.framework.environment(job, set, replica.index);
    let containers = spec["containers"].as_array_mut().into_iter().flatten();
    for container in containers.filter_map(Value::as_object_mut) {
        let is_main = container.get("name").is_some_and(|name| name == profile.container);
        if is_main {
            container.entry("terminationMessagePolicy").or_insert_with(|| "FallbackToLogsOnError".into());
            let ports = container.get("ports").and_then(Value::as_array);
            if !ports.is_some_and(|ports| ports.iter().any(|port| port["containerPort"] == set.port)) {
                append(container, "ports", json!({"name": profile.port_name, "containerPort": set.port}));
            }
        }
        for (name, value) in environment.iter().filter(|_| is_main || profile.shares_environment) {
            append(container, "env", json!({"name": name, "value": value}));
        }
        if job.policy.restarts_whole_job() {
            append(container, "env", json!({"name": "JOB_ATTEMPT", "value": attempt.to_string()}));
        }
    }
    let mut pod = json!({"metadata": metadata(job, replica, attempt)});
    pod["spec"] = spec;
    pod
}

/// The kubelet restarts containers only where the operator has no say in it.
fn restart_policy(job: &Job, set: &ReplicaSet) -> RestartPolicy {
    let by_operator = job.policy.restarts_whole_job() || job.policy.pod_failure_policy.is_some();
    match &set.restart_policy {
        policy @ (RestartPolicy::Always | RestartPolicy::OnFailure) if !by_operator => policy.clone(),
        _ => RestartPolicy::Never,
    }
}

fn metadata(job: &Job, replica: Replica, attempt: u32) -> Value {
    let set = replica.set(job);
    let written = set.template.metadata();
    let copy = |field: &str| written[field].as_object().cloned().unwrap_or_default();
    let (mut pod_labels, mut annotations) = (copy("labels"), copy("annotations"));
    if let Value::Object(selector) = selector(job, Some(replica)) {
        pod_labels.extend(selector);
    }
    pod_labels.insert(labels::ATTEMPT.into(), attempt.to_string().into());
    if job.deciding_set().is_some_and(|deciding| deciding.role == set.role)
        && (set.role.is_chief() || replica.index == 0)
    {
        pod_labels.insert(labels::JOB_ROLE.into(), "master".into());
    }
    if job.gang == Some(GangKind::Volcano) {
        annotations.insert(labels::VOLCANO_GROUP.into(), job.name.as_str().into());
        annotations.insert(labels::VOLCANO_TASK.into(), set.label.as_str().into());
    } else if job.gang == Some(GangKind::Coscheduling) {
        pod_labels.insert(labels::COSCHEDULING_GROUP.into(), job.name.as_str().into());
    }
    let annotations = (!annotations.is_empty()).then_some(annotations);
    let mut metadata = json!({"labels": pod_labels, "annotations": annotations, "finalizers": written["finalizers"]});
    drop_nulls(&mut metadata);
    metadata
}

fn append(container: &mut Map<String, Value>, list: &str, item: Value) {
    if let Value::Array(items) = container.entry(list).or_insert_with(|| json!([])) {
        items.push(item);
    }
}

/// A null quantity means "not set" to its author, but zero to the API server.
pub(super) fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, value| !value.is_null());
            map.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
