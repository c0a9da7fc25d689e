//! Kueue, driven through Workloads that the operator makes itself. `plan/queue.rs` says when.

mod placement;
mod status;

pub use placement::{FLAVOR, flavors, mark_pod, placements};
pub use status::Status;

use crate::child_type::{Blueprint, ChildType, Lifetime};
use crate::observed::Header;
use crate::replica::{Replica, selector};
use crate::resource::Resource;
use serde_json::{Map, Value, json};
use tfjob_api::{Job, Kind, ReplicaSet, labels};

const API_VERSION: &str = "kueue.x-k8s.io/v1beta2";
pub const WORKLOAD: Resource = Resource {
    api_version: API_VERSION,
    kind: "Workload",
    plural: "workloads",
};
const WORKLOAD_PRIORITY_CLASS: Resource = Resource {
    api_version: API_VERSION,
    kind: "WorkloadPriorityClass",
    plural: "workloadpriorityclasses",
};
const PRIORITY_CLASS: Resource = Resource {
    api_version: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    plural: "priorityclasses",
};
/// The annotations by which a template asks for a topology, in order of precedence, and their fields in a Workload.
const TOPOLOGY_MODES: [(&str, &str); 3] = [
    ("kueue.x-k8s.io/podset-required-topology", "required"),
    ("kueue.x-k8s.io/podset-preferred-topology", "preferred"),
    ("kueue.x-k8s.io/podset-unconstrained-topology", "unconstrained"),
];
const TOPOLOGY_DETAILS: [(&str, &str); 3] = [
    (
        "kueue.x-k8s.io/podset-slice-required-topology",
        "podSetSliceRequiredTopology",
    ),
    ("kueue.x-k8s.io/podset-slice-size", "podSetSliceSize"),
    ("kueue.x-k8s.io/podset-group-name", "podSetGroupName"),
];

pub static TYPE: ChildType = ChildType {
    is_foreign: true,
    lifetime: Lifetime::Queue,
    name: |_, owner| workload_name(owner),
    // It depends on the job's labels, and not on its spec.
    scope: |_| None,
    build,
    ..ChildType::of(WORKLOAD)
};

/// The name that Kueue would choose, so that two makers cannot both succeed.
pub fn workload_name(owner: &Header) -> String {
    let kind = owner.kind.profile().kind;
    let hash = sha1_smol::Sha1::from([kind, Kind::GROUP, &owner.name, &owner.uid].join("\n"))
        .digest()
        .to_string();
    format!("{}-{}-{hash:.5}", kind.to_lowercase(), owner.name)
}

/// Changes when the job must queue again. Kueue fills in defaults, so the Workload itself cannot be compared.
pub fn demand_hash(job: &Job, owner: &Header) -> String {
    let sets = Vec::from_iter(
        job.sets
            .iter()
            .map(|set| json!([set.label, set.count, set.demand_hash()])),
    );
    tfjob_api::digest(&json!([sets, owner.queue_labels, super::priority_class(job)]))
}

/// Where to find the job's priority. With no name, it is the cluster's default class.
pub fn priority_source(job: &Job, owner: &Header) -> (Resource, Option<String>) {
    match owner.queue_labels.get(labels::KUEUE_PRIORITY) {
        Some(name) => (WORKLOAD_PRIORITY_CLASS, Some(name.clone())),
        None => (PRIORITY_CLASS, super::priority_class(job).map(String::from)),
    }
}

/// A reference to the class and its value, from what [`priority_source`] led to.
pub fn read_priority(resource: Resource, found: &Value) -> Option<(Value, i64)> {
    let class = match found["items"].as_array() {
        Some(all) => all.iter().find(|class| class["globalDefault"] == true)?,
        None => found,
    };
    let group = resource.api_version.split('/').next();
    Some((
        json!({"group": group, "kind": resource.kind, "name": class["metadata"]["name"]}),
        class["value"].as_i64()?,
    ))
}

fn build(
    Blueprint {
        job, owner, guidance, ..
    }: &Blueprint,
    _: Option<Replica>,
) -> Value {
    let mut marks = selector(job, None);
    marks[labels::SPEC_HASH] = demand_hash(job, owner).into();
    marks["kueue.x-k8s.io/job-uid"] = owner.uid.as_str().into();
    let for_provisioning = owner
        .annotations
        .iter()
        .filter(|(key, _)| key.starts_with("provreq.kueue.x-k8s.io/"));
    let annotations = Map::from_iter(for_provisioning.map(|(key, value)| (key.clone(), value.as_str().into())));
    let time_limit = owner
        .queue_labels
        .get(labels::KUEUE_TIME_LIMIT)
        .and_then(|seconds| seconds.parse::<i32>().ok());
    let (class, priority) = guidance.priority.clone().unwrap_or_default();
    json!({
        "metadata": {"labels": marks, "annotations": annotations},
        "spec": {
            "queueName": owner.queue_labels.get(labels::KUEUE_QUEUE),
            "priorityClassRef": class,
            "priority": priority,
            "maximumExecutionTimeSeconds": time_limit,
            "podSets": Vec::from_iter(job.sets.iter().filter(|set| set.count > 0).map(pod_set)),
        },
    })
}

fn pod_set(set: &ReplicaSet) -> Value {
    let mut spec = set.template.spec().clone();
    for list in ["initContainers", "containers"] {
        for container in spec
            .get_mut(list)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
            .filter_map(Value::as_object_mut)
        {
            // A queue has no use for these, which may hold a whole script, or a secret.
            container.retain(|field, _| !["command", "args", "env", "envFrom"].contains(&field.as_str()));
        }
    }
    let metadata = set.template.metadata();
    let template =
        json!({"metadata": {"labels": metadata["labels"], "annotations": metadata["annotations"]}, "spec": spec});
    json!({"name": set.label, "count": set.count, "template": template, "topologyRequest": topology_request(&metadata["annotations"])})
}

fn topology_request(annotations: &Value) -> Value {
    let written = |(annotation, field): &(&str, &'static str)| Some((*field, annotations[annotation].as_str()?));
    let mut request = json!({"podIndexLabel": labels::REPLICA_INDEX});
    for (field, text) in TOPOLOGY_MODES
        .iter()
        .find_map(written)
        .into_iter()
        .chain(TOPOLOGY_DETAILS.iter().filter_map(written))
    {
        // A value of the wrong form goes as it is, for the API server to refuse.
        request[field] = match field {
            "unconstrained" | "podSetSliceSize" => text.parse().unwrap_or(text.into()),
            _ => text.into(),
        };
    }
    request
}
