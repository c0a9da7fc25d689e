//! The objects that a job gets. Building them is pure, and is put off until each is about to be sent.

mod companion;
mod pod;
mod service;

pub use companion::Companion;

use crate::cluster::Resource;
use crate::observed::Header;
use serde_json::{Value, json};
use tfjob_api::{Job, Kind, ReplicaSet, labels, status::Ledger};

/// One replica: a position in [`Job::sets`], and an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Replica {
    pub set: usize,
    pub index: u32,
}

impl Replica {
    pub fn all(job: &Job) -> impl Iterator<Item = Replica> {
        job.sets.iter().enumerate().flat_map(|(set, spec)| (0..spec.count).map(move |index| Replica { set, index }))
    }

    /// The replica that a pod or Service of this name belongs to. Names cannot be edited, and labels can.
    pub fn named(job: &Job, name: &str) -> Option<Replica> {
        let (label, digits) = split_name(job, name)?;
        let set = job.sets.iter().position(|set| set.label == label)?;
        let is_canonical = digits == "0" || !digits.starts_with('0');
        let index = digits.parse().ok().filter(|index| is_canonical && *index < job.sets[set].count)?;
        Some(Replica { set, index })
    }

    pub fn set(self, job: &Job) -> &ReplicaSet {
        &job.sets[self.set]
    }

    pub fn name(self, job: &Job) -> String {
        job.replica_name(self.set(job), self.index)
    }
}

/// The role and the index in a child's name.
pub fn split_name<'a>(job: &Job, name: &'a str) -> Option<(&'a str, &'a str)> {
    name.strip_prefix(&job.name)?.strip_prefix('-')?.rsplit_once('-')
}

#[derive(Clone, Debug, PartialEq)]
pub enum Child {
    Pod { replica: Replica, attempt: u32 },
    ReplicaService(Replica),
    JobService,
    Companion(Companion),
}

impl Child {
    pub fn resource(&self) -> Resource {
        match self {
            Self::Pod { .. } => Resource::Pod,
            Self::ReplicaService(_) | Self::JobService => Resource::Service,
            Self::Companion(companion) => companion.resource,
        }
    }

    pub fn name(&self, job: &Job) -> String {
        match self {
            Self::Pod { replica, .. } | Self::ReplicaService(replica) => replica.name(job),
            Self::JobService | Self::Companion(_) => job.name.clone(),
        }
    }

    pub fn build(&self, job: &Job, owner: &Header) -> Value {
        let mut object = match self {
            Self::Pod { replica, attempt } => pod::build(job, *replica, *attempt),
            Self::ReplicaService(replica) => service::build(job, owner, Some(*replica)),
            Self::JobService => service::build(job, owner, None),
            Self::Companion(companion) => companion.build(job, owner),
        };
        let names = self.resource().names();
        object["apiVersion"] = names.api_version.into();
        object["kind"] = names.kind.into();
        let metadata = &mut object["metadata"];
        metadata["name"] = self.name(job).into();
        metadata["namespace"] = job.namespace.as_str().into();
        metadata["ownerReferences"] = json!([{
            "apiVersion": Kind::API_VERSION,
            "kind": job.kind.profile().kind,
            "name": job.name,
            "uid": owner.uid,
            "controller": true,
            "blockOwnerDeletion": true,
        }]);
        object
    }
}

/// The labels that select all of a job's pods, or one replica's.
pub fn selector(job: &Job, replica: Option<Replica>) -> Value {
    let mut selector = json!({labels::OPERATOR_NAME: job.kind.profile().controller, labels::JOB_NAME: job.name});
    if let Some(replica) = replica {
        selector[labels::REPLICA_TYPE] = replica.set(job).label.as_str().into();
        selector[labels::REPLICA_INDEX] = replica.index.to_string().into();
    }
    selector
}

/// The objects that a new job would get, in the order in which they are created. The job must be buildable.
pub fn render(job: &Job) -> impl Iterator<Item = Value> {
    let metadata = crate::object::Metadata { uid: "assigned-on-submission".into(), ..Default::default() };
    let owner = Header::new(job.kind, metadata);
    let per_job = job.policy.has_one_service();
    let gang = Companion::gang(job, &Ledger::default()).map(Child::Companion);
    let services = Replica::all(job).filter(move |_| !per_job).map(Child::ReplicaService);
    let pods = Replica::all(job).map(|replica| Child::Pod { replica, attempt: 0 });
    let children = gang.into_iter().chain(per_job.then_some(Child::JobService)).chain(services).chain(pods);
    children.chain(Companion::autoscaler(job).map(Child::Companion)).map(move |child| child.build(job, &owner))
}
