//! The counts in status.

use super::Pass;
use super::roster;
use crate::children::split_name;
use crate::observed::Phase;
use std::collections::BTreeMap;
use tfjob_api::status::{ReplicaStatus, Replicas};
use tfjob_api::{MAX_ROLES, Role, labels};

pub fn update(pass: &mut Pass) {
    let (job, status) = (pass.job, &pass.plan.status);
    let profile = job.kind.profile();
    let mut counts = BTreeMap::new();
    for set in job.sets.iter().take(MAX_ROLES) {
        let count = |replicas: &Replicas| replicas.get(set.role.as_str()).map_or(0, |indices| indices.0.len() as i32);
        let selector = profile.scalable.then(|| {
            let (job_name, operator, role) = (labels::JOB_NAME, labels::OPERATOR_NAME, labels::REPLICA_TYPE);
            format!("{job_name}={},{operator}={},{role}={}", job.name, profile.controller, set.label)
        });
        let (succeeded, failed) = (count(&status.ledger.succeeded), count(&status.ledger.failed));
        counts.insert(set.role.to_string(), ReplicaStatus { succeeded, failed, selector, ..ReplicaStatus::default() });
    }
    let mut ready = 0;
    let mut active = BTreeMap::new();
    for pod in pass.present_pods().filter(|pod| pod.phase == Phase::Running) {
        ready += usize::from(pod.ready && !pod.deleting && !roster::is_written_off(&status.ledger, pod));
        if let Some((label, _)) = split_name(job, &pod.name) {
            *active.entry(label).or_insert(0) += 1;
        }
    }
    for (label, active) in active {
        let role = job
            .sets
            .iter()
            .find(|set| set.label == label)
            .map_or_else(|| Role::from_key(label), |set| set.role.clone());
        counts.entry(role.to_string()).or_default().active = active;
    }

    let status = &mut pass.plan.status;
    if status.observed_generation.is_none() {
        // Kubeflow finished this job and keeps the credit for its counts, but it never lowers `active`.
        for (role, held) in &mut status.replica_statuses {
            held.active = held.active.min(counts.get(role).map_or(0, |count| count.active));
        }
        return;
    }
    status.observed_generation = Some(pass.observed.header.generation);
    status.ready = Some(format!("{ready}/{}", job.total_replicas()));
    if pass.observed.header.annotations.get(labels::SUBMITTED_AS).is_some_and(|version| version == "v1alpha2") {
        status.tf_replica_statuses = counts.clone();
    }
    status.replica_statuses = counts;
}
