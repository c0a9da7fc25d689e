//! What is known of a supervisor that takes the controller's orders. It is all learned again when one reconnects.

use super::ending::{self, Ending};
use super::first_seen::FirstSeen;
use super::pod::Pod;
use super::snapshot::Snapshot;
use crate::time::{Moment, When};
use std::sync::Arc;
use tfjob_api::{PodTemplate, labels};
use tfjob_supervisor::TOKEN_VOLUME;
use tfjob_supervisor::protocol::{Order, Program, Report};

/// The kubelet has reported a pod that it stopped within this long after the pod's grace period.
const STOP_REPORTING_SECONDS: i64 = 60;

#[derive(Clone, Debug, Default)]
pub struct Supervisor {
    /// The name of the container that it runs in.
    container: String,
    pub template_hash: Option<String>,
    pub grace_seconds: i64,
    /// Whether the pod has a second container, which the kubelet would not start again once it has exited.
    pub has_plain_sidecar: bool,
    pub is_connected: bool,
    /// When its container was first seen to run with no connection open, by the controller's clock.
    pub silent_since: Option<Moment>,
    /// The latest order that was sent on the present connection.
    pub last_order: Option<Order>,
    latest: Option<Latest>,
}

/// The supervisor's latest report.
#[derive(Clone, Debug)]
struct Latest {
    attempt: u32,
    stage: Stage,
    is_stuck: bool,
    is_signalled: bool,
    /// When the report became true, by the API server's clock.
    since: Moment,
    /// When a plan first read the report, by the controller's clock.
    first_seen: Option<Moment>,
}

#[derive(Clone, Debug)]
enum Stage {
    Stopping,
    Ready {
        was_killed: bool,
    },
    Running,
    /// The ending is None if the pod had ended first, since its own status then says more.
    Exited(Option<Ending>),
}

impl Supervisor {
    pub(super) fn read(pod: &Snapshot, previous: Option<&Self>) -> Option<Self> {
        pod.has_volume(TOKEN_VOLUME).then_some(())?;
        let known = previous.cloned().unwrap_or_else(|| Self {
            container: pod.main.into(),
            template_hash: pod.metadata.labels.get(labels::TEMPLATE_HASH).cloned(),
            grace_seconds: pod
                .spec
                .termination_grace_period_seconds
                .unwrap_or(PodTemplate::DEFAULT_GRACE_SECONDS.into()),
            ..Self::default()
        });
        Some(Self {
            has_plain_sidecar: pod.status.container_statuses.len() > 1,
            ..known
        })
    }

    /// Whether a report would change nothing, as a heartbeat does not.
    pub fn knows(&self, report: &Report) -> bool {
        self.is_connected && self.latest.as_ref().is_some_and(|latest| latest.repeats(report))
    }

    fn record(&mut self, report: &Report, time: When, has_pod_ended: bool) {
        self.is_connected = true;
        self.silent_since = None;
        // A signal does not change when or how a program has already exited.
        let has_exited = self
            .stage_in(report.attempt)
            .is_some_and(|stage| matches!(stage, Stage::Exited(_)));
        if self.knows(report) || (has_exited && report.is_signalled) {
            return;
        }
        let stage = match &report.program {
            Program::Stopping => Stage::Stopping,
            Program::Ready(exit) => Stage::Ready {
                was_killed: exit.as_ref().is_some_and(ending::is_forced_stop),
            },
            Program::Running => Stage::Running,
            Program::Exited(exit) => {
                Stage::Exited((!has_pod_ended).then(|| Ending::of_report(&self.container, exit, time)))
            }
        };
        self.latest = Some(Latest {
            attempt: report.attempt,
            stage,
            is_stuck: report.is_stuck,
            is_signalled: report.is_signalled,
            since: time.by_server,
            first_seen: None,
        });
    }

    pub fn disconnect(&mut self) {
        self.is_connected = false;
        self.last_order = None;
    }

    pub(super) fn has_news(&self, has_started: bool) -> bool {
        self.latest.as_ref().is_some_and(|latest| latest.first_seen.is_none())
            || (has_started && !self.is_connected && self.silent_since.is_none())
    }

    pub(super) fn note_time(&mut self, has_started: bool, now: Moment) {
        if let Some(latest) = &mut self.latest {
            latest.first_seen.get_or_insert(now);
        }
        if has_started && !self.is_connected {
            self.silent_since.get_or_insert(now);
        }
    }

    /// The attempt of the latest report. It is None if this controller has never heard from the supervisor.
    pub fn attempt(&self) -> Option<u32> {
        Some(self.latest.as_ref()?.attempt)
    }

    /// If its program has had a signal from outside, the latest time at which the kubelet may yet kill that program.
    pub fn stopping_until(&self) -> Option<Moment> {
        let latest = self.latest.as_ref().filter(|latest| latest.is_signalled)?;
        Some(latest.first_seen?.saturating_add(self.grace_seconds))
    }

    /// When the signal came that began a stop which ended at `end`, by the API server's clock. A signal that the program
    /// has long outlived came from a user, and not from the kubelet.
    pub(super) fn signal_time(&self, end: Moment) -> Option<Moment> {
        let since = self.latest.as_ref().filter(|latest| latest.is_signalled)?.since;
        (end - since <= self.grace_seconds.saturating_add(STOP_REPORTING_SECONDS)).then_some(since)
    }

    /// Whether a process has outlasted SIGKILL.
    pub fn is_stuck(&self) -> bool {
        self.latest.as_ref().is_some_and(|latest| latest.is_stuck)
    }

    /// Whether every earlier process has ended, and nothing but the order to start this attempt will start another.
    pub fn is_ready_for(&self, attempt: u32) -> bool {
        matches!(self.stage_in(attempt), Some(Stage::Ready { .. })) && !self.is_stuck()
    }

    /// Whether the program before this attempt was killed for taking too long to stop.
    pub fn had_to_kill_before(&self, attempt: u32) -> bool {
        matches!(self.stage_in(attempt), Some(Stage::Ready { was_killed: true }))
    }

    /// How this attempt's program has ended, and when that was first seen.
    fn exit_in(&self, attempt: u32) -> Option<(&Ending, Option<Moment>)> {
        let Stage::Exited(ending) = self.stage_in(attempt)? else {
            return None;
        };
        Some((ending.as_ref()?, self.latest.as_ref()?.first_seen))
    }

    /// The time since which the program has run, given that its container has run since `container_start`.
    pub(super) fn running_since(&self, container_start: Moment) -> Option<Moment> {
        match &self.latest {
            Some(latest) => matches!(latest.stage, Stage::Running).then_some(latest.since),
            None => Some(container_start),
        }
    }

    fn stage_in(&self, attempt: u32) -> Option<&Stage> {
        let latest = self.latest.as_ref().filter(|latest| latest.attempt == attempt)?;
        Some(&latest.stage)
    }
}

impl Latest {
    fn repeats(&self, report: &Report) -> bool {
        let is_same_stage = matches!(
            (&self.stage, &report.program),
            (Stage::Stopping, Program::Stopping)
                | (Stage::Ready { .. }, Program::Ready(_))
                | (Stage::Running, Program::Running)
                | (Stage::Exited(_), Program::Exited(_))
        );
        is_same_stage
            && (self.attempt, self.is_stuck, self.is_signalled)
                == (report.attempt, report.is_stuck, report.is_signalled)
    }
}

impl Pod {
    pub fn record_report(&mut self, report: &Report, mut time: When) {
        if let Some(supervisor) = &mut self.supervisor {
            time.by_server = time.by_server.max(self.created);
            supervisor.record(report, time, self.ending.is_some());
            self.started = true;
        }
    }

    /// Returns the pod as planning sees it. If its supervisor has reported the exit of this attempt's program, that exit
    /// is the pod's ending, and so the same rules judge a job with and without supervisors.
    pub fn in_attempt(pod: &Arc<Self>, attempt: u32) -> Arc<Self> {
        let Some((ending, seen)) = pod
            .supervisor
            .as_ref()
            .and_then(|supervisor| supervisor.exit_in(attempt))
        else {
            return pod.clone();
        };
        let mut failed_exits = pod.failed_exits.clone();
        if let Some(exit) = &ending.exit {
            failed_exits.retain(|other| other.container != exit.container);
            failed_exits.extend((exit.code != 0).then(|| exit.clone()));
        }
        let first_seen = FirstSeen {
            exit: seen,
            unconfirmed: None,
            ..pod.first_seen()
        };
        Arc::new(Self {
            is_held: pod.ending.is_none(),
            ending: Some(ending.clone().into()),
            failed_exits,
            // The supervisor would have seen the signal of a kubelet that was stopping the program.
            is_unconfirmed: false,
            exit_check: None,
            first_seen: Some(first_seen.into()),
            ..Self::clone(pod)
        })
    }

    /// Whether the main container runs under a supervisor, and nothing is known to be stopping it.
    pub fn has_live_supervisor(&self) -> bool {
        self.supervisor.is_some() && self.started && (self.ending.is_none() || self.is_held) && !self.deleting
    }
}
