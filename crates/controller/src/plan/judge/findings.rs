//! What the logs that have been read, and the stacks that have been taken, show about an incident.

use super::incident::Incident;
use crate::cause::CauseKind;
use crate::observe::{EndingKind, FailedRun, FailureLogs, Pod};
use crate::plan::pass::Pass;
use tfjob_stacks::{Culprit, Report};

/// The search for the one log that shows more than a lost peer ends after this many logs.
const MAX_FINDINGS: usize = 24;

/// Returns the logs, if they were read for this very incident.
pub fn logs_of<'a>(pass: &Pass<'a>, incident: &Incident) -> Option<&'a FailureLogs> {
    pass.observed
        .failure_logs
        .as_deref()
        .filter(|logs| logs.run == failed_run(incident))
}

/// Returns the stacks that were taken, if the incident is a hang.
pub fn stacks_of<'a>(pass: &Pass<'a>, incident: &Incident) -> Option<&'a Report> {
    Some(&pass.observed.stacks.as_ref().filter(|_| incident.is_hang())?.report)
}

/// Returns the rank that the others wait for, if the incident is a hang and its stacks show one.
pub fn culprit_of<'a>(pass: &Pass<'a>, incident: &Incident) -> Option<Culprit<'a>> {
    stacks_of(pass, incident)?.culprit()
}

/// Returns what sort of cause the incident's own log shows, if that log has been read.
pub fn of(pass: &Pass, incident: &Incident) -> Option<CauseKind> {
    of_pod(pass, incident.pod).filter(|_| incident.ending.kind == EndingKind::Exited)
}

pub fn of_pod(pass: &Pass, pod: &Pod) -> Option<CauseKind> {
    let findings = &pass.observed.failure_logs.as_ref()?.findings;
    findings.get(&(pod.uid.clone(), pod.restart_count())).copied()
}

pub fn has_lost_peer(pass: &Pass, incident: &Incident) -> bool {
    of(pass, incident) == Some(CauseKind::LostPeer)
}

pub fn may_read_more(pass: &Pass) -> bool {
    let logs = pass.observed.failure_logs.as_ref();
    logs.is_none_or(|logs| !logs.was_slow && logs.findings.len() < MAX_FINDINGS)
}

pub fn failed_run(incident: &Incident) -> FailedRun {
    FailedRun {
        pod_uid: incident.pod.uid.clone(),
        restarts: incident.pod.restart_count(),
        is_hang: incident.is_hang(),
    }
}
