//! With YuniKorn, each pod describes the whole gang, and YuniKorn reserves room for the gang with placeholder pods.

mod placeholders;

use super::{Gang, PodMetadata, size};
use crate::child_type::Blueprint;
use crate::resource::Resource;
use serde_json::Value;
use tfjob_api::{GangKind, Job, Outline, Role, labels};

pub const RUNTIME_CLASS: Resource = Resource::new("node.k8s.io/v1", "RuntimeClass", "runtimeclasses");
/// The reason with which YuniKorn fails the pods of a gang that has not found room in time. Their application is then
/// over, so only a new attempt can try again.
pub const TIMED_OUT: &str = "ResourceReservationTimeout";
const PARAMETERS: &str = "yunikorn.apache.org/schedulingPolicyParameters";

pub static GANG: Gang = Gang {
    kind: GangKind::YuniKorn,
    object: None,
    max_backoff_seconds: None,
    mark_pod,
    why_queued: |_, _| None,
};

fn mark_pod(blueprint: &Blueprint<Job>, role: &Role, pod: &mut PodMetadata) {
    let Blueprint { job, owner, ledger, .. } = blueprint;
    // Only a new application gets new placeholders.
    pod.labels
        .entry("yunikorn.apache.org/app-id")
        .or_insert(format!("{}-{}", owner.uid, ledger.pod_generation().first_attempt).into());
    pod.add_queue(job, "yunikorn.apache.org/queue");

    // A task group with no members would make all the task groups invalid.
    let members = size::members(&blueprint.without_templates());
    if members.iter().any(|(member, _)| member.label == role.label) {
        pod.annotations
            .insert(labels::YUNIKORN_GROUP.into(), role.label.as_str().into());
    }
    let groups = Value::from_iter(
        members
            .into_iter()
            .map(|(role, count)| placeholders::task_group(blueprint, role, count)),
    );
    pod.annotations
        .insert("yunikorn.apache.org/task-groups".into(), groups.to_string().into());
    let parameters = parameters(job, pod.annotations.get(PARAMETERS).and_then(Value::as_str));
    pod.annotations.insert(PARAMETERS.into(), parameters.into());
}

/// Adds defaults to the scheduling parameters in the template, which take precedence. The default style is `Hard`,
/// since in YuniKorn's own default style a gang that times out is scheduled pod by pod.
fn parameters(job: &Outline, written: Option<&str>) -> String {
    let timeout = job.policy.scheduling().schedule_timeout_seconds;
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
