//! Gives a volume that only one node can mount to a job's first pod, and an empty folder to each of the others.

use super::runs_binary;
use crate::json::{append, items_mut};
use crate::{Job, Outline, Role, labels};
use serde_json::{Value, json};

// These variables are set in the init container that prepares the working folder.
/// The host name of the first pod. It is not set in that pod itself.
pub const FIRST_POD_HOST: &str = "FIRST_POD_HOST";
pub const OTHER_PODS: &str = "OTHER_PODS";
/// How many other pods run the program. A launcher only starts it.
pub const OTHER_TRAINERS: &str = "OTHER_TRAINERS";

impl Outline {
    fn roles_with_ranks(&self) -> impl Iterator<Item = &Role> {
        self.trainer_roles().filter(|role| !role.profile.awaits_workers)
    }

    /// The role whose first replica runs rank 0.
    pub fn first_role(&self) -> Option<&Role> {
        self.roles_with_ranks().next()
    }

    /// How many pods run the program.
    pub fn pods_with_ranks(&self) -> u32 {
        self.roles_with_ranks()
            .fold(0, |total, role| total.saturating_add(role.count))
    }
}

impl Job {
    /// Applies the template's [`labels::FIRST_POD_VOLUME`] annotation to the spec of a replica's pod.
    pub fn confine_volume_to_first_pod(&self, role: &Role, index: u32, attempt: u32, spec: &mut Value) {
        let annotation = &self.template(role).metadata()["annotations"][labels::FIRST_POD_VOLUME];
        let (Some(name), Some(first)) = (annotation.as_str(), self.first_role()) else {
            return;
        };
        let mut variables = vec![
            (OTHER_PODS, (self.total_replicas() - 1).to_string()),
            (OTHER_TRAINERS, (self.pods_with_ranks() - 1).to_string()),
        ];
        if role.name != first.name || index > 0 {
            variables.push((FIRST_POD_HOST, self.short_host(first, 0)));
            // A gang scheduler places all pods or none, so none can keep another out.
            if attempt > 0 && self.gang.is_none() {
                self.place_after_first_pod(first, spec);
            }
            for volume in items_mut(spec, "volumes").filter(|volume| volume["name"] == name) {
                *volume = json!({"name": name, "emptyDir": {}});
            }
        }
        for container in items_mut(spec, "initContainers").filter(|container| runs_binary(container)) {
            for (name, value) in &variables {
                append(container, "env", json!({"name": name, "value": value}));
            }
        }
    }

    /// Keeps a pod unplaced until the first pod has a node. After a restart the volume may be tied to one node, and
    /// another pod that took the room there would keep the job waiting for ever.
    fn place_after_first_pod(&self, first: &Role, spec: &mut Value) -> Option<()> {
        let labels =
            json!({labels::JOB_NAME: self.name, labels::REPLICA_TYPE: first.label, labels::REPLICA_INDEX: "0"});
        // Every node has the same value for this key, so the pod may still go to any node.
        let term = json!({"topologyKey": "kubernetes.io/os", "labelSelector": {"matchLabels": labels}});
        let affinity = spec.as_object_mut()?.entry("affinity").or_insert(json!({}));
        let of_pods = affinity.as_object_mut()?.entry("podAffinity").or_insert(json!({}));
        append(of_pods, "requiredDuringSchedulingIgnoredDuringExecution", term);
        Some(())
    }
}
