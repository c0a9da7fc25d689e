//! One version of a pod, and what can be learned from that version alone.

use super::wire::{Condition, Container, ContainerStatus, Detail, Phase, Spec, Status};
use crate::object::{Metadata, Object, decode};
use crate::time::{Moment, When};
use tfjob_api::{Quantity, is_accelerator, status::Reason, text};

pub struct Snapshot<'a> {
    pub metadata: &'a Metadata,
    pub spec: Spec,
    pub status: Status,
    /// The name of the main container.
    pub main: &'a str,
}

impl<'a> Snapshot<'a> {
    pub fn new(object: &'a Object, main: &'a str) -> serde_json::Result<Self> {
        Ok(Self {
            metadata: &object.metadata,
            spec: decode(&object.spec)?,
            status: decode(&object.status)?,
            main,
        })
    }

    pub fn condition(&self, type_: &str, status: &str) -> Option<&Condition> {
        self.status
            .conditions
            .iter()
            .find(|condition| condition.is(type_, status))
    }

    /// Counts the pod's accelerators from its limits, which Kubernetes requires for them. The other containers reuse
    /// the accelerators of init containers.
    pub fn accelerators(&self) -> u32 {
        let of = |container: &Container| {
            let limits = container.resources.limits.iter();
            let amounts = limits.filter(|(resource, _)| is_accelerator(resource));
            let counts = amounts.filter_map(|(_, amount)| amount.parse::<Quantity>().ok());
            counts.map(Quantity::whole_units).fold(0, i64::saturating_add)
        };
        let running = self.spec.containers.iter().map(of).fold(0, i64::saturating_add);
        let most = self.spec.init_containers.iter().map(of).fold(running, i64::max);
        most.try_into().unwrap_or(u32::MAX)
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.status.phase, Phase::Succeeded | Phase::Failed)
    }

    pub fn is_deleting(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// Whether the kubelet is restarting all of the pod's containers. While it is, no exit is final.
    pub fn restarts_all_containers(&self) -> bool {
        self.condition("AllContainersRestarting", "True").is_some() && !self.is_terminal()
    }

    pub fn lacks_sandbox(&self) -> bool {
        self.condition("PodReadyToStartContainers", "False").is_some()
    }

    pub fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status
            .init_container_statuses
            .iter()
            .chain(&self.status.container_statuses)
    }

    pub fn has_volume(&self, name: &str) -> bool {
        self.spec.volumes.iter().any(|volume| volume.name == name)
    }

    pub fn main_status(&self) -> Option<&ContainerStatus> {
        self.status
            .container_statuses
            .iter()
            .find(|container| container.name == self.main)
    }

    pub fn main_spec(&self) -> Option<&Container> {
        self.spec
            .containers
            .iter()
            .find(|container| container.name == self.main)
    }

    pub fn container_spec(&self, name: &str) -> Option<&Container> {
        self.spec
            .init_containers
            .iter()
            .chain(&self.spec.containers)
            .find(|container| container.name == name)
    }

    /// The init containers that the main one waits for, which leaves out sidecars.
    pub fn awaited_inits(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status.init_container_statuses.iter().filter(|init| {
            let spec = self.spec.init_containers.iter().find(|spec| spec.name == init.name);
            spec.is_none_or(|spec| spec.restart_policy.as_deref() != Some("Always"))
        })
    }

    /// The container's exit, unless the kubelet will restart the container.
    pub fn final_exit<'c>(&self, container: &'c ContainerStatus) -> Option<&'c Detail> {
        container
            .state
            .terminated
            .as_ref()
            .filter(|exit| !self.restarts_after(&container.name, exit.exit_code))
    }

    /// Whether the kubelet restarts a container after this exit code. The container's own rules come first, then its
    /// own policy, then the pod's policy.
    fn restarts_after(&self, name: &str, code: i32) -> bool {
        let init = self.spec.init_containers.iter().find(|spec| spec.name == name);
        let spec = init.or_else(|| self.spec.containers.iter().find(|spec| spec.name == name));
        let mut rules = spec
            .iter()
            .flat_map(|spec| &spec.restart_policy_rules)
            .map(|rule| &rule.exit_codes);
        if self.restarts_all_containers() || rules.any(|codes| codes.values.contains(&code) == (codes.operator == "In"))
        {
            return true;
        }
        let own_policy = spec.and_then(|spec| spec.restart_policy.as_deref());
        match own_policy.unwrap_or(&self.spec.restart_policy) {
            "Never" => false,
            "Always" if init.is_none() || own_policy.is_some() => true,
            _ => code != 0,
        }
    }

    /// Whether no container runs or will run again.
    pub fn has_stopped(&self) -> bool {
        let mut containers = self.status.container_statuses.iter();
        self.is_terminal() || (self.main_status().is_some() && containers.all(|c| self.final_exit(c).is_some()))
    }

    /// The node's time of the latest start or exit of a container.
    fn latest_on_node(&self) -> Option<Moment> {
        let details = self
            .containers()
            .flat_map(|container| [&container.state.running, &container.state.terminated]);
        details
            .flatten()
            .filter_map(|detail| detail.finished().or(detail.started()))
            .max()
    }

    /// When the API server stored this status. If someone has erased `managedFields`, the node's time is used instead.
    pub fn written(&self) -> Option<Moment> {
        self.metadata.status_written().or_else(|| self.latest_on_node())
    }

    /// When an exit happened. The node's clock gives only its age relative to the pod's latest start or exit.
    pub fn time_of(&self, exit: &Detail) -> Option<When> {
        let by_node = exit.finished();
        let age = self
            .latest_on_node()
            .zip(by_node)
            .map_or(0, |(latest, exited)| (latest - exited).max(0));
        Some(When {
            by_server: self.written()? - age,
            by_node,
        })
    }

    /// Why the pod is not running, as a reason and a message.
    pub fn waiting(&self) -> Option<(Reason, String)> {
        let bounded =
            |reason: &str, message: &str| (text::head(reason, 64).into(), text::head(message, text::MAX_MESSAGE));
        if let Some(unscheduled) = self.condition("PodScheduled", "False") {
            let reason = if unscheduled.reason.is_empty() {
                "Unschedulable"
            } else {
                &unscheduled.reason
            };
            return Some(bounded(reason, &unscheduled.message));
        }
        self.containers().find_map(|container| {
            let waiting = container.state.waiting.as_ref()?;
            match waiting.reason.as_str() {
                "" | "ContainerCreating" | "PodInitializing" => None,
                // The kubelet alternates between these two, and the job's reason should not.
                "ErrImagePull" | "ImagePullBackOff" => {
                    let message = format!("cannot pull image {}: {}", container.image, waiting.message);
                    Some(bounded("ImagePullBackOff", &message))
                }
                reason => Some(bounded(reason, &waiting.message)),
            }
        })
    }
}
