//! A job's past faults, and the stacks that were kept of its hangs.

use crate::job::{StoredJob, seconds_since};
use serde::Serialize;
use tfjob_api::status::{PastFault, Reason};
use tfjob_api::text;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fault {
    pub attempt: u32,
    /// Seconds since 1970.
    pub time: Option<i64>,
    /// How long ago that was, such as `5m ago`.
    pub when: Option<String>,
    pub replica: Option<String>,
    pub node: Option<String>,
    pub exit_code: Option<i32>,
    /// `yes`, `no`, or `not retried` for the fault that failed the job.
    pub uses_retry: &'static str,
    pub cause: String,
    /// Whether the cause names a line of a hang, and so must not be shortened.
    pub names_line: bool,
    /// A replica that was killed before it had stopped.
    pub killed: Option<String>,
    /// The key of the kept log.
    pub log: Option<String>,
}

/// Returns the faults that the job was retried after, and the fault that failed it. A job can also fail for another
/// reason, such as a deadline, and then its last fault is not to blame.
pub fn retried_and_fatal(job: &StoredJob) -> (&[PastFault], Option<&PastFault>) {
    use Reason::*;
    match (&job.status.reason, job.status.history.split_last()) {
        (Some(ReplicaFailed | Stalled | PodFailurePolicy | BackoffLimitExceeded), Some((last, earlier))) => {
            (earlier, Some(last))
        }
        _ => (&job.status.history, None),
    }
}

pub fn of(job: &StoredJob) -> Vec<Fault> {
    let describe = |fault: &PastFault, uses_retry| Fault {
        attempt: fault.attempt,
        time: fault.time.as_ref().map(|time| time.0.as_second()),
        when: (fault.time.as_ref()).map(|time| format!("{} ago", text::duration(seconds_since(time.0)))),
        replica: (!fault.pod.is_empty()).then(|| job.replica_of(&fault.pod).into()),
        node: fault.node.clone(),
        exit_code: fault.exit_code,
        uses_retry,
        cause: cause(fault),
        names_line: fault.line.is_some(),
        killed: fault
            .killed_before_stopping
            .as_ref()
            .map(|pod| job.replica_of(pod).into()),
        log: fault.log.clone(),
    };
    let (retried, fatal) = retried_and_fatal(job);
    retried
        .iter()
        .map(|fault| describe(fault, if fault.charged { "yes" } else { "no" }))
        .chain(fatal.map(|fault| describe(fault, "not retried")))
        .collect()
}

pub fn cause(fault: &PastFault) -> String {
    // The rest of a hang's cause tells of the other ranks, which the stacks show better.
    let cause = fault.cause.split(", while ").next().filter(|_| fault.line.is_some());
    match (fault.reason.as_str(), cause.unwrap_or(&fault.cause), fault.exit_code) {
        ("Error", "", Some(code)) => format!("Error: exit code {code}"),
        (reason, "", _) => reason.to_owned(),
        ("Error", cause, _) => cause.to_owned(),
        (reason, cause, _) => format!("{reason}: {cause}"),
    }
}

/// Stacks that the operator has kept.
#[derive(Serialize)]
pub struct KeptStacks<'a> {
    pub title: String,
    pub key: &'a String,
    /// Whether they are of the present silence, or of the latest fault.
    #[serde(skip)]
    pub is_current: bool,
}

/// The latest come first.
pub fn kept_stacks(job: &StoredJob) -> Vec<KeptStacks<'_>> {
    let of_silence = job.status.silence.as_ref().and_then(|silence| {
        let length = text::duration(seconds_since(silence.since.as_ref()?.0));
        Some(KeptStacks {
            title: format!("Silent for {length}. Stacks when that was noticed"),
            key: silence.stacks.as_ref()?,
            is_current: true,
        })
    });
    let of_hangs = job.status.history.iter().rev().enumerate().filter_map(|(age, fault)| {
        Some(KeptStacks {
            title: format!("Stacks when attempt {} hung", fault.attempt),
            key: fault.stacks.as_ref()?,
            is_current: age == 0,
        })
    });
    of_silence.into_iter().chain(of_hangs).collect()
}
