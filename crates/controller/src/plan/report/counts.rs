//! Writes the counts of replicas.

use crate::observe::Phase;
use crate::plan::lost_nodes;
use crate::plan::pass::Pass;
use crate::replica::split_name;
use std::collections::BTreeMap;
use tfjob_api::labels::{JOB_NAME, OPERATOR_NAME, REPLICA_TYPE, SUBMITTED_AS};
use tfjob_api::status::{JobStatus, Ledger, ReplicaStatus};
use tfjob_api::{MAX_ROLES, Outline, Role};

pub fn update(pass: &Pass, status: &mut JobStatus) {
    let job = pass.job;
    let roles = job.roles.iter().take(MAX_ROLES);
    let mut counts = BTreeMap::from_iter(roles.map(|role| (role.name.clone(), finished(job, role, &status.ledger))));
    let mut ready = 0;
    for pod in pass.present_pods() {
        if pod.phase == Phase::Running && !pod.is_held && !lost_nodes::is_overdue(pass, pod) {
            ready += usize::from(pod.ready && !pod.deleting && !pass.is_retired(pod));
            if let Some((label, _)) = split_name(job, &pod.name) {
                counts.entry(role_name(job, label).into()).or_default().active += 1;
            }
        }
    }
    if pass.was_ended_by_kubeflow() {
        // The job keeps Kubeflow's counts, except that Kubeflow never lowers `active`.
        for (role, stored) in &mut status.replica_statuses {
            stored.active = stored.active.min(counts.get(role).map_or(0, |count| count.active));
        }
        return;
    }
    let meta = &pass.observed.meta;
    status.observed_generation = Some(meta.generation);
    status.selectable_state = status.state().map(|state| state.as_str().into());
    status.ready = Some(format!("{ready}/{}", job.total_replicas()));
    if meta
        .annotations
        .get(SUBMITTED_AS)
        .is_some_and(|version| version == "v1alpha2")
    {
        status.tf_replica_statuses = counts.clone();
    }
    status.replica_statuses = counts;
}

fn finished(job: &Outline, role: &Role, ledger: &Ledger) -> ReplicaStatus {
    let profile = job.kind.profile();
    let (name, controller, label) = (&job.name, profile.controller, &role.label);
    let selector = || format!("{JOB_NAME}={name},{OPERATOR_NAME}={controller},{REPLICA_TYPE}={label}");
    ReplicaStatus {
        succeeded: ledger.count_succeeded(&role.name) as i32,
        failed: ledger.count_failed(&role.name) as i32,
        selector: profile.scalable.then(selector),
        ..ReplicaStatus::default()
    }
}

/// A pod's role may have been taken out of the spec.
fn role_name<'a>(job: &'a Outline, label: &'a str) -> &'a str {
    match job.roles.iter().find(|role| role.label == label) {
        Some(role) => &role.name,
        None => job.kind.profile().role(label).map_or(label, |role| role.name),
    }
}
