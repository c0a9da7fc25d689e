//! What the logs of a failed pod and its peers have shown, until status has it.

use crate::cause::{self, Cause, Certainty};
use crate::time::Moment;
use tfjob_api::text;

/// Ten of these are a third of what a ConfigMap may hold.
const KEPT_BYTES: usize = 32 << 10;

/// The fault that logs are read for.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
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
    pub is_running: bool,
}

#[derive(Clone, Debug)]
pub struct Evidence {
    pub subject: Subject,
    pub time: Moment,
    /// Whether the reads used up their time.
    pub was_slow: bool,
    /// The UID of the pod that the cause and the log are from.
    pub culprit: String,
    pub cause: Option<Cause>,
    pub log: String,
    pub storage: Storage,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    Untried,
    /// Under this key.
    Kept(String),
    Failed,
}

impl Evidence {
    /// `logs` are those that could be read.
    pub fn new(subject: Subject, logs: &[(&LogSource, String)], time: Moment, was_slow: bool) -> Self {
        let mut evidence = Self {
            culprit: subject.pod_uid.clone(),
            subject,
            time,
            was_slow,
            cause: None,
            log: String::new(),
            storage: Storage::Untried,
        };
        if evidence.subject.is_hang {
            for (source, log) in logs {
                evidence.log += &format!(
                    "==> {} <==\n{}",
                    source.pod,
                    text::last_lines(log, KEPT_BYTES / logs.len())
                );
            }
        } else if let Some((source, log, cause)) = culprit(&evidence.subject, logs) {
            evidence.culprit = source.pod_uid.clone();
            evidence.cause = cause;
            evidence.log = text::last_lines(log, KEPT_BYTES).into();
        }
        evidence
    }
}

/// A program that has only lost its peers may well exit before the one that failed, which is still tidying up.
fn culprit<'a>(subject: &Subject, logs: &'a [(&LogSource, String)]) -> Option<(&'a LogSource, &'a str, Option<Cause>)> {
    let (source, log) = logs.iter().find(|(source, _)| source.pod_uid == subject.pod_uid)?;
    let own = cause::find(log);
    if own.as_ref().is_some_and(|own| own.certainty == Certainty::LostPeer) {
        for (peer, log) in logs {
            let cause = if peer.is_running {
                cause::find_fresh(log)
            } else {
                cause::find(log)
            };
            if cause.as_ref().is_some_and(|cause| cause.certainty == Certainty::Error) {
                return Some((peer, log, cause));
            }
        }
    }
    Some((source, log, own))
}
