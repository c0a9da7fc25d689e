//! What the controller must know about a type of child. Creating, adopting, updating, deleting, watching and `render`
//! are each written once, and work for any [`ChildType`].

use crate::observe::{ChildObject, JobMeta};
use crate::replica::Replica;
use crate::resource::Resource;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use tfjob_api::status::Ledger;
use tfjob_api::{Job, Kind, Outline, Quantity};

pub struct ChildType {
    pub resource: Resource,
    /// The type's name in event reasons, as Kubeflow spells them.
    pub event_name: &'static str,
    /// Whether creating or deleting such a child records an event. A failure always records one.
    pub records_events: bool,
    /// Whether the type's CRD comes with a scheduler. The CRD may then be missing, and others create such objects too.
    pub is_third_party: bool,
    /// Whether jobs of a kind can have such a child. If no enabled kind can, the type is not watched.
    pub is_used_by: fn(Kind) -> bool,
    pub lifetime: Lifetime,
    /// Returns the name of a child that belongs to the whole job.
    pub name: fn(&Outline, &JobMeta) -> String,
    /// Returns whether the job has one such child or one for each replica, or None if it should have none.
    pub scope: fn(&Outline) -> Option<Scope>,
    /// Builds the object, without its `apiVersion`, kind, name, namespace and owner.
    pub build: Build,
    /// Builds the patch for an update. It is None for a type that is never updated.
    pub patch: Option<Patcher>,
    /// The field that an update replaces, which most types call `spec`.
    pub contents: &'static str,
    /// Adds what a plan cannot hold, such as a random key, just before the object is sent.
    pub complete: fn(&mut Value) -> anyhow::Result<()>,
}

impl ChildType {
    /// Returns the defaults: every kind may have such a child, which is named after its job and never updated.
    pub const fn of(resource: Resource) -> Self {
        Self {
            resource,
            event_name: resource.kind,
            records_events: true,
            is_third_party: false,
            is_used_by: |_| true,
            lifetime: Lifetime::Run,
            name: |job, _| job.name.clone(),
            scope: |_| None,
            build: Build::FromOutline(|_| Value::Null),
            patch: None,
            contents: "spec",
            complete: |_| Ok(()),
        }
    }

    pub fn is_watched(&self) -> bool {
        self.lifetime != Lifetime::Unwatched
    }
}

/// What a child is built from.
#[derive(Clone, Copy)]
pub enum Build {
    /// The planner can build such a child too, and so can tell whether it is out of date.
    FromOutline(fn(&Blueprint) -> Value),
    /// Such a child is built only as it is created.
    FromTemplates(fn(&Blueprint<Job>, Option<Replica>) -> Value),
}

/// Turns a new spec into the merge patch for an object that has an old one.
pub type Patcher = fn(Value, &ChildObject) -> serde_json::Result<Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// The child exists from when the job may run until the job ends or is suspended.
    Run,
    /// The child exists from just before the first pod that needs it until none of the job's pods is left running.
    Pods,
    /// The child exists from when the job may run until the job is deleted.
    Job,
    /// The child lives as long as with `Job`, but the controller may not read it. Its creation is sent before each
    /// batch of pods, even if it already exists. So its name must be one that only this job can have.
    Unwatched,
    /// The child is a pod, which the planner's rules for replicas create and delete.
    Replica,
    /// The child is a Workload, which the planner's rules for Kueue create and delete.
    Queue,
}

/// Whether there is one child for the job or one for each replica. The child is named after that job or replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Job,
    Replica,
}

/// What a plan has learned that its children must carry, beyond the job's spec.
#[derive(Clone, Debug, Default)]
pub struct Additions {
    pub avoided_nodes: Vec<String>,
    /// The indices of the workers in which the chief may start programs.
    pub hosts: Vec<u32>,
    /// The placement of each role's pods, by the role's label.
    pub placements: BTreeMap<String, Placement>,
    /// What each role's RuntimeClass adds to a pod's requests, by the role's label. Only YuniKorn needs this.
    pub overheads: BTreeMap<String, BTreeMap<String, Quantity>>,
    /// A reference to the Workload's priority class, and that class's value.
    pub priority: Option<(Value, i64)>,
}

/// What a queue or a scheduler adds to one role's pods.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Placement {
    pub labels: Map<String, Value>,
    pub annotations: Map<String, Value>,
    #[serde(alias = "nodeLabels")]
    pub node_selector: Map<String, Value>,
    pub tolerations: Vec<Value>,
    #[serde(skip)]
    pub gate: Option<&'static str>,
}

impl Placement {
    pub fn add(&mut self, other: Self) {
        self.labels.extend(other.labels);
        self.annotations.extend(other.annotations);
        self.node_selector.extend(other.node_selector);
        self.tolerations.extend(other.tolerations);
    }
}

/// Everything that children are built from. `J` is the job's outline, or else the whole [`Job`].
pub struct Blueprint<'a, J = Outline> {
    pub job: &'a J,
    pub owner: &'a JobMeta,
    pub ledger: &'a Ledger,
    pub additions: &'a Additions,
}

impl<'a> Blueprint<'a, Job> {
    pub fn without_templates(&self) -> Blueprint<'a> {
        Blueprint {
            job: &self.job.outline,
            owner: self.owner,
            ledger: self.ledger,
            additions: self.additions,
        }
    }
}
