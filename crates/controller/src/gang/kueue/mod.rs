//! Queues jobs in Kueue, through Workloads that the operator creates itself. `plan/children/enqueue.rs` decides when to
//! create one, and `plan/children/workload.rs` when to update or delete it.

mod placement;
mod status;
mod topology;

pub use placement::{FLAVOR, flavors, mark_pod, placements};
pub use status::Status;
pub use topology::group_offset;

use crate::child_type::{Blueprint, Build, ChildType, Lifetime};
use crate::observe::JobMeta;
use crate::replica::{Replica, selector};
use crate::resource::Resource;
use serde_json::{Map, Value, json};
use tfjob_api::status::Ledger;
use tfjob_api::{Job, Kind, Outline, Role, labels};

const API_VERSION: &str = "kueue.x-k8s.io/v1beta2";
/// The API server's list of Kueue's resources, which anyone may read. It exists only where Kueue is installed.
pub const DISCOVERY: Resource = Resource::new(API_VERSION, "APIResourceList", "discovery");
pub const WORKLOAD: Resource = Resource::new(API_VERSION, "Workload", "workloads");
pub const WORKLOAD_PRIORITY_CLASS: Resource =
    Resource::new(API_VERSION, "WorkloadPriorityClass", "workloadpriorityclasses");
const PRIORITY_CLASS: Resource = Resource::new("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses");
/// The WorkloadPriorityClass of jobs that name none, if a class of this name exists.
pub const DEFAULT_CLASS: &str = "default";

pub static TYPE: ChildType = ChildType {
    is_third_party: true,
    lifetime: Lifetime::Queue,
    name: |_, owner| workload_name(owner),
    // Whether a job has a Workload depends on its labels, and not on its spec.
    scope: |_| None,
    build: Build::FromTemplates(build),
    ..ChildType::of(WORKLOAD)
};

/// The name that Kueue would give the Workload, so that Kueue and the operator cannot both create one.
pub fn workload_name(owner: &JobMeta) -> String {
    let kind = owner.kind.profile().kind;
    let hash = sha1_smol::Sha1::from([kind, Kind::GROUP, &owner.name, &owner.uid].join("\n"))
        .digest()
        .to_string();
    format!("{}-{}-{hash:.5}", kind.to_lowercase(), owner.name)
}

/// The queue that the job's label names. Kueue treats an empty label as no label.
pub fn labelled_queue(owner: &JobMeta) -> Option<&str> {
    let label = owner.queue_labels.get(labels::KUEUE_QUEUE);
    label.map(String::as_str).filter(|name| !name.is_empty())
}

/// The job's queue. A job that has lost its label stays in the queue that it named last.
pub fn queue_name<'a>(owner: &'a JobMeta, ledger: &'a Ledger) -> Option<&'a str> {
    labelled_queue(owner).or(ledger.queue.as_ref().map(|record| record.name.as_str()))
}

/// A hash that changes when the job must queue again. Kueue fills in defaults, so Workloads cannot be compared.
pub fn demand_hash(job: &Outline, owner: &JobMeta, ledger: &Ledger) -> String {
    let roles = Vec::from_iter(
        job.roles
            .iter()
            .map(|role| json!([role.label, role.count, role.template_summary.demand_hash])),
    );
    let mut queue_labels = owner.queue_labels.clone();
    queue_labels.extend(queue_name(owner, ledger).map(|name| (labels::KUEUE_QUEUE.into(), name.into())));
    tfjob_api::digest(&json!([roles, queue_labels, super::priority_class(job)]))
}

/// The PriorityClass to read if no WorkloadPriorityClass applies. No name means the cluster's default class.
pub fn pods_priority_source(job: &Outline) -> (Resource, Option<String>) {
    (PRIORITY_CLASS, super::priority_class(job).map(String::from))
}

/// Returns a reference to a PriorityClass or a WorkloadPriorityClass, and the class's value.
pub fn read_priority(resource: Resource, class: &Value) -> Option<(Value, i64)> {
    let group = resource.api_version.split('/').next();
    Some((
        json!({"group": group, "kind": resource.kind, "name": class["metadata"]["name"]}),
        class["value"].as_i64()?,
    ))
}

fn build(
    Blueprint {
        job,
        owner,
        ledger,
        additions,
    }: &Blueprint<Job>,
    _: Option<Replica>,
) -> Value {
    let mut own_labels = selector(job, None);
    own_labels[labels::SPEC_HASH] = demand_hash(job, owner, ledger).into();
    own_labels["kueue.x-k8s.io/job-uid"] = owner.uid.as_str().into();
    let for_provisioning = owner
        .annotations
        .iter()
        .filter(|(key, _)| key.starts_with("provreq.kueue.x-k8s.io/"));
    let annotations = Map::from_iter(for_provisioning.map(|(key, value)| (key.clone(), value.as_str().into())));
    let time_limit = owner
        .queue_labels
        .get(labels::KUEUE_TIME_LIMIT)
        .and_then(|seconds| seconds.parse::<i32>().ok());
    let (class, priority) = additions.priority.clone().unwrap_or_default();
    json!({
        "metadata": {"labels": own_labels, "annotations": annotations},
        "spec": {
            "queueName": queue_name(owner, ledger),
            "priorityClassRef": class,
            "priority": priority,
            "maximumExecutionTimeSeconds": time_limit,
            "podSets": Vec::from_iter(job.roles.iter().filter(|role| role.count > 0).map(|role| pod_set(job, role))),
        },
    })
}

fn pod_set(job: &Job, role: &Role) -> Value {
    let mut spec = job.template(role).spec().clone();
    for list in ["initContainers", "containers"] {
        for container in spec
            .get_mut(list)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
            .filter_map(Value::as_object_mut)
        {
            // Kueue does not need these fields, which may hold a whole script or a secret.
            container.retain(|field, _| !["command", "args", "env", "envFrom"].contains(&field.as_str()));
        }
    }
    let metadata = job.template(role).metadata();
    let template =
        json!({"metadata": {"labels": metadata["labels"], "annotations": metadata["annotations"]}, "spec": spec});
    json!({"name": role.label, "count": role.count, "template": template, "topologyRequest": topology::request(job, role)})
}
