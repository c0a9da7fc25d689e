//! What the logs of a failed pod and its peers have shown. It is kept until the job's status records it.

use crate::cause::{self, Cause, CauseKind};
use crate::time::Moment;
use std::collections::BTreeMap;
use tfjob_api::text;
use tfjob_supervisor::log_end::GAP;

/// The most that is saved of one failure's logs. Ten saved logs fill a third of a ConfigMap.
const KEPT_BYTES: usize = 32 << 10;
/// How much of that may come after the cause.
const BYTES_AFTER_CAUSE: usize = 8 << 10;

/// The failure that logs are read for.
#[derive(Clone, Debug, PartialEq)]
pub struct FailedRun {
    pub pod_uid: String,
    /// The pod's restart count, which tells one crash of a container from the next.
    pub restarts: i32,
    /// Whether the job hung. Every log is then of interest.
    pub is_hang: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LogSource {
    pub pod: String,
    pub pod_uid: String,
    pub container: String,
    /// Whether to read the log of the container's previous run.
    pub is_previous: bool,
    /// Whether the run that is read has yet to end.
    pub is_running: bool,
    /// The pod's restarts so far.
    pub restarts: i32,
    pub exit_code: Option<i32>,
    /// Whether the pod's supervisor can be asked, which is quicker than the kubelet and has only this attempt's output.
    pub has_supervisor: bool,
}

#[derive(Clone, Debug)]
pub struct FailureLogs {
    pub run: FailedRun,
    pub time: Moment,
    /// Whether any read timed out.
    pub was_slow: bool,
    /// The UID of the pod that the cause and the log are from.
    pub source_pod_uid: String,
    pub cause: Option<Cause>,
    pub log: String,
    /// How many lines of `log` lead up to the cause and state it, if more follow.
    pub lines_to_cause: Option<u32>,
    pub save_state: SaveState,
    /// The sort of cause that each ended run's log has shown in any read so far, by pod UID and restart count.
    pub findings: BTreeMap<(String, i32), CauseKind>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SaveState {
    Untried,
    /// The log is saved under this key of the job's ConfigMap.
    Saved(String),
    Failed,
}

impl LogSource {
    /// Whether an uncaught exception may have come before this end of the log.
    pub fn may_hide_cause(&self, log: &str) -> bool {
        self.exit_code == Some(1) && self.cause_in(log).is_none_or(|cause| cause.kind != CauseKind::Error)
    }

    fn cause_in(&self, log: &str) -> Option<Cause> {
        if self.is_running {
            cause::find_in_running(log)
        } else {
            cause::find(log, self.exit_code)
        }
    }
}

impl FailureLogs {
    /// Finds the cause in `logs`, which are the logs that could be read. Earlier findings are never changed, so the
    /// planner cannot loop when it chooses the next failure to read logs for.
    pub fn new(
        run: FailedRun,
        logs: &[(&LogSource, String)],
        earlier: Option<&Self>,
        time: Moment,
        was_slow: bool,
    ) -> Self {
        let mut findings = earlier.map(|earlier| earlier.findings.clone()).unwrap_or_default();
        for (source, log) in logs.iter().filter(|(source, _)| !source.is_running) {
            let kind = source.cause_in(log).map_or(CauseKind::LastLines, |cause| cause.kind);
            findings
                .entry((source.pod_uid.clone(), source.restarts))
                .or_insert(kind);
        }
        let mut failure_logs = Self {
            source_pod_uid: run.pod_uid.clone(),
            run,
            time,
            was_slow,
            cause: None,
            log: String::new(),
            lines_to_cause: None,
            save_state: SaveState::Untried,
            findings,
        };
        if failure_logs.run.is_hang {
            for (source, log) in logs {
                failure_logs.log += &format!(
                    "==> {} <==\n{}",
                    source.pod,
                    text::last_lines(log, KEPT_BYTES / logs.len())
                );
            }
        } else if let Some((source, log, cause)) = log_with_cause(&failure_logs.run, logs) {
            failure_logs.source_pod_uid = source.pod_uid.clone();
            failure_logs.keep(log, cause.as_ref().map_or(log.len(), |cause| cause::end_of(log, cause)));
            failure_logs.cause = cause;
        }
        failure_logs
    }

    /// Keeps the lines that lead up to the cause, and the last of those that follow it.
    fn keep(&mut self, log: &str, end_of_cause: usize) {
        let (before, after) = log.split_at(end_of_cause);
        let last = text::last_lines(after, BYTES_AFTER_CAUSE);
        let gap = if last.len() < after.len() { GAP } else { "" };
        let before = text::last_lines(before, KEPT_BYTES - gap.len() - last.len());
        self.lines_to_cause = (!last.trim().is_empty()).then(|| before.lines().count() as u32);
        self.log = [before, gap, last].concat();
    }
}

/// Picks the failed pod's log, or a peer's if that has the real error. A program that has only lost a peer may exit
/// before the one that failed, which is still cleaning up.
fn log_with_cause<'a>(
    run: &FailedRun,
    logs: &'a [(&LogSource, String)],
) -> Option<(&'a LogSource, &'a str, Option<Cause>)> {
    let (source, log) = logs.iter().find(|(source, _)| source.pod_uid == run.pod_uid)?;
    let own = source.cause_in(log);
    if own.as_ref().is_some_and(|own| own.kind == CauseKind::LostPeer) {
        for (peer, log) in logs {
            let cause = peer.cause_in(log);
            if cause.as_ref().is_some_and(|cause| cause.kind == CauseKind::Error) {
                return Some((peer, log, cause));
            }
        }
    }
    Some((source, log, own))
}
