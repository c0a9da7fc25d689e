//! Decides how a pod ended. An exit code is the program's result only if nothing was stopping the program.
//!
//! `docs/concepts/recovery.md` lists the cases, and this crate's `recordings/` has what a real kubelet reported for them.

use super::snapshot::Snapshot;
use super::wire::Detail;
use crate::cause;
use crate::time::{Moment, When, moment};
use tfjob_api::text;
use tfjob_supervisor::{markers, protocol};

/// A shell reports death by signal N as 128 + N.
const FIRST_SIGNAL_CODE: i32 = 128;
const SIGKILL_CODE: i32 = 137;
/// The reason that the kubelet gives every container of a pod that a `RestartAllContainers` rule has restarted.
const RESTARTING_ALL: &str = "RestartingAllContainers";
/// torchrun says this when it kills workers that have not stopped in time.
const KILLED_BY_TORCHRUN: &str = "forcefully exiting via";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndingKind {
    /// The program was left alone, so its exit code is its result.
    Exited,
    /// The kubelet or the kernel stopped the program, and the pod is to blame. That is a failure, whatever the code.
    Killed,
    /// The cluster stopped, lost or rejected the pod.
    Disrupted,
}

/// How a pod's work ended, or one run of a container.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub kind: EndingKind,
    pub reason: String,
    pub message: String,
    /// The container's exit. It is None for a disruption, whose exit code means nothing.
    pub exit: Option<Exit>,
    pub time: Option<When>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exit {
    pub container: String,
    pub code: i32,
}

impl Ending {
    pub fn disruption(reason: &str, message: &str, time: Option<Moment>) -> Self {
        Self {
            kind: EndingKind::Disrupted,
            reason: text::head(reason, 64),
            message: text::head(message, text::MAX_MESSAGE),
            exit: None,
            time: time.map(When::by_server),
        }
    }

    pub fn is_disruption(&self) -> bool {
        self.kind == EndingKind::Disrupted
    }

    pub fn is_success(&self) -> bool {
        self.result() == Some(0)
    }

    /// Whether the program chose its exit code, and did not die of a signal.
    pub fn is_deliberate(&self) -> bool {
        self.result().is_some_and(|code| code < FIRST_SIGNAL_CODE)
    }

    fn result(&self) -> Option<i32> {
        match (self.kind, &self.exit) {
            (EndingKind::Exited, Some(exit)) => Some(exit.code),
            _ => None,
        }
    }

    /// Returns this ending with its kind, reason and message replaced by those of the real cause.
    pub fn caused_by(self, kind: EndingKind, reason: &str, message: &str) -> Self {
        Self {
            kind,
            exit: if kind == EndingKind::Disrupted { None } else { self.exit },
            time: self.time,
            ..Self::disruption(reason, message, None)
        }
    }

    /// Returns the ending that the pod would show, had its container ended with this program.
    pub(super) fn of_report(container: &str, exit: &protocol::Exit, time: When) -> Self {
        Self {
            kind: EndingKind::Exited,
            reason: if exit.code == 0 { "Completed" } else { "Error" }.into(),
            message: text::tail(&exit.message, text::MAX_MESSAGE),
            exit: Some(Exit {
                container: container.into(),
                code: programs_code(exit.code.into(), &exit.message),
            }),
            time: Some(time),
        }
    }

    /// Returns the ending that one container's exit implies when nothing else is known.
    pub(super) fn of_exit(pod: &Snapshot, container: &str, detail: &Detail) -> Self {
        let reason = match detail.reason.as_str() {
            "Error" if markers::is_failure_to_start(detail.exit_code, &detail.message) => "StartError",
            "" => "Error",
            reason => reason,
        };
        let passed_limit = if reason == "OOMKilled" {
            memory_limit(pod, container)
        } else {
            None
        };
        let ending = Self {
            kind: if reason == "OOMKilled" {
                EndingKind::Killed
            } else {
                EndingKind::Exited
            },
            reason: text::head(reason, 64),
            message: passed_limit.unwrap_or_else(|| text::tail(programs_message(detail), text::MAX_MESSAGE)),
            exit: Some(Exit {
                container: container.into(),
                code: exit_code(detail),
            }),
            time: pod
                .time_of(detail)
                .map(|time| time.earlier_by(markers::split_time_held(&detail.message).1.into())),
        };
        if is_lost_in_reboot(detail) {
            let message = format!("the node lost container {container}, as it does when it reboots");
            ending.caused_by(EndingKind::Disrupted, "ContainerLost", &message)
        } else if reason == "ContainerStatusUnknown" {
            ending.caused_by(EndingKind::Disrupted, "ContainerLost", &detail.message)
        } else if detail.message.ends_with(markers::BETWEEN_ATTEMPTS) {
            let message = "its supervisor ended before it was told to start the program";
            ending.caused_by(EndingKind::Disrupted, "SupervisorEnded", message)
        } else if is_stopped_by_restart_all(pod, detail) {
            let message = "another exit in its pod matched a rule that restarts all containers";
            Self { exit: None, ..ending }.caused_by(EndingKind::Killed, RESTARTING_ALL, message)
        } else {
            ending
        }
    }
}

/// The program's exit code, which a launcher may have turned into 1.
pub(super) fn exit_code(exit: &Detail) -> i32 {
    programs_code(exit.exit_code, programs_message(exit))
}

/// The termination message, without what a supervisor or an earlier attempt has added to it.
fn programs_message(exit: &Detail) -> &str {
    markers::latest_attempt(markers::split_time_held(&exit.message).0)
}

fn programs_code(code: i32, last_lines: &str) -> i32 {
    match code {
        1 => cause::hidden_exit_code(last_lines).unwrap_or(1),
        code => code,
    }
}

fn is_sigkill(exit: &Detail) -> bool {
    exit.exit_code == SIGKILL_CODE && exit.reason == "Error"
}

/// Whether the container was only stopped because all of its pod's containers restart.
pub(super) fn is_stopped_by_restart_all(pod: &Snapshot, exit: &Detail) -> bool {
    exit.reason == RESTARTING_ALL || (pod.restarts_all_containers() && is_sigkill(exit))
}

/// Whether the pod is being deleted, and the kubelet or torchrun has killed its program for not stopping in time.
pub(super) fn was_killed_after_grace(pod: &Snapshot) -> bool {
    let exit = pod.main_status().and_then(|main| main.state.terminated.as_ref());
    pod.is_deleting() && exit.is_some_and(|exit| is_sigkill(exit) || exit.message.contains(KILLED_BY_TORCHRUN))
}

/// Whether a program that its supervisor told to stop was then killed.
pub(super) fn is_forced_stop(exit: &protocol::Exit) -> bool {
    i32::from(exit.code) == SIGKILL_CODE || exit.message.contains(KILLED_BY_TORCHRUN)
}

fn memory_limit(pod: &Snapshot, container: &str) -> Option<String> {
    let limit = pod.container_spec(container)?.resources.limits.get("memory")?;
    Some(format!("it exceeded its memory limit of {}", text::head(limit, 64)))
}

/// Whether the node lost the container. A program that exits with 255 by itself has the reason `Error` instead.
fn is_lost_in_reboot(exit: &Detail) -> bool {
    exit.exit_code == 255 && exit.reason == "Unknown"
}

/// Something that was seen to happen to a running main container, and that makes the kubelet stop it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interference {
    SandboxLost,
    ImageChanged,
}

impl Interference {
    pub(super) fn explain(self, ending: Ending) -> Ending {
        let (reason, message) = match self {
            Self::SandboxLost => (
                "SandboxLost",
                "the pod's sandbox died, so the kubelet stopped its containers",
            ),
            Self::ImageChanged => (
                "ImageChanged",
                "the pod's image was edited, so the kubelet stopped its container",
            ),
        };
        ending.caused_by(EndingKind::Disrupted, reason, message)
    }
}

/// Returns how the pod has ended, if it has. `earlier` is an ending that an earlier version of the pod showed, and that
/// the kubelet had yet to confirm.
pub(super) fn read(pod: &Snapshot, earlier: Option<&Ending>, interference: Option<Interference>) -> Option<Ending> {
    let exit = earlier.cloned().or_else(|| deciding_exit(pod));
    if exit.is_none() && !pod.is_deleting() && !pod.is_terminal() {
        return None;
    }
    // A deletion or eviction that appears after an exit cannot have caused it. If both appear together, it may have.
    if earlier.is_none()
        && let Some(disruption) = deletion_or_eviction(pod)
    {
        return Some(disruption);
    }
    let ending = exit.unwrap_or_else(|| Ending::disruption("PodFailed", &pod.status.message, pod.written()));
    // The kubelet gives its reason a moment after it reports the exits that it caused.
    if let Some((kind, reason, message)) = kubelets_reason(pod) {
        return Some(ending.caused_by(kind, reason, message));
    }
    Some(match interference {
        Some(interference) if !ending.is_disruption() => interference.explain(ending),
        _ => ending,
    })
}

/// Returns the exit that ends the replica. Only the main container and the init containers that it waits for count.
fn deciding_exit(pod: &Snapshot) -> Option<Ending> {
    for init in pod.awaited_inits() {
        if let Some(exit) = pod.final_exit(init).filter(|exit| exit.exit_code != 0) {
            return Some(Ending::of_exit(pod, &init.name, exit));
        }
    }
    let main = pod.main_status()?;
    let exit = if pod.is_terminal() {
        main.state.terminated.as_ref()?
    } else {
        pod.final_exit(main)?
    };
    Some(Ending::of_exit(pod, pod.main, exit))
}

/// Returns a disruption if the pod has been deleted, evicted or preempted.
fn deletion_or_eviction(pod: &Snapshot) -> Option<Ending> {
    let grace = pod.metadata.deletion_grace_period_seconds.unwrap_or(0);
    let deleted = pod
        .metadata
        .deletion_timestamp
        .as_ref()
        .map(|due| moment(due).saturating_sub(grace));
    let time = deleted.or(pod.written());
    if let Some(target) = pod.condition("DisruptionTarget", "True") {
        return Some(Ending::disruption(&target.reason, &target.message, time));
    }
    if let Some(terminated) = pod.condition("TerminatedByKueue", "True") {
        return Some(Ending::disruption("TerminatedByKueue", &terminated.message, time));
    }
    deleted.map(|_| Ending::disruption("PodDeleted", "", time))
}

/// Returns a disruption that cannot be mistaken for the operator's own deletion of the pod.
pub(super) fn sign_of_disruption(pod: &Snapshot) -> Option<Ending> {
    if let Some(target) = pod.condition("DisruptionTarget", "True") {
        return Some(Ending::disruption(&target.reason, &target.message, pod.written()));
    }
    pod.containers().find_map(|container| {
        let exit = container
            .state
            .terminated
            .as_ref()
            .filter(|exit| is_lost_in_reboot(exit))?;
        Some(Ending::of_exit(pod, &container.name, exit))
    })
}

fn kubelets_reason<'a>(pod: &'a Snapshot) -> Option<(EndingKind, &'a str, &'a str)> {
    let target = pod.condition("DisruptionTarget", "True");
    if let Some(target) = target.filter(|target| target.reason == "TerminationByKubelet") {
        return Some((EndingKind::Disrupted, &target.reason, &target.message));
    }
    let message = pod.status.message.as_str();
    match pod.status.reason.as_str() {
        "" => None,
        // A node-pressure eviction has the condition above, unless the kubelet rejected the pod before it started.
        reason @ ("Evicted" | "DeadlineExceeded") if !message.starts_with("Pod was rejected") => {
            Some((EndingKind::Killed, reason, message))
        }
        reason => Some((EndingKind::Disrupted, reason, message)),
    }
}
