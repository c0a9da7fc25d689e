//! Detects kills that leave no trace in the pod's status. A program that exits with 0 on SIGTERM then looks like a
//! success, and only the kubelet's events show that it was killed.

use super::ending::{Ending, EndingKind};
use super::snapshot::Snapshot;
use crate::time::{Moment, moment};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::Deserialize;

/// An event about a pod.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodEvent {
    #[serde(rename = "type")]
    pub type_: String,
    pub reason: String,
    pub message: String,
    involved_object: InvolvedObject,
    source: Option<Reporter>,
    pub last_timestamp: Option<Time>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct InvolvedObject {
    field_path: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Reporter {
    component: String,
}

/// A pending read of a pod's events. The pod's exit is not judged until the read is done.
#[derive(Clone, Debug)]
pub struct ExitCheck {
    /// When the container's last run began, by the node's clock. It is None if the container was never restarted.
    restarted: Option<Moment>,
    /// When the last read of the events failed, and why.
    pub failure: Option<(Moment, String)>,
}

impl ExitCheck {
    /// Opens a check if the pod's spec makes such a kill possible, or if the kubelet has yet to confirm the exit.
    pub(super) fn open(pod: &Snapshot, ending: &Ending, is_unconfirmed: bool) -> Option<Self> {
        let may_be_killed = is_unconfirmed || has_storage_limit(pod) || has_health_check(pod);
        if ending.kind != EndingKind::Exited || !may_be_killed {
            return None;
        }
        let main = pod.main_status().filter(|main| main.restart_count > 0);
        let restarted = main.and_then(|main| main.state.terminated.as_ref()?.started());
        Some(Self {
            restarted,
            failure: None,
        })
    }

    /// Returns the ending, corrected by what the kubelet's events show.
    pub(super) fn close(&self, ending: Ending, events: &[PodEvent]) -> Ending {
        let Some(exit) = &ending.exit else { return ending };
        let subject = format!("{{{}}}", exit.container);
        let latest = |suits: fn(&PodEvent) -> bool| {
            let own = events
                .iter()
                .filter(|event| event.involved_object.field_path.ends_with(&subject));
            own.filter(|event| suits(event)).max_by_key(|event| event.time())
        };

        // The `Evicted` event comes first, and is proof enough. The `Killing` event may not have arrived yet.
        if let Some(eviction) = events
            .iter()
            .find(|event| event.reason == "Evicted" && event.is_from_kubelet())
        {
            let is_nodes_fault = eviction.message.starts_with("The node");
            let kind = if is_nodes_fault {
                EndingKind::Disrupted
            } else {
                EndingKind::Killed
            };
            return ending.caused_by(kind, &eviction.reason, &eviction.message);
        }
        let is_of_last_run = |kill: &&PodEvent| self.restarted.is_none_or(|start| kill.time() > Some(start));
        let Some(kill) = latest(|event| event.reason == "Killing").filter(is_of_last_run) else {
            return ending;
        };
        match latest(PodEvent::is_failed_check) {
            Some(check) => ending.caused_by(EndingKind::Killed, &check.reason, &check.message),
            None => ending.caused_by(EndingKind::Disrupted, "StoppedByKubelet", &kill.message),
        }
    }
}

impl PodEvent {
    fn is_from_kubelet(&self) -> bool {
        self.source.as_ref().is_none_or(|source| source.component == "kubelet")
    }

    fn time(&self) -> Option<Moment> {
        self.last_timestamp.as_ref().map(moment)
    }

    /// Whether this reports a fatal probe or hook failure. A failed readiness probe has the same reason, but kills
    /// nothing.
    fn is_failed_check(&self) -> bool {
        self.reason == "FailedPostStartHook" || (self.reason == "Unhealthy" && !self.message.starts_with("Readiness"))
    }
}

fn has_storage_limit(pod: &Snapshot) -> bool {
    let mut containers = pod.spec.init_containers.iter().chain(&pod.spec.containers);
    containers.any(|container| container.resources.limits.contains_key("ephemeral-storage"))
        || pod
            .spec
            .volumes
            .iter()
            .any(|volume| volume.empty_dir.size_limit.is_some())
}

fn has_health_check(pod: &Snapshot) -> bool {
    pod.main_spec().is_some_and(|main| {
        main.liveness_probe.is_some() || main.startup_probe.is_some() || main.lifecycle.post_start.is_some()
    })
}
