//! The counts in status.

use crate::observe::Phase;
use crate::plan::{Pass, ledger, lost_nodes};
use crate::replica::split_name;
use std::collections::BTreeMap;
use tfjob_api::MAX_ROLES;
use tfjob_api::labels::{JOB_NAME, OPERATOR_NAME, REPLICA_TYPE, SUBMITTED_AS};
use tfjob_api::status::{ReplicaStatus, Replicas};

pub fn update(pass: &mut Pass) {
    let job = pass.job;
    let status = &pass.plan.status;
    let profile = job.kind.profile();
    let mut counts = BTreeMap::new();
    for role in job.roles.iter().take(MAX_ROLES) {
        let count = |replicas: &Replicas| {
            replicas
                .get(role.name.as_str())
                .map_or(0, |indices| indices.0.len() as i32)
        };
        let selector = profile.scalable.then(|| {
            format!(
                "{JOB_NAME}={},{OPERATOR_NAME}={},{REPLICA_TYPE}={}",
                job.name, profile.controller, role.label
            )
        });
        let succeeded = count(&status.ledger.succeeded);
        let failed = count(&status.ledger.failed);
        counts.insert(
            role.name.clone(),
            ReplicaStatus {
                succeeded,
                failed,
                selector,
                ..ReplicaStatus::default()
            },
        );
    }
    let mut ready = 0;
    let mut active = BTreeMap::new();
    for pod in pass
        .present_pods()
        .filter(|pod| pod.phase == Phase::Running && !lost_nodes::is_overdue(pass, pod))
    {
        ready += usize::from(pod.ready && !pod.deleting && !ledger::is_retired(&status.ledger, pod));
        if let Some((label, _)) = split_name(job, &pod.name) {
            *active.entry(label).or_insert(0) += 1;
        }
    }
    for (label, active) in active {
        // The role may have been taken out of the spec.
        let listed = job
            .roles
            .iter()
            .find(|role| role.label == label)
            .map(|role| role.name.as_str());
        let name = listed.or(profile.role(label).map(|role| role.name)).unwrap_or(label);
        counts.entry(name.to_owned()).or_default().active = active;
    }

    let status = &mut pass.plan.status;
    if status.observed_generation.is_none() {
        // Kubeflow finished this job and keeps the credit for its counts, but it never lowers `active`.
        for (role, held) in &mut status.replica_statuses {
            held.active = held.active.min(counts.get(role).map_or(0, |count| count.active));
        }
        return;
    }
    status.observed_generation = Some(pass.observed.meta.generation);
    status.selectable_state = status.state().map(|state| state.as_str().into());
    status.ready = Some(format!("{ready}/{}", job.total_replicas()));
    if pass
        .observed
        .meta
        .annotations
        .get(SUBMITTED_AS)
        .is_some_and(|version| version == "v1alpha2")
    {
        status.tf_replica_statuses = counts.clone();
    }
    status.replica_statuses = counts;
}
