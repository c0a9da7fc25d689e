//! Reads a pod's facts out of what the kubelet reports.

use super::{Ending, Exit, Phase, Pod};
use crate::object::{Object, decode};
use crate::time::{Moment, moment};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::Deserialize;
use tfjob_api::{labels, text};

impl Pod {
    /// Reads a pod whose main container is `main`. `previous` is its last version, which may know what came first.
    pub fn read(object: &Object, main: &str, previous: Option<&Pod>) -> Self {
        let (metadata, previous) = (&object.metadata, previous.filter(|previous| !previous.gone));
        let wire =
            Wire { spec: decode(&object.spec).unwrap_or_default(), status: decode(&object.status).unwrap_or_default() };
        let (status, main) = (&wire.status, wire.status.container_statuses.iter().find(|c| c.name == main));

        let grace = metadata.deletion_grace_period_seconds.unwrap_or(0);
        let deletion_due = metadata.deletion_timestamp.as_ref().map(moment);
        let interruption = wire.interruption(deletion_due.map(|due| due.saturating_sub(grace)));
        let settled =
            previous.filter(|previous| previous.unconfirmed.is_none()).and_then(|previous| previous.ending.clone());
        let stopped = wire.is_terminal()
            || (main.is_some()
                && status.container_statuses.iter().all(|container| wire.final_exit(container).is_some()));
        let unconfirmed =
            wire.last_exit().filter(|_| settled.is_none() && !wire.is_terminal() && deletion_due.is_none());
        let ending = settled.or_else(|| wire.ending(main, interruption, deletion_due.is_some()).map(Box::new));

        // A container that stops because its pod is ending has not crashed.
        let crashed = |container: &Container| ending.is_none() && wire.awaits_restart(container);
        let restartable = || wire.containers().filter(|_| wire.spec.restart_policy != "Never");
        let crashes = restartable().map(|container| container.restart_count.saturating_add(crashed(container).into()));
        let last_crashes = restartable().filter_map(|container| {
            container
                .exit(&container.state)
                .filter(|_| crashed(container))
                .or_else(|| container.exit(&container.last_state))
        });
        let conditions = status.conditions.iter().filter(|_| ending.is_some());
        let bound = wire.condition("PodScheduled", "True").and_then(|c| c.last_transition_time.as_ref()).map(moment);
        Self {
            name: metadata.name.clone(),
            uid: metadata.uid.clone(),
            version: metadata.version(),
            attempt: metadata.labels.get(labels::ATTEMPT).and_then(|attempt| attempt.parse().ok()).unwrap_or(0),
            created: metadata.creation_timestamp.as_ref().map_or(0, moment),
            node: wire.spec.node_name.clone(),
            phase: status.phase,
            ready: wire.condition("Ready", "True").is_some(),
            started: main.is_some_and(Container::has_run),
            stopped,
            unconfirmed,
            crashes: crashes.fold(0, i32::saturating_add),
            last_crash: last_crashes.max_by_key(|exit| exit.time).map(Box::new),
            obstacle: wire.obstacle().map(Box::new),
            bare_since: bound.filter(|_| {
                status.phase == Phase::Pending && wire.condition("PodReadyToStartContainers", "False").is_some()
            }),
            deleting: deletion_due.is_some() || previous.is_some_and(|previous| previous.deleting),
            deletion_due: deletion_due.filter(|_| grace > 0),
            gone: false,
            conditions: conditions.map(|condition| (condition.type_.clone(), condition.status.clone())).collect(),
            ending,
        }
    }
}

struct Wire {
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: Option<String>,
    restart_policy: String,
    init_containers: Vec<InitContainer>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct InitContainer {
    name: String,
    restart_policy: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: Phase,
    reason: String,
    message: String,
    conditions: Vec<Condition>,
    init_container_statuses: Vec<Container>,
    container_statuses: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Condition {
    #[serde(rename = "type")]
    type_: String,
    status: String,
    reason: String,
    pub message: String,
    last_transition_time: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    name: String,
    image: String,
    restart_count: i32,
    state: State,
    last_state: State,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    waiting: Option<Detail>,
    running: Option<serde::de::IgnoredAny>,
    terminated: Option<Detail>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Detail {
    exit_code: i32,
    reason: String,
    message: String,
    finished_at: Option<Time>,
}

impl Condition {
    pub fn is(&self, type_: &str, status: &str) -> bool {
        self.type_ == type_ && self.status == status
    }
}

impl Container {
    fn has_run(&self) -> bool {
        self.state.running.is_some() || self.state.terminated.is_some() || self.last_state.terminated.is_some()
    }

    fn exit(&self, state: &State) -> Option<Exit> {
        state.terminated.as_ref().map(|detail| Exit {
            container: self.name.clone(),
            code: detail.exit_code,
            reason: text::head(&detail.reason, 64),
            message: text::tail(&detail.message, text::MAX_MESSAGE),
            // A container that never started reports the epoch.
            time: detail.finished_at.as_ref().map(moment).filter(|time| *time > 0),
        })
    }
}

impl Wire {
    fn containers(&self) -> impl Iterator<Item = &Container> {
        self.status.init_container_statuses.iter().chain(&self.status.container_statuses)
    }

    fn condition(&self, type_: &str, status: &str) -> Option<&Condition> {
        self.status.conditions.iter().find(|condition| condition.is(type_, status))
    }

    fn is_terminal(&self) -> bool {
        matches!(self.status.phase, Phase::Succeeded | Phase::Failed)
    }

    /// When the last container exited, if none runs.
    fn last_exit(&self) -> Option<Moment> {
        let exits = self.containers().filter_map(|container| container.exit(&container.state)?.time);
        exits.max().filter(|_| self.containers().all(|container| container.state.running.is_none()))
    }

    fn init_container(&self, container: &Container) -> Option<&InitContainer> {
        self.spec.init_containers.iter().find(|init| init.name == container.name)
    }

    /// The container's exit, if the kubelet's policy is to leave it at that.
    fn final_exit(&self, container: &Container) -> Option<Exit> {
        let exit = container.exit(&container.state)?;
        let restarts = match (self.init_container(container), self.spec.restart_policy.as_str()) {
            (Some(init), _) if init.restart_policy == "Always" => true,
            (_, "Never") => false,
            (None, "Always") => true,
            _ => exit.code != 0,
        };
        (!restarts).then_some(exit)
    }

    fn awaits_restart(&self, container: &Container) -> bool {
        container.state.waiting.as_ref().is_some_and(|waiting| waiting.reason == "CrashLoopBackOff")
            || (container.state.terminated.is_some() && self.final_exit(container).is_none())
    }

    /// What would interrupt the pod, if it has not ended first.
    fn interruption(&self, deletion_began: Option<Moment>) -> Option<Ending> {
        let Some(target) = self.condition("DisruptionTarget", "True") else {
            return deletion_began.map(|began| Ending::deleted(Some(began)));
        };
        // The kubelet may add its condition after it has stopped the containers, so that time proves nothing.
        let announced = target.last_transition_time.as_ref().filter(|_| target.reason != "TerminationByKubelet");
        let time = announced.map(|time| moment(time).min(deletion_began.unwrap_or(Moment::MAX)));
        let (reason, message) = (text::head(&target.reason, 64), text::head(&target.message, text::MAX_MESSAGE));
        Some(Ending::Interrupted { reason, message, time })
    }

    fn ending(&self, main: Option<&Container>, interruption: Option<Ending>, deleting: bool) -> Option<Ending> {
        let came_first = |exit: &Exit| match &interruption {
            Some(interruption) => exit.time.zip(interruption.time()).is_some_and(|(exited, began)| exited < began),
            None => true,
        };
        let failures = || self.containers().filter_map(|c| self.final_exit(c)).filter(|exit| exit.code != 0);
        let failed_init =
            || failures().find(|exit| self.spec.init_containers.iter().any(|init| init.name == exit.container));
        match failed_init().or_else(|| self.final_exit(main?)) {
            // A pod-level reason, such as a passed deadline, means that the kubelet stopped the program.
            Some(mut exit) if came_first(&exit) && (exit.code != 0 || self.status.reason.is_empty()) => {
                if !self.status.reason.is_empty() {
                    exit.reason = text::head(&self.status.reason, 64);
                    exit.message = text::head(&self.status.message, text::MAX_MESSAGE);
                }
                Some(Ending::Exited { exit, failures: failures().filter(came_first).collect() })
            }
            None if !deleting && !self.is_terminal() => None,
            _ => interruption.or_else(|| {
                let reason = if self.status.reason.is_empty() { "PodFailed" } else { &self.status.reason };
                let message = text::head(&self.status.message, text::MAX_MESSAGE);
                Some(Ending::Failed { reason: text::head(reason, 64), message })
            }),
        }
    }

    fn obstacle(&self) -> Option<(String, String)> {
        let bounded = |reason: &str, message: &str| (text::head(reason, 64), text::head(message, text::MAX_MESSAGE));
        if let Some(unscheduled) = self.condition("PodScheduled", "False") {
            let reason = if unscheduled.reason.is_empty() { "Unschedulable" } else { &unscheduled.reason };
            return Some(bounded(reason, &unscheduled.message));
        }
        self.containers().find_map(|container| {
            let waiting = container.state.waiting.as_ref()?;
            match waiting.reason.as_str() {
                "" | "ContainerCreating" | "PodInitializing" => None,
                // The kubelet alternates between these two, and the job's reason should not.
                "ErrImagePull" | "ImagePullBackOff" => Some(bounded(
                    "ImagePullBackOff",
                    &format!("cannot pull image {}: {}", container.image, waiting.message),
                )),
                reason => Some(bounded(reason, &waiting.message)),
            }
        })
    }
}
