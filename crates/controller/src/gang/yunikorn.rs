//! YuniKorn. Each pod describes the whole gang, for which YuniKorn then holds room with placeholder pods.

use super::{Gang, PodMarks, size};
use crate::child_type::Blueprint;
use crate::replica::selector;
use crate::resource::Resource;
use serde_json::{Map, Value, json};
use tfjob_api::{GangKind, Job, ReplicaSet, labels};

pub const RUNTIME_CLASS: Resource = Resource {
    api_version: "node.k8s.io/v1",
    kind: "RuntimeClass",
    plural: "runtimeclasses",
};
/// The reason with which YuniKorn fails the pods of a gang that has not found room in time. Their application is then
/// over, so only a new attempt can try again.
pub const TIMED_OUT: &str = "ResourceReservationTimeout";
const PARAMETERS: &str = "yunikorn.apache.org/schedulingPolicyParameters";
const PLACEMENT_BY_LABELS: [&str; 2] = ["affinity", "topologySpreadConstraints"];

pub static GANG: Gang = Gang {
    kind: GangKind::YuniKorn,
    object: None,
    max_backoff_seconds: None,
    mark_pod,
    why_queued: |_, _| None,
};

fn mark_pod(blueprint: &Blueprint, set: &ReplicaSet, pod: &mut PodMarks) {
    let Blueprint { job, owner, ledger, .. } = blueprint;
    // Only a new application gets new placeholders.
    pod.labels
        .entry("yunikorn.apache.org/app-id")
        .or_insert(format!("{}-{}", owner.uid, ledger.attempt).into());
    pod.add_queue(job, "yunikorn.apache.org/queue");

    // One group with no members would void them all.
    let members = size::members(blueprint);
    if members.iter().any(|(member, _)| member.label == set.label) {
        pod.annotations
            .insert(labels::YUNIKORN_GROUP.into(), set.label.as_str().into());
    }
    let groups = Value::from_iter(
        members
            .into_iter()
            .map(|(set, count)| task_group(blueprint, set, count)),
    );
    pod.annotations
        .insert("yunikorn.apache.org/task-groups".into(), groups.to_string().into());
    let parameters = parameters(job, pod.annotations.get(PARAMETERS).and_then(Value::as_str));
    pod.annotations.insert(PARAMETERS.into(), parameters.into());
}

/// What the template has written wins. In YuniKorn's own default style, a gang that times out is placed pod by pod.
fn parameters(job: &Job, written: Option<&str>) -> String {
    let policy = job.policy.scheduling_policy.as_ref();
    let timeout = policy.and_then(|policy| policy.schedule_timeout_seconds);
    let defaults = [
        (
            "placeholderTimeoutInSeconds",
            timeout.map(|seconds| seconds.to_string()),
        ),
        ("gangSchedulingStyle", Some("Hard".into())),
    ];
    let mut parameters = Vec::from_iter(written.map(String::from));
    for (name, value) in defaults {
        if !written.is_some_and(|written| written.contains(name)) {
            parameters.extend(value.map(|value| format!("{name}={value}")));
        }
    }
    parameters.join(" ")
}

/// A placeholder must land where the real pod can, and be no smaller.
fn task_group(Blueprint { job, guidance, .. }: &Blueprint, set: &ReplicaSet, count: u32) -> Value {
    let mut resources = set.requests().clone();
    for (resource, amount) in guidance.overheads.get(&set.label).into_iter().flatten() {
        *resources.entry(resource.clone()).or_default() += *amount;
    }
    let mut group = json!({"name": set.label, "minMember": count, "minResource": resources});
    for field in ["nodeSelector", "tolerations"].into_iter().chain(PLACEMENT_BY_LABELS) {
        if let Some(value) = set.template.spec().get(field) {
            group[field] = value.clone();
        }
    }
    let labels = placement_labels(job, set);
    if !labels.is_empty() {
        group["labels"] = labels.into();
    }
    group
}

/// The pods' labels that a rule of placement mentions. With others, a placeholder might pass for a pod of the job.
fn placement_labels(job: &Job, set: &ReplicaSet) -> Map<String, Value> {
    let templates = job.sets.iter().map(|set| set.template.spec());
    let rules = String::from_iter(templates.flat_map(|spec| PLACEMENT_BY_LABELS.map(|field| spec[field].to_string())));
    let mut labels = set.template.metadata()["labels"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    labels.extend(selector(job, None).as_object().cloned().unwrap_or_default());
    labels.insert(labels::REPLICA_TYPE.into(), set.label.as_str().into());
    labels.retain(|key, _| rules.contains(&format!("\"{key}\"")));
    labels
}
