//! What the logs of a failed pod and its peers have shown, until status has it.

use crate::cause::{self, Cause, Certainty};
use crate::time::Moment;
use std::collections::BTreeMap;
use tfjob_api::text;

/// Ten of these are a third of what a ConfigMap may hold.
const KEPT_BYTES: usize = 32 << 10;

/// The fault that logs are read for.
#[derive(Clone, Debug, PartialEq)]
pub struct FailedRun {
    pub pod_uid: String,
    /// Tells one crash of a container from the next.
    pub restarts: i32,
    /// In a hang no pod is to blame, and every log is of interest.
    pub is_hang: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LogSource {
    pub pod: String,
    pub pod_uid: String,
    pub container: String,
    /// Whether it is the run before the present one.
    pub is_previous: bool,
    /// Whether the run that is read has yet to end.
    pub is_running: bool,
    /// The pod's restarts so far.
    pub restarts: i32,
    pub exit_code: Option<i32>,
}

#[derive(Clone, Debug)]
pub struct FailureLogs {
    pub run: FailedRun,
    pub time: Moment,
    /// Whether the reads used up their time.
    pub was_slow: bool,
    /// The UID of the pod that the cause and the log are from.
    pub source_pod_uid: String,
    pub cause: Option<Cause>,
    pub log: String,
    pub save_state: SaveState,
    /// What sort of cause each ended run's log has shown, by the pod's UID and restarts, in this read or one before it.
    pub findings: BTreeMap<(String, i32), Certainty>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SaveState {
    Untried,
    /// Under this key.
    Saved(String),
    Failed,
}

impl LogSource {
    fn cause_in(&self, log: &str) -> Option<Cause> {
        if self.is_running {
            cause::find_fresh(log)
        } else {
            cause::find(log, self.exit_code)
        }
    }
}

impl FailureLogs {
    /// `logs` are those that could be read. Findings never change, so the choice of the next subject cannot go round in circles.
    pub fn new(
        run: FailedRun,
        logs: &[(&LogSource, String)],
        earlier: Option<&Self>,
        time: Moment,
        was_slow: bool,
    ) -> Self {
        let mut findings = earlier.map(|earlier| earlier.findings.clone()).unwrap_or_default();
        for (source, log) in logs.iter().filter(|(source, _)| !source.is_running) {
            let certainty = source
                .cause_in(log)
                .map_or(Certainty::LastLines, |cause| cause.certainty);
            findings
                .entry((source.pod_uid.clone(), source.restarts))
                .or_insert(certainty);
        }
        let mut evidence = Self {
            source_pod_uid: run.pod_uid.clone(),
            run,
            time,
            was_slow,
            cause: None,
            log: String::new(),
            save_state: SaveState::Untried,
            findings,
        };
        if evidence.run.is_hang {
            for (source, log) in logs {
                evidence.log += &format!(
                    "==> {} <==\n{}",
                    source.pod,
                    text::last_lines(log, KEPT_BYTES / logs.len())
                );
            }
        } else if let Some((source, log, cause)) = log_with_cause(&evidence.run, logs) {
            evidence.source_pod_uid = source.pod_uid.clone();
            evidence.cause = cause;
            evidence.log = text::last_lines(log, KEPT_BYTES).into();
        }
        evidence
    }
}

/// A program that has only lost its peers may well exit before the one that failed, which is still tidying up.
fn log_with_cause<'a>(
    run: &FailedRun,
    logs: &'a [(&LogSource, String)],
) -> Option<(&'a LogSource, &'a str, Option<Cause>)> {
    let (source, log) = logs.iter().find(|(source, _)| source.pod_uid == run.pod_uid)?;
    let own = source.cause_in(log);
    if own.as_ref().is_some_and(|own| own.certainty == Certainty::LostPeer) {
        for (peer, log) in logs {
            let cause = peer.cause_in(log);
            if cause.as_ref().is_some_and(|cause| cause.certainty == Certainty::Error) {
                return Some((peer, log, cause));
            }
        }
    }
    Some((source, log, own))
}
