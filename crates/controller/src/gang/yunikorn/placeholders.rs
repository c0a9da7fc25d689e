//! Describes one role's placeholder pods. Each must be scheduled where the real pod can run, and be at least as large.
//!
//! A rule that places the job's pods near to or apart from one another must do the same for their placeholders. The
//! placeholders cannot have the pods' labels, since a pod would then be kept away from the placeholder that it is to
//! replace. So they have labels of their own, and such a rule is rewritten to select those labels.

use crate::child_type::Blueprint;
use crate::replica::selector;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tfjob_api::json::append;
use tfjob_api::{Job, Role, labels};

const JOB: &str = "training.kubeflow.org/placeholder-job";
const ROLE: &str = "training.kubeflow.org/placeholder-role";
const AFFINITY: &str = "/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution";
const ANTI_AFFINITY: &str = "/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution";
const SPREAD: &str = "/topologySpreadConstraints";

pub fn task_group(
    Blueprint {
        job, owner, additions, ..
    }: &Blueprint<Job>,
    role: &Role,
    count: u32,
) -> Value {
    let mut resources = role.template_summary.requests.clone();
    for (resource, amount) in additions.overheads.get(&role.label).into_iter().flatten() {
        *resources.entry(resource.clone()).or_default() += *amount;
    }
    let own_labels = json!({JOB: owner.uid, ROLE: role.label});
    let mut group = json!({"name": role.label, "minMember": count, "minResource": resources, "labels": own_labels});
    for field in ["nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"] {
        if let Some(value) = job.template(role).spec().get(field) {
            group[field] = value.clone();
        }
    }
    for list in [AFFINITY, ANTI_AFFINITY, SPREAD] {
        let Some(Value::Array(rules)) = group.pointer_mut(list) else {
            continue;
        };
        for mut rule in std::mem::take(rules) {
            let roles = selected_roles(job, &rule);
            if !roles.is_empty() {
                if list == ANTI_AFFINITY {
                    rules.push(about_other_jobs(job, rule.clone()));
                }
                let of_roles = json!({"key": ROLE, "operator": "In", "values": roles});
                rule["labelSelector"] = json!({"matchLabels": {JOB: owner.uid}, "matchExpressions": [of_roles]});
            }
            rules.push(rule);
        }
    }
    group
}

/// The job's roles whose pods the rule selects.
fn selected_roles<'a>(job: &'a Job, rule: &Value) -> Vec<&'a str> {
    let written = Some(&rule["labelSelector"]).filter(|written| written.is_object());
    let written = written.and_then(|written| LabelSelector::deserialize(written).ok());
    let Some(wanted) = written.and_then(|written| Selector::try_from(written).ok()) else {
        return Vec::new();
    };
    let is_selected = |role: &&Role| {
        let read = |map: &Value| BTreeMap::<String, String>::deserialize(map).unwrap_or_default();
        let mut held = read(&job.template(role).metadata()["labels"]);
        held.extend(read(&selector(job, None)));
        held.insert(labels::REPLICA_TYPE.into(), role.label.clone());
        wanted.matches(&held)
    };
    job.roles
        .iter()
        .filter(is_selected)
        .map(|role| role.label.as_str())
        .collect()
}

fn about_other_jobs(job: &Job, mut rule: Value) -> Value {
    let not_this_job = json!({"key": labels::JOB_NAME, "operator": "NotIn", "values": [job.name]});
    append(&mut rule["labelSelector"], "matchExpressions", not_this_job);
    rule
}
