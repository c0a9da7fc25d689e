//! Which of a job's replicas are on which nodes.

use crate::job::StoredJob;
use k8s_openapi::api::core::v1::Pod;
use serde::Serialize;
use std::collections::BTreeMap;
use tfjob_api::labels;

/// The little that the map needs of a pod.
pub struct PodFacts {
    name: String,
    owner: Option<String>,
    node: Option<String>,
    role_and_index: Option<(String, u32)>,
    is_stopping: bool,
    state: String,
    /// What the init container that prepared the folder has to tell the user.
    note: Option<String>,
}

#[derive(Serialize)]
pub struct Node<'a> {
    pub name: &'a str,
    pub replicas: Vec<Replica<'a>>,
}

#[derive(Serialize)]
pub struct Replica<'a> {
    pub name: &'a str,
    pub state: &'a str,
}

impl Replica<'_> {
    pub fn is_well(&self) -> bool {
        ["Running", "Succeeded"].contains(&self.state)
    }
}

impl PodFacts {
    pub fn of(pod: Pod) -> Self {
        let label = |key| pod.metadata.labels.as_ref()?.get(key);
        let index = label(labels::REPLICA_INDEX).and_then(|index| index.parse().ok());
        let mut owners = pod.metadata.owner_references.iter().flatten();
        let note = crate::submit::note_from_preparation(&pod).map(Into::into);
        let status = pod.status.unwrap_or_default();
        let mut containers = status.container_statuses.into_iter().flatten();
        let waiting = containers.find_map(|container| container.state?.waiting?.reason);
        Self {
            owner: owners
                .find(|owner| owner.controller == Some(true))
                .map(|owner| owner.uid.clone()),
            role_and_index: label(labels::REPLICA_TYPE).cloned().zip(index),
            is_stopping: pod.metadata.deletion_timestamp.is_some(),
            name: pod.metadata.name.unwrap_or_default(),
            node: pod.spec.and_then(|spec| spec.node_name),
            state: waiting.or(status.phase).unwrap_or_default(),
            note,
        }
    }

    fn belongs_to(&self, job: &StoredJob) -> bool {
        self.owner.as_deref() == Some(job.uid())
    }

    fn state(&self, job: &StoredJob) -> &str {
        if self.is_stopping {
            return "Stopping";
        }
        self.result(job).unwrap_or(&self.state)
    }

    /// A supervisor keeps its pod running after the program has ended, so only the job's status may show the result.
    fn result(&self, job: &StoredJob) -> Option<&'static str> {
        let (role, index) = self.role_and_index.as_ref()?;
        let ledger = &job.status.ledger;
        [("Succeeded", &ledger.succeeded), ("Failed", &ledger.failed)]
            .into_iter()
            .find_map(|(result, replicas)| {
                let (_, indices) = replicas.iter().find(|(name, _)| name.eq_ignore_ascii_case(role))?;
                indices.0.contains(index).then_some(result)
            })
    }
}

/// Nodes with a replica that is not well come first, and so do those replicas within their node.
pub fn map<'a>(job: &StoredJob, pods: impl Iterator<Item = &'a PodFacts>) -> Vec<Node<'a>> {
    let mut pods = Vec::from_iter(pods.filter(|pod| pod.belongs_to(job)));
    pods.sort_by_key(|pod| &pod.role_and_index);
    let mut nodes = BTreeMap::<_, Vec<_>>::new();
    for pod in pods {
        let node = nodes.entry(pod.node.as_deref().unwrap_or("(no node)"));
        node.or_default().push(Replica {
            name: job.replica_of(&pod.name),
            state: pod.state(job),
        });
    }
    let mut nodes = Vec::from_iter(nodes.into_iter().map(|(name, replicas)| Node { name, replicas }));
    nodes
        .iter_mut()
        .for_each(|node| node.replicas.sort_by_key(Replica::is_well));
    nodes.sort_by_key(|node| node.replicas.iter().all(Replica::is_well));
    nodes
}

pub fn note<'a>(job: &StoredJob, pods: impl Iterator<Item = &'a PodFacts>) -> Option<&'a str> {
    pods.filter(|pod| pod.belongs_to(job))
        .find_map(|pod| pod.note.as_deref())
}
