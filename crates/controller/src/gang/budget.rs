//! kube-batch treats a PodDisruptionBudget as a gang. It finds the pods by their owner, so they need no extra label.

use super::{Gang, size};
use crate::child_type::{Blueprint, Build, ChildType, Lifetime, Scope};
use crate::replica::selector;
use crate::resource::Resource;
use serde_json::{Value, json};
use tfjob_api::{GangKind, Outline};

pub const RESOURCE: Resource = Resource::new("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");

pub static GANG: Gang = Gang {
    kind: GangKind::PodDisruptionBudget,
    object: Some(ChildType {
        event_name: "Pdb",
        lifetime: Lifetime::Run,
        scope,
        build: Build::FromOutline(build),
        patch: Some(|spec, _| Ok(spec)),
        ..ChildType::of(RESOURCE)
    }),
    max_backoff_seconds: None,
    mark_pod: |_, _, _| {},
    why_queued: |_, _| None,
};

fn scope(job: &Outline) -> Option<Scope> {
    let is_wanted = job.gang == Some(GangKind::PodDisruptionBudget) && job.total_replicas() >= 2;
    is_wanted.then_some(Scope::Job)
}

fn build(blueprint: &Blueprint) -> Value {
    let labels = selector(blueprint.job, None);
    json!({
        "metadata": {"labels": labels},
        "spec": {"minAvailable": size::remaining(blueprint).max(1), "selector": {"matchLabels": labels}},
    })
}
