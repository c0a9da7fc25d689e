//! What Kueue's admission adds to pods. The job's templates are not changed, so an eviction has nothing to restore.

use super::{API_VERSION, Status, topology};
use crate::child_type::Placement;
use crate::gang::PodMetadata;
use crate::resource::Resource;
use std::collections::{BTreeMap, BTreeSet};
use tfjob_api::labels;

pub const FLAVOR: Resource = Resource::new(API_VERSION, "ResourceFlavor", "resourceflavors");
const WORKLOAD_NAME: &str = "kueue.x-k8s.io/workload";
const MAX_LABEL: usize = 63;

/// The names of the ResourceFlavors that Kueue has assigned to the Workload.
pub fn flavors(status: &Status) -> BTreeSet<&String> {
    let assignments = status
        .admission
        .iter()
        .flat_map(|admission| &admission.pod_set_assignments);
    assignments.flat_map(|assignment| assignment.flavors.values()).collect()
}

/// Returns the placement of each role, by its label. `flavors` holds what each of the [`flavors`] requires of pods.
pub fn placements(
    status: &Status,
    workload: &str,
    queue: &str,
    flavors: &BTreeMap<String, Placement>,
) -> BTreeMap<String, Placement> {
    let mut placements = BTreeMap::new();
    let Some(admission) = &status.admission else {
        return placements;
    };
    for assignment in &admission.pod_set_assignments {
        let mut placement = Placement::default();
        let updates = status.admission_checks.iter().flat_map(|check| &check.pod_set_updates);
        let of_checks = updates
            .filter(|update| update.name == assignment.name)
            .map(|update| &update.placement);
        for addition in assignment
            .flavors
            .values()
            .filter_map(|name| flavors.get(name))
            .chain(of_checks)
        {
            placement.add(addition.clone());
        }
        placement.annotations.insert(WORKLOAD_NAME.into(), workload.into());
        for (label, value) in [
            ("podset", assignment.name.as_str()),
            ("local-queue-name", queue),
            ("cluster-queue-name", &admission.cluster_queue),
        ] {
            if value.len() <= MAX_LABEL {
                placement.labels.insert(format!("kueue.x-k8s.io/{label}"), value.into());
            }
        }
        // Kueue picks each pod's place in the topology, and then removes the scheduling gate.
        placement.gate = assignment.topology_assignment.map(|_| "kueue.x-k8s.io/topology");
        placements.insert(assignment.name.clone(), placement);
    }
    placements
}

pub fn mark_pod(placement: &Placement, pod: &mut PodMetadata) {
    pod.labels.extend(placement.labels.clone());
    pod.annotations.extend(placement.annotations.clone());
    if placement.annotations.contains_key(WORKLOAD_NAME) {
        // If the pod kept the queue label, Kueue might queue it a second time.
        pod.labels.remove(labels::KUEUE_QUEUE);
    }
    let [.., (unconstrained, _)] = topology::MODES;
    if placement.gate.is_some()
        && topology::MODES
            .iter()
            .all(|(mode, _)| !pod.annotations.contains_key(*mode))
    {
        pod.annotations.insert(unconstrained.into(), "true".into());
    }
}
