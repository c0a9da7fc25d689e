//! YuniKorn. Each pod describes the whole gang, for which YuniKorn then holds room with placeholder pods.

use super::{Gang, PodMarks, size};
use crate::child_type::Blueprint;
use serde_json::{Value, json};
use tfjob_api::{GangKind, ReplicaSet, labels};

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
    let groups = Value::from_iter(members.into_iter().map(|(set, count)| task_group(set, count)));
    pod.annotations
        .insert("yunikorn.apache.org/task-groups".into(), groups.to_string().into());
    if let Some(seconds) = job
        .policy
        .scheduling_policy
        .as_ref()
        .and_then(|policy| policy.schedule_timeout_seconds)
    {
        let parameters = format!("placeholderTimeoutInSeconds={seconds}");
        pod.annotations
            .entry("yunikorn.apache.org/schedulingPolicyParameters")
            .or_insert(parameters.into());
    }
}

/// A placeholder must land where the real pod can.
fn task_group(set: &ReplicaSet, count: u32) -> Value {
    let mut group = json!({"name": set.label, "minMember": count, "minResource": set.requests()});
    for field in ["nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"] {
        if let Some(value) = set.template.spec().get(field) {
            group[field] = value.clone();
        }
    }
    group
}
