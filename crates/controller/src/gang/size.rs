//! The size of a gang. Finished replicas do not count, since a scheduler must not wait for pods that will never return.

use crate::child_type::Blueprint;
use crate::object::decode;
use crate::observe::ChildObject;
use crate::replica::selector;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tfjob_api::status::Ledger;
use tfjob_api::{Quantity, Role};

fn remaining_of(ledger: &Ledger, role: &Role) -> u32 {
    role.count.saturating_sub(ledger.count_finished(&role.name))
}

pub fn remaining(Blueprint { job, ledger, .. }: &Blueprint) -> u32 {
    job.roles.iter().map(|role| remaining_of(ledger, role)).sum()
}

fn min_members(blueprint: &Blueprint) -> u32 {
    let total = blueprint.job.total_replicas();
    let written = blueprint.job.policy.scheduling().min_available;
    let wanted = written.map_or(total, |count| count.max(0).unsigned_abs());
    wanted.saturating_sub(total - remaining(blueprint)).max(1)
}

fn min_resources(blueprint: &Blueprint) -> BTreeMap<String, Quantity> {
    let job = blueprint.job;
    let mut resources = BTreeMap::new();
    if let Some(written) = job.policy.scheduling().min_resources.as_ref() {
        for (name, amount) in written {
            resources.insert(name.clone(), Quantity::from_json(amount).unwrap_or_default());
        }
        return resources;
    }
    for (role, count) in members(blueprint) {
        for (resource, amount) in &role.template_summary.requests {
            *resources.entry(resource.clone()).or_default() += *amount * count;
        }
    }
    resources
}

/// The roles of the pods that must start together, and how many of each.
pub fn members<'a>(blueprint: &Blueprint<'a>) -> Vec<(&'a Role, u32)> {
    let mut uncounted = min_members(blueprint);
    let mut members = Vec::new();
    for role in &blueprint.job.roles {
        let count = remaining_of(blueprint.ledger, role).min(uncounted);
        uncounted -= count;
        if count > 0 {
            members.push((role, count));
        }
    }
    members
}

/// Builds the fields that every type of PodGroup has: the gang's size, and the job's annotations.
pub fn pod_group(blueprint: &Blueprint) -> Value {
    let resources = Some(min_resources(blueprint)).filter(|resources| !resources.is_empty());
    let annotations = Some(&blueprint.owner.annotations).filter(|annotations| !annotations.is_empty());
    json!({
        "metadata": {"labels": selector(blueprint.job, None), "annotations": annotations},
        "spec": {"minMember": min_members(blueprint), "minResources": resources},
    })
}

/// Builds a PodGroup's merge patch. Such a patch keeps what it does not name, so unwanted resources are set to null.
pub fn patch_pod_group(mut spec: Value, held: &ChildObject) -> serde_json::Result<Value> {
    let held: Value = decode(&held.spec)?;
    if let (Value::Object(wanted), Value::Object(held)) = (&mut spec["minResources"], &held["minResources"]) {
        for name in held.keys() {
            wanted.entry(name).or_insert(Value::Null);
        }
    }
    Ok(spec)
}
