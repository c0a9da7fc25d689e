//! The few facts about a pod that planning reads.

use super::ending::{self, Ending, Exit, Interference};
use super::exit_check::{ExitCheck, PodEvent};
use super::first_seen::FirstSeen;
use super::nodes::LostNodes;
use super::probe::Probe;
use super::restarts::Restarts;
use super::snapshot::Snapshot;
use super::stall_check::LastLine;
use super::supervisor::Supervisor;
use super::wire::{ContainerStatus, Phase};
use crate::object::{Object, decode};
use crate::time::{Moment, When, moment};
use serde_json::Value;
use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use tfjob_api::{
    Kind, labels,
    status::{PodGeneration, Reason},
    text,
};
use tfjob_supervisor::WATCHER_TOKEN_VOLUME;

#[derive(Clone, Debug, Default)]
pub struct Pod {
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub generation: PodGeneration,
    /// The attempt for which the pod was created. After a restart in place, its program belongs to a later one.
    pub attempt: u32,
    pub created: Moment,
    pub node: Option<String>,
    /// When the pod was first seen with a node, by the controller's clock.
    pub placed: Option<Moment>,
    /// The Volcano PodGroup that the pod is in.
    pub group: Option<String>,
    pub phase: Phase,
    pub ready: bool,
    pub accelerators: u32,
    /// Whether the main container has ever run.
    pub started: bool,
    /// Whether no container runs or will run again.
    pub stopped: bool,
    /// The facts that matter only until the main container first runs.
    pub setup: Option<Box<Setup>>,
    /// Why the pod is not running, as a reason and a message.
    pub waiting: Option<Box<(Reason, String)>>,
    pub restarts: Option<Box<Restarts>>,
    pub ending: Option<Box<Ending>>,
    /// Whether the last container has exited, and the kubelet has yet to confirm the exit by setting the pod's phase.
    pub is_unconfirmed: bool,
    pub exit_check: Option<Box<ExitCheck>>,
    /// The type and status of each condition, if the pod has an ending or a supervisor. Failure rules read these and
    /// `failed_exits`.
    pub conditions: Vec<(String, String)>,
    pub failed_exits: Vec<Exit>,
    /// The first eviction or node reboot that the pod has shown, even if that came after its ending.
    pub disruption: Option<Box<Ending>>,
    /// When the control plane marked the pod as not ready, which it does to the ready pods of an unreachable node.
    pub marked_unready_at: Option<Moment>,
    pub deleting: bool,
    /// The pod's grace period, once the API server shows that the pod is being deleted.
    pub grace_seconds: Option<i64>,
    /// Whether the program was told to stop, and was then killed for taking too long.
    pub was_killed_before_stopping: bool,
    /// Whether the kubelet has been told to stop the pod permanently, through [`Self::HALTING_DEADLINE_SECONDS`].
    pub is_halted: bool,
    pub is_force_deleted: bool,
    /// Whether the pod has left the watch with no sign of a deletion. It may only have lost a label.
    pub is_unlisted: bool,
    pub gone: bool,
    /// Whether the pod's author has asked, with `terminationMessagePolicy: File`, that its log not be copied.
    pub is_log_private: bool,
    /// Whether Kubeflow's operator created the pod.
    pub is_inherited: bool,
    /// The annotation [`labels::WORKERS`], which is a digest of the workers that a chief was last told about.
    pub workers: Option<Box<str>>,
    pub probe: Option<Box<Probe>>,
    /// Whether the pod has a supervisor, even one that only watches.
    pub is_supervised: bool,
    /// The pod's supervisor, if it has one that takes orders.
    pub supervisor: Option<Box<Supervisor>>,
    /// Whether only the program has ended. Its supervisor keeps the container running, in case the job restarts.
    pub is_held: bool,
    pub(super) first_seen: Option<Box<FirstSeen>>,
    pub(super) run: Run,
}

#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub template_hash: Option<String>,
    /// When the pod was scheduled, if it still has no sandbox on its node.
    pub no_sandbox_since: Option<Moment>,
    /// The init container that runs now.
    pub running_init: Option<String>,
}

/// The current run of the main container.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Run {
    number: i32,
    is_running: bool,
    /// When this run was first seen.
    since: Option<Moment>,
    image_hash: u64,
    interference: Option<Interference>,
}

impl Pod {
    /// With this `activeDeadlineSeconds`, the kubelet stops a pod at once and permanently, and keeps its logs.
    pub const HALTING_DEADLINE_SECONDS: i64 = 1;

    /// The name of the main container of a pod of this kind.
    pub fn main_container(kind: Kind, object: &Object) -> Cow<'_, str> {
        let profile = kind.profile();
        if !profile.pods.has_free_container_name {
            return profile.container.into();
        }
        if let Some(name) = object.metadata.annotations.get(labels::MAIN_CONTAINER) {
            return name.into();
        }
        let spec: Value = decode(&object.spec).unwrap_or_default();
        let containers = spec["containers"].as_array().map_or(&[][..], Vec::as_slice);
        profile.main_container(containers, None).to_owned().into()
    }

    /// Reads a pod whose main container is `main`. `previous` is its last version, which shows what happened first.
    pub fn read(object: &Object, main: &str, previous: Option<&Pod>) -> Self {
        let previous = previous.filter(|previous| !previous.gone);
        let mut pod = match Snapshot::new(object, main) {
            Ok(snapshot) => Self::from_snapshot(snapshot, previous),
            // An unreadable version proves nothing, so the pod stays as it was last known.
            Err(error) => {
                let waiting = (Reason::PodUnreadable, text::head(&error.to_string(), text::MAX_MESSAGE));
                Self {
                    waiting: Some(Box::new(waiting)),
                    is_unlisted: false,
                    ..previous.cloned().unwrap_or_default()
                }
            }
        };
        let metadata = &object.metadata;
        let labelled_attempt = metadata
            .labels
            .get(labels::ATTEMPT)
            .and_then(|attempt| attempt.parse().ok());
        pod.name = metadata.name.clone();
        pod.uid = metadata.uid.clone();
        pod.version = metadata.version();
        pod.group = metadata.annotations.get(labels::VOLCANO_GROUP).cloned();
        pod.is_inherited = labelled_attempt.is_none();
        pod.workers = metadata
            .annotations
            .get(labels::WORKERS)
            .map(|digest| digest.as_str().into());
        let first_attempt = labelled_attempt.unwrap_or(0);
        pod.generation = previous.map_or(PodGeneration { first_attempt }, |previous| previous.generation);
        let joined = metadata
            .annotations
            .get(labels::JOINED_ATTEMPT)
            .and_then(|attempt| attempt.parse().ok());
        pod.attempt = previous.map_or(first_attempt.max(joined.unwrap_or(0)), |previous| previous.attempt);
        pod.created = metadata.creation_timestamp.as_ref().map_or(0, moment);
        pod.grace_seconds = metadata
            .deletion_timestamp
            .as_ref()
            .map(|_| metadata.deletion_grace_period_seconds.unwrap_or(0));
        pod.deleting = pod.grace_seconds.is_some();
        if let Some(previous) = previous {
            pod.deleting |= previous.deleting;
            pod.is_halted |= previous.is_halted;
            pod.probe.clone_from(&previous.probe);
            pod.first_seen.clone_from(&previous.first_seen);
            pod.placed = previous.placed;
        }
        pod.is_force_deleted = metadata.deletion_grace_period_seconds == Some(0);
        pod
    }

    fn from_snapshot(snapshot: Snapshot, previous: Option<&Pod>) -> Self {
        let started = snapshot.main_status().is_some_and(has_run);
        let supervisor = Supervisor::read(&snapshot, previous.and_then(|previous| previous.supervisor.as_deref()));
        let mut pod = Self {
            node: snapshot.spec.node_name.clone(),
            phase: snapshot.status.phase,
            ready: snapshot.condition("Ready", "True").is_some(),
            accelerators: snapshot.accelerators(),
            is_supervised: supervisor.is_some() || snapshot.has_volume(WATCHER_TOKEN_VOLUME),
            // A supervisor's report may come before the kubelet's.
            started: started
                || supervisor
                    .as_ref()
                    .is_some_and(|supervisor| supervisor.attempt().is_some()),
            supervisor: supervisor.map(Box::new),
            stopped: snapshot.has_stopped(),
            setup: (!started).then(|| Box::new(Setup::read(&snapshot))),
            waiting: snapshot.waiting().map(Box::new),
            disruption: previous
                .and_then(|previous| previous.disruption.clone())
                .or_else(|| ending::sign_of_disruption(&snapshot).map(Box::new)),
            marked_unready_at: marked_unready_at(&snapshot),
            is_log_private: snapshot
                .main_spec()
                .is_some_and(|main| main.termination_message_policy == "File"),
            is_halted: snapshot.spec.active_deadline_seconds == Some(Self::HALTING_DEADLINE_SECONDS),
            run: Run::read(&snapshot, previous),
            ..Self::default()
        };
        pod.read_ending(&snapshot, previous);
        // The kubelet reports some disruptions only once the program has stopped, and its peers may have exited by then.
        if let Some(supervisor) = &pod.supervisor
            && let Some(ending) = pod.ending.as_mut().filter(|ending| ending.is_disruption())
            && let Some(end) = ending.time.map(|time| time.by_server).or(snapshot.written())
            && let Some(signalled) = supervisor.signal_time(end)
        {
            ending.time = Some(When::by_server(end.min(signalled)));
        }
        pod.was_killed_before_stopping = pod.ending.as_ref().is_some_and(|ending| ending.is_disruption())
            && ending::was_killed_after_grace(&snapshot);
        // After a quick restart, the next run appears with no version of the pod that shows the exit.
        let interrupted_run = previous.map(|previous| previous.run).filter(|run| run.is_running);
        let interference = pod
            .run
            .interference
            .or(interrupted_run.and_then(|run| run.interference));
        let earlier = previous.and_then(|previous| previous.restarts.as_deref());
        pod.restarts = Restarts::read(&snapshot, pod.ending.is_some(), interference, earlier).map(Box::new);
        pod
    }

    fn read_ending(&mut self, snapshot: &Snapshot, previous: Option<&Pod>) {
        if let Some(settled) = previous.filter(|previous| previous.ending.is_some() && !previous.is_unconfirmed) {
            self.ending.clone_from(&settled.ending);
            self.exit_check.clone_from(&settled.exit_check);
            self.failed_exits.clone_from(&settled.failed_exits);
        } else {
            let earlier = previous.and_then(|previous| previous.ending.as_deref());
            self.ending = ending::read(snapshot, earlier, self.run.interference).map(Box::new);
            self.is_unconfirmed = is_unconfirmed(snapshot);
            if let Some(ending) = &self.ending {
                self.exit_check = ExitCheck::open(snapshot, ending, self.is_unconfirmed).map(Box::new);
            }
            if self.ending.is_some() || self.supervisor.is_some() {
                self.failed_exits = failed_exits(snapshot);
            }
        }
        if self.ending.is_some() || self.supervisor.is_some() {
            let conditions = snapshot.status.conditions.iter();
            self.conditions = conditions
                .map(|condition| (condition.type_.clone(), condition.status.clone()))
                .collect();
        }
    }

    /// Returns a stand-in for a pod that was deleted while no controller was watching.
    pub fn vanished(name: &str, uid: String, generation: PodGeneration) -> Self {
        let ending = Some(Box::new(Ending::disruption("PodVanished", "", None)));
        Self {
            name: name.into(),
            uid,
            generation,
            attempt: generation.first_attempt,
            created: Moment::MAX,
            ending,
            gone: true,
            ..Self::default()
        }
    }

    /// Records that the pod no longer exists.
    pub fn mark_gone(&mut self) {
        self.gone = true;
        self.is_unlisted = false;
        self.is_unconfirmed = false;
        self.ending
            .get_or_insert_with(|| Box::new(Ending::disruption("PodDeleted", "", None)));
    }

    /// Completes the exit check with the pod's events, or records why they could not be read.
    pub fn finish_exit_check(&mut self, events: Result<&[PodEvent], String>, now: Moment) {
        let Some(mut exit_check) = self.exit_check.take() else {
            return;
        };
        match events {
            Ok(events) => {
                self.ending = self
                    .ending
                    .take()
                    .map(|ending| Box::new(exit_check.close(*ending, events)));
                self.is_unconfirmed = false;
            }
            Err(message) => {
                exit_check.failure = Some((now, message));
                self.exit_check = Some(exit_check);
            }
        }
    }

    pub fn first_seen(&self) -> FirstSeen {
        self.first_seen.as_deref().copied().unwrap_or_default()
    }

    /// Records `now` as the time when each new fact about the pod was first seen. It must be called before each plan.
    pub fn update_first_seen(pod: &mut Arc<Self>, lost_nodes: Option<&LostNodes>, now: Moment) {
        let old = pod.first_seen();
        let exits = pod.restart_count().saturating_add(pod.ending.is_some().into());
        let of_same_exit = if exits == old.exits { old } else { FirstSeen::default() };
        let since = |holds: bool, known: Option<Moment>| holds.then(|| known.unwrap_or(now));
        let new = FirstSeen {
            exits,
            exit: since(exits > 0, of_same_exit.exit),
            unconfirmed: since(pod.is_unconfirmed, of_same_exit.unconfirmed),
            deletion: since(pod.grace_seconds.is_some(), old.deletion),
            unreachable: since(pod.unreachable_since(lost_nodes).is_some(), old.unreachable),
        };
        if new != old {
            Arc::make_mut(pod).first_seen = Some(Box::new(new));
        }
        if pod.node.is_some() && pod.placed.is_none() {
            Arc::make_mut(pod).placed = Some(now);
        }
        let has_started = pod.started;
        if pod
            .supervisor
            .as_ref()
            .is_some_and(|supervisor| supervisor.has_news(has_started))
            && let Some(supervisor) = &mut Arc::make_mut(pod).supervisor
        {
            supervisor.note_time(has_started, now);
        }
    }

    pub fn record_probe(&mut self, last_line: LastLine, now: Moment) {
        self.probe = Some(Probe::new(self.probe.as_deref(), last_line, now).into());
    }

    /// The time since which the program is known to have been running.
    pub fn running_since(&self) -> Option<Moment> {
        let since = self
            .run
            .since
            .filter(|_| self.run.is_running && self.ending.is_none())?;
        self.supervisor
            .as_ref()
            .map_or(Some(since), |supervisor| supervisor.running_since(since))
    }

    /// When a live pod's node became unreachable. Without `lost_nodes`, this is known only for a pod that was ready.
    pub fn unreachable_since(&self, lost_nodes: Option<&LostNodes>) -> Option<Moment> {
        if self.gone || matches!(self.phase, Phase::Succeeded | Phase::Failed) {
            return None;
        }
        match lost_nodes {
            Some(nodes) => nodes.get(self.node.as_ref()?).map(|since| self.created.max(*since)),
            None => self.marked_unready_at,
        }
    }

    /// The latest time at which the pod's grace period can end, by the controller's clock.
    pub fn deletion_due(&self) -> Option<Moment> {
        Some(self.first_seen().deletion?.saturating_add(self.grace_seconds?))
    }

    pub fn restart_count(&self) -> i32 {
        self.restarts.as_ref().map_or(0, |restarts| restarts.total())
    }

    pub fn is_live(&self) -> bool {
        !self.gone && !self.stopped
    }

    pub fn holds_resources(&self) -> bool {
        self.is_live() && self.node.is_some()
    }
}

impl Setup {
    fn read(pod: &Snapshot) -> Self {
        let has_no_sandbox = pod.status.phase == Phase::Pending && pod.lacks_sandbox();
        let scheduled = pod
            .condition("PodScheduled", "True")
            .and_then(|condition| condition.since());
        Self {
            template_hash: pod.metadata.labels.get(labels::TEMPLATE_HASH).cloned(),
            no_sandbox_since: if has_no_sandbox { scheduled } else { None },
            running_init: pod
                .awaited_inits()
                .find(|init| init.state.running.is_some())
                .map(|init| init.name.clone()),
        }
    }
}

impl Run {
    fn read(pod: &Snapshot, previous: Option<&Pod>) -> Self {
        let Some(main) = pod.main_status() else {
            return Self::default();
        };
        let image = pod.main_spec().map(|spec| &spec.image);
        let image_hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(image);
        let same_run = previous
            .filter(|pod| pod.started && pod.run.number == main.restart_count)
            .map(|pod| pod.run);
        let mut interference = same_run.and_then(|run| run.interference);
        let is_running = main.state.running.is_some();
        if is_running {
            if pod.lacks_sandbox() {
                interference = Some(Interference::SandboxLost);
            } else if same_run.is_some_and(|run| run.image_hash != image_hash) {
                interference = Some(Interference::ImageChanged);
            } else if interference == Some(Interference::SandboxLost) {
                interference = None;
            }
        }
        Self {
            number: main.restart_count,
            is_running,
            since: same_run.and_then(|run| run.since).or_else(|| pod.written()),
            image_hash,
            interference,
        }
    }
}

fn has_run(container: &ContainerStatus) -> bool {
    container.state.running.is_some()
        || container.state.terminated.is_some()
        || container.last_state.terminated.is_some()
}

/// Returns when the control plane marked the pod as not ready. When the kubelet does so, it gives a reason, and some
/// container is not ready.
fn marked_unready_at(pod: &Snapshot) -> Option<Moment> {
    pod.condition("ContainersReady", "True")?;
    pod.condition("Ready", "False")
        .filter(|ready| ready.reason.is_empty())?
        .since()
}

fn is_unconfirmed(pod: &Snapshot) -> bool {
    let any_runs = pod.containers().any(|container| container.state.running.is_some());
    let any_exited = pod.containers().any(|container| container.state.terminated.is_some());
    any_exited && !any_runs && !pod.is_terminal() && !pod.is_deleting()
}

fn failed_exits(pod: &Snapshot) -> Vec<Exit> {
    let exit = |container: &ContainerStatus| {
        let code = ending::exit_code(pod.final_exit(container)?);
        (code != 0).then(|| Exit {
            container: container.name.clone(),
            code,
        })
    };
    pod.containers().filter_map(exit).collect()
}
