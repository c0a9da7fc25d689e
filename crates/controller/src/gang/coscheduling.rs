//! The coscheduling plugin schedules nothing until all the pods exist, so they are created without waiting for it.

use super::{Gang, PodMetadata, size};
use crate::child_type::{Blueprint, Build, ChildType, Lifetime, Scope};
use crate::resource::Resource;
use serde_json::{Value, json};
use tfjob_api::{GangKind, Job, Role, labels};

pub const POD_GROUP: Resource = Resource::new("scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups");

pub static GANG: Gang = Gang {
    kind: GangKind::Coscheduling,
    object: Some(ChildType {
        is_third_party: true,
        lifetime: Lifetime::Run,
        scope: |job| (job.gang == Some(GangKind::Coscheduling)).then_some(Scope::Job),
        build: Build::FromOutline(build),
        patch: Some(size::patch_pod_group),
        ..ChildType::of(POD_GROUP)
    }),
    max_backoff_seconds: None,
    mark_pod,
    why_queued: |_, _| None,
};

fn build(blueprint: &Blueprint) -> Value {
    let mut group = size::pod_group(blueprint);
    group["spec"]["scheduleTimeoutSeconds"] = json!(blueprint.job.policy.scheduling().schedule_timeout_seconds);
    group
}

fn mark_pod(Blueprint { job, .. }: &Blueprint<Job>, _: &Role, pod: &mut PodMetadata) {
    pod.labels
        .insert(labels::COSCHEDULING_GROUP.into(), job.name.as_str().into());
}
