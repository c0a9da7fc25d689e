//! What has gone wrong since the ledger was written.

use super::Pass;
use super::roster::{self, Roster};
use crate::children::Replica;
use crate::observed::{Ending, Exit, Pod};
use crate::time::{Moment, stamp};
use tfjob_api::{Job, status::Failure};

/// A shell reports death by signal N as 128 + N.
const FIRST_SIGNAL_CODE: i32 = 128;

/// A pod that failed or was lost, or whose containers crashed.
pub struct Incident<'a> {
    pub replica: Replica,
    /// None for a pod that vanished unseen.
    pub pod: Option<&'a Pod>,
    pub what: What<'a>,
}

pub enum What<'a> {
    Ended(&'a Ending),
    Vanished,
    /// This many exits that the kubelet restarts.
    Crashed(i32),
}

/// The incidents known to have happened before `horizon`, earliest first.
pub fn find<'a>(pass: &Pass, roster: &Roster<'a>, horizon: Option<Moment>) -> Vec<Incident<'a>> {
    let (job, ledger) = (pass.job, &pass.plan.status.ledger);
    let mut incidents = Vec::new();
    for member in roster.members.iter().filter(|member| !member.is_settling) {
        let (replica, pod) = (member.replica, member.pod);
        let uncharged = pod.crashes.saturating_sub(ledger.charged.get(&pod.uid).copied().unwrap_or(0));
        let ending = pod.ending.as_deref().filter(|_| !roster::is_done(ledger, job, replica));
        let crashed = (uncharged > 0).then_some(What::Crashed(uncharged));
        let whats = crashed.into_iter().chain(ending.map(What::Ended));
        incidents.extend(whats.map(|what| Incident { replica, pod: Some(pod), what }));
    }
    for (set, spec) in job.sets.iter().enumerate() {
        let seen = ledger.seen.get(spec.role.as_str()).into_iter().flat_map(|seen| seen.0.range(..spec.count));
        let absent =
            seen.map(|index| Replica { set, index: *index }).filter(|replica| roster.member(*replica).is_none());
        let vanished = absent.filter(|replica| !roster::is_done(ledger, job, *replica));
        incidents.extend(vanished.map(|replica| Incident { replica, pod: None, what: What::Vanished }));
    }
    incidents.retain(|incident| horizon.is_none_or(|horizon| incident.time().is_some_and(|time| time < horizon)));
    // Times are whole seconds. Within one, a killed program is likelier the cause than a peer that gave up.
    incidents.sort_by_key(|incident| (incident.time().unwrap_or(Moment::MAX), incident.is_own_verdict()));
    incidents
}

impl Incident<'_> {
    pub fn is_disruption(&self) -> bool {
        matches!(self.what, What::Vanished | What::Ended(Ending::Interrupted { .. }))
    }

    pub fn exit(&self) -> Option<&Exit> {
        match self.what {
            What::Ended(Ending::Exited { exit, .. }) => Some(exit),
            What::Crashed(_) => self.pod?.last_crash.as_deref(),
            _ => None,
        }
    }

    /// Whether the program chose to fail, and was not killed.
    pub fn is_own_verdict(&self) -> bool {
        self.exit().is_some_and(|exit| exit.code < FIRST_SIGNAL_CODE)
    }

    fn time(&self) -> Option<Moment> {
        if let What::Ended(ending) = self.what { ending.time() } else { self.exit()?.time }
    }

    pub fn failure(&self, job: &Job, now: Moment) -> Failure {
        let (reason, message) = match (&self.what, self.exit()) {
            (_, Some(exit)) if !exit.reason.is_empty() => (exit.reason.as_str(), exit.message.as_str()),
            (_, Some(exit)) => ("Error", exit.message.as_str()),
            (What::Ended(Ending::Failed { reason, message } | Ending::Interrupted { reason, message, .. }), _) => {
                (reason.as_str(), message.as_str())
            }
            (What::Vanished, _) => ("PodVanished", ""),
            _ => ("ContainerRestarted", ""),
        };
        Failure {
            pod: self.replica.name(job),
            node: self.pod.and_then(|pod| pod.node.clone()),
            exit_code: self.exit().map(|exit| exit.code),
            reason: reason.into(),
            message: message.into(),
            time: Some(stamp(self.time().unwrap_or(now))),
        }
    }
}

/// A failure in a sentence, short enough to leave room in a message.
pub fn describe(failure: &Failure) -> String {
    let Failure { pod, reason, message, .. } = failure;
    let what = match failure.exit_code {
        Some(code) => format!("pod {pod} exited with code {code} ({reason})"),
        None => format!("pod {pod} was lost ({reason})"),
    };
    if message.is_empty() { what } else { format!("{what}: {}", tfjob_api::text::tail(message, 512)) }
}
