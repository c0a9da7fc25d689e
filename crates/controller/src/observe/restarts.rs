//! The kubelet's restarts of a pod's main container, and of the init containers that it waits for.

use super::ending::{self, Ending, Interference};
use super::snapshot::Snapshot;
use super::wire::ContainerStatus;

#[derive(Clone, Debug, Default)]
pub struct Restarts {
    /// The restart count of the main container, then of each awaited init container. A restart is counted as soon as
    /// the exit that causes it is seen.
    counts: Vec<i32>,
    /// The restarts that did not follow a crash, each with the total number of restarts at the time that it was seen.
    exemptions: Vec<(i32, Exemption)>,
    pub last_crash: Option<Ending>,
    pub last_disruption: Option<Ending>,
    /// Whether the latest exit is still the container's current state. While it is, that run's log is the current log,
    /// and not the previous one.
    pub is_exit_current: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exemption {
    Disruption,
    /// An init container that had succeeded runs again in each new sandbox, and when all containers restart. The
    /// kubelet also counts a restart that never happens when it removes the container of a pod that has ended.
    Routine,
}

impl Restarts {
    /// Reads the pod's restarts. It returns None for a pod that has had none.
    pub(super) fn read(
        pod: &Snapshot,
        has_ended: bool,
        interference: Option<Interference>,
        previous: Option<&Self>,
    ) -> Option<Self> {
        // A container that stops because its pod is ending has not crashed.
        let is_due = |container: &ContainerStatus| !has_ended && awaits_restart(pod, container);
        let count = |container: &ContainerStatus| container.restart_count.saturating_add(is_due(container).into());
        let containers = || pod.main_status().into_iter().chain(pod.awaited_inits());
        if (has_ended || previous.is_none()) && containers().all(|container| count(container) == 0) {
            return None;
        }

        let mut restarts = previous.cloned().unwrap_or_default();
        let before = std::mem::replace(&mut restarts.counts, containers().map(count).collect());
        if !has_ended {
            // Between an exit and the next start, a container may wait for something else, such as its image.
            for (count, earlier) in restarts.counts.iter_mut().zip(&before) {
                *count = (*count).max(*earlier);
            }
        }
        restarts.is_exit_current =
            containers().any(|container| is_due(container) && container.state.terminated.is_some());
        let total = restarts.total();
        for (position, container) in containers().enumerate() {
            if count(container) <= before.get(position).copied().unwrap_or(0) {
                continue;
            }
            let mut exit = container.last_state.terminated.as_ref();
            if is_due(container) {
                exit = container.state.terminated.as_ref().or(exit);
            }
            let is_main = container.name == pod.main;
            let Some(exit) = exit else {
                // The kubelet forgets the init containers' exits when it makes a new sandbox, as after a reboot.
                if !is_main {
                    restarts.exemptions.push((total, Exemption::Routine));
                }
                continue;
            };
            let ending = Ending::of_exit(pod, &container.name, exit);
            let is_rerun = !is_main && (exit.exit_code == 0 || ending::is_stopped_by_restart_all(pod, exit));
            if is_rerun || (has_ended && exit.reason == "ContainerStatusUnknown") {
                restarts.exemptions.push((total, Exemption::Routine));
            } else if ending.is_disruption() {
                restarts.exemptions.push((total, Exemption::Disruption));
                restarts.last_disruption = Some(ending);
            } else if is_main && let Some(interference) = interference {
                restarts.exemptions.push((total, Exemption::Disruption));
                restarts.last_disruption = Some(interference.explain(ending));
            } else {
                restarts.last_crash = Some(ending);
            }
        }
        Some(restarts)
    }

    pub fn total(&self) -> i32 {
        self.counts.iter().copied().fold(0, i32::saturating_add)
    }

    /// How many of the restarts after the first `known` followed a crash.
    pub fn crashes_after(&self, known: i32) -> i32 {
        let excused = self.exemptions.iter().filter(|(total, _)| *total > known).count();
        self.total().saturating_sub(known).saturating_sub(excused as i32).max(0)
    }

    /// How many of the restarts after the first `known` followed a disruption.
    pub fn disruptions_after(&self, known: i32) -> i32 {
        self.exemptions
            .iter()
            .filter(|(total, exemption)| *total > known && *exemption == Exemption::Disruption)
            .count() as i32
    }
}

fn awaits_restart(pod: &Snapshot, container: &ContainerStatus) -> bool {
    match (&container.state.waiting, &container.state.terminated) {
        (Some(waiting), _) => waiting.reason == "CrashLoopBackOff",
        (_, Some(_)) => pod.final_exit(container).is_none(),
        _ => false,
    }
}
