//! What the engine must know of a type of child. Creating, adopting, updating, deleting, watching and `render` are
//! written once, over these descriptors.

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
    /// Its name in event reasons, as Kubeflow spells them.
    pub event_name: &'static str,
    /// Whether its creation and deletion get an event. Failures always do.
    pub is_announced: bool,
    /// Whether its CRD comes with a scheduler. It may then be missing, and others make such objects too.
    pub is_third_party: bool,
    /// Whether jobs of a kind can have one. If none can, it is not watched.
    pub is_used_by: fn(Kind) -> bool,
    pub lifetime: Lifetime,
    /// The name of one that belongs to the whole job.
    pub name: fn(&Outline, &JobMeta) -> String,
    /// None if the job should have no child of this type.
    pub scope: fn(&Outline) -> Option<Scope>,
    /// The object, less its type, name, namespace and owner.
    pub build: Build,
    /// None for a type that is never updated.
    pub patch: Option<Patcher>,
    /// The field that an update replaces, which most types call `spec`.
    pub contents: &'static str,
    /// Adds what a plan cannot hold, such as a random key, as the object is sent.
    pub complete: fn(&mut Value) -> anyhow::Result<()>,
}

impl ChildType {
    /// What a descriptor leaves unsaid: every kind may have one, which is named after its job and never updated.
    pub const fn of(resource: Resource) -> Self {
        Self {
            resource,
            event_name: resource.kind,
            is_announced: true,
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
    /// From when the job may run until it ends or is suspended.
    Run,
    /// From just before the first pod that needs it until no pod of the job lives on.
    Pods,
    /// From when the job may run until it is deleted.
    Job,
    /// The same, for a type that the controller may not read. It is sent before each batch of pods, and may well exist.
    /// So its name must be one that only this job can have.
    Unwatched,
    /// The rules for replicas decide.
    Replica,
    /// The rules for queues decide.
    Queue,
}

/// What there is one child for, and what it is named after.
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
    /// By the role's label.
    pub placements: BTreeMap<String, Placement>,
    /// By the role's label, what its RuntimeClass adds to each pod's requests. Only YuniKorn must be told.
    pub overheads: BTreeMap<String, BTreeMap<String, Quantity>>,
    /// For a Workload: its class, and that class's value.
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

/// All that children are built from. `J` is the job's outline, or else the whole [`Job`].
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
