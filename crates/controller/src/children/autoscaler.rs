//! The HorizontalPodAutoscaler of an elastic job.

use crate::child_type::{Blueprint, Build, ChildType, Lifetime, Scope};
use crate::replica::selector;
use crate::resource::Resource;
use serde_json::{Value, json};

pub const RESOURCE: Resource = Resource::new("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers");

pub static TYPE: ChildType = ChildType {
    is_used_by: |kind| kind.profile().autoscaled,
    lifetime: Lifetime::Run,
    scope: |job| job.framework.autoscaler(job).map(|_| Scope::Job),
    build: Build::FromOutline(build),
    patch: Some(|spec, _| Ok(spec)),
    ..ChildType::of(RESOURCE)
};

fn build(Blueprint { job, .. }: &Blueprint) -> Value {
    json!({"metadata": {"labels": selector(job, None)}, "spec": job.framework.autoscaler(job)})
}
