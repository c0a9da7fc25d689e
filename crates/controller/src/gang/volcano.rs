//! With Volcano, pods are created only once it has admitted their PodGroup.

use super::{Gang, PodMetadata, size};
use crate::child_type::{Blueprint, Build, ChildType, Lifetime, Scope};
use crate::object::decode;
use crate::observe::{ChildObject, Condition};
use crate::resource::Resource;
use serde::Deserialize;
use serde_json::{Value, json};
use tfjob_api::{GangKind, Job, Outline, Role, labels};

pub const POD_GROUP: Resource = Resource::new("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups");

pub static GANG: Gang = Gang {
    kind: GangKind::Volcano,
    object: Some(ChildType {
        is_third_party: true,
        lifetime: Lifetime::Run,
        scope: |job| (job.gang == Some(GangKind::Volcano)).then_some(Scope::Job),
        build: Build::FromOutline(build),
        patch: Some(patch),
        ..ChildType::of(POD_GROUP)
    }),
    max_backoff_seconds: None,
    mark_pod,
    why_queued,
};

/// Builds the PodGroup. A queue or priority class that `schedulingPolicy` does not set comes from the pod templates, as
/// it does when Volcano creates a PodGroup by itself.
fn build(blueprint: &Blueprint) -> Value {
    let job = blueprint.job;
    let written = job.policy.scheduling().queue.as_deref();
    let annotated = job
        .roles
        .iter()
        .filter_map(|role| role.template_summary.volcano_queue.as_deref());
    let queue = written.into_iter().chain(annotated).find(|queue| !queue.is_empty());
    let mut group = size::pod_group(blueprint);
    group["spec"]["queue"] = queue.unwrap_or("default").into();
    group["spec"]["priorityClassName"] = json!(super::priority_class(job));
    group
}

/// Builds the patch without the queue, which Volcano may have chosen.
fn patch(mut spec: Value, held: &ChildObject) -> serde_json::Result<Value> {
    if let Some(fields) = spec.as_object_mut() {
        fields.remove("queue");
    }
    size::patch_pod_group(spec, held)
}

fn mark_pod(Blueprint { job, .. }: &Blueprint<Job>, role: &Role, pod: &mut PodMetadata) {
    pod.annotations
        .insert(labels::VOLCANO_GROUP.into(), job.name.as_str().into());
    pod.annotations
        .insert(labels::VOLCANO_TASK.into(), role.label.as_str().into());
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    phase: String,
    conditions: Vec<Condition>,
}

pub fn is_pending(group: &ChildObject) -> bool {
    decode::<Status>(&group.status).is_ok_and(|status| status.phase == "Pending")
}

fn why_queued(job: &Outline, group: Option<&ChildObject>) -> Option<String> {
    let waiting = format!("waiting for Volcano to admit PodGroup {}", job.name);
    let Some(group) = group.filter(|group| !group.deleting) else {
        return Some(waiting);
    };
    let status: Status = match decode(&group.status) {
        Ok(status) => status,
        Err(error) => return Some(format!("{waiting}, whose status cannot be read: {error}")),
    };
    if !matches!(status.phase.as_str(), "" | "Pending") {
        return None;
    }
    match status
        .conditions
        .iter()
        .rfind(|condition| condition.is("Unschedulable", "True"))
    {
        Some(condition) if !condition.message.is_empty() => Some(format!("{waiting}: {}", condition.message)),
        _ => Some(waiting),
    }
}
