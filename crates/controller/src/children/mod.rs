//! The objects that the controller creates for a job. Building one does no I/O, and happens just before it is sent.

pub mod autoscaler;
mod exec_access;
mod files;
pub mod pod;
pub mod saved_logs;
mod secret;
pub mod service;
pub mod spec_hash;
pub mod supervisor;

use crate::child_type::{Additions, Blueprint, Build, ChildType, Scope};
use crate::gang::{self, kueue};
use crate::object::Metadata;
use crate::observe::JobMeta;
use crate::replica::Replica;
use crate::resource::Resource;
use serde_json::{Value, json};
use std::fmt;
use tfjob_api::{Job, Outline, labels, status::Ledger};

/// Every type of child, in the order of creation. A pod needs its gang object, its Service and what it mounts, and an
/// autoscaler needs its pods.
pub fn types() -> impl Iterator<Item = &'static ChildType> {
    let gangs = gang::ALL.iter().flat_map(|gang| &gang.object);
    [&kueue::TYPE]
        .into_iter()
        .chain(gangs)
        .chain([
            &exec_access::ACCOUNT,
            &exec_access::ROLE,
            &exec_access::BINDING,
            &secret::TYPE,
            &files::TYPE,
        ])
        .chain([&service::TYPE, &pod::TYPE, &autoscaler::TYPE])
}

pub fn type_of(resource: Resource) -> Option<&'static ChildType> {
    types().find(|type_| type_.resource == resource)
}

/// One object that a job should have.
#[derive(Clone, Copy)]
pub struct Child {
    pub type_: &'static ChildType,
    /// The child's replica, or None for a child that belongs to the whole job.
    pub replica: Option<Replica>,
}

impl Child {
    pub fn resource(&self) -> Resource {
        self.type_.resource
    }

    pub fn name(&self, job: &Outline, owner: &JobMeta) -> String {
        match self.replica {
            Some(replica) => replica.name(job),
            None => (self.type_.name)(job, owner),
        }
    }

    /// What an update would write. A null in it stands for a field that must be absent.
    pub fn wanted_contents(&self, blueprint: &Blueprint) -> Option<Value> {
        match self.type_.build {
            Build::FromOutline(build) => Some(build(blueprint)[self.type_.contents].take()),
            Build::FromTemplates(_) => None,
        }
    }

    pub fn build(&self, blueprint: &Blueprint<Job>) -> Value {
        let Blueprint { job, owner, .. } = blueprint;
        let mut object = match self.type_.build {
            Build::FromOutline(build) => build(&blueprint.without_templates()),
            Build::FromTemplates(build) => build(blueprint, self.replica),
        };
        if self.type_.patch.is_some() {
            object["metadata"]["labels"][labels::SPEC_HASH] = spec_hash::of(&object[self.type_.contents]).into();
        }
        drop_nulls(&mut object);
        object["apiVersion"] = self.resource().api_version.into();
        object["kind"] = self.resource().kind.into();
        let metadata = &mut object["metadata"];
        metadata["name"] = self.name(job, owner).into();
        metadata["namespace"] = job.namespace.as_str().into();
        metadata["ownerReferences"] = owner_references(owner.uid.as_str(), job);
        object
    }
}

fn owner_references(uid: &str, job: &Outline) -> Value {
    json!([{
        "apiVersion": job.kind.api_version(),
        "kind": job.kind.profile().kind,
        "name": job.name,
        "uid": uid,
        "controller": true,
        "blockOwnerDeletion": true,
    }])
}

impl PartialEq for Child {
    fn eq(&self, other: &Self) -> bool {
        self.resource() == other.resource() && self.replica == other.replica
    }
}

impl fmt::Debug for Child {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {:?}", self.resource().kind, self.replica)
    }
}

/// Removes null fields. A null quantity means "not set" to its author, but zero to the API server.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, value| !value.is_null());
            map.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// The objects that a new job would get, in the order in which they are created. The job must be buildable.
pub fn render(job: &Job) -> impl Iterator<Item = Value> {
    let owner = JobMeta::new(
        job.kind,
        Metadata {
            uid: "assigned-on-submission".into(),
            ..Metadata::default()
        },
    );
    let ledger = Ledger::default();
    let mut children = Vec::new();
    for type_ in types() {
        match (type_.scope)(job) {
            Some(Scope::Job) => children.push(Child { type_, replica: None }),
            Some(Scope::Replica) => {
                children.extend(Replica::all(job).map(|replica| Child {
                    type_,
                    replica: Some(replica),
                }));
            }
            None => {}
        }
    }
    children.into_iter().map(move |child| {
        child.build(&Blueprint {
            job,
            owner: &owner,
            ledger: &ledger,
            additions: &Additions::default(),
        })
    })
}
