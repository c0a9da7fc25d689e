//! What has gone wrong since the ledger was written.

use crate::observe::{Ending, EndingKind, Pod};
use crate::plan::children::hosts;
use crate::plan::judge::logs;
use crate::plan::sort::members::Member;
use crate::plan::{Members, Pass, ledger, lost_nodes};
use crate::replica::Replica;
use crate::time::{Moment, When, stamp};
use tfjob_api::status::Failure;
use tfjob_api::{Outline, text};

/// A pod that failed or was lost, or whose containers the kubelet has restarted.
#[derive(Clone)]
pub struct Incident<'a> {
    pub replica: Replica,
    pub pod: &'a Pod,
    /// For restarts, how the last run ended.
    pub ending: Ending,
    pub restarts: Option<NewRestarts>,
}

/// The kubelet's restarts, by what they followed.
#[derive(Clone, Copy)]
pub struct NewRestarts {
    pub crashes: i32,
    pub disruptions: i32,
}

/// Every incident that can be judged, earliest first.
pub fn find<'a>(pass: &Pass, members: &Members<'a>) -> Vec<Incident<'a>> {
    let mut incidents = Vec::new();
    for member in members.all.iter().filter(|member| !member.is_exit_pending) {
        incidents.extend(new_restarts(pass, member));
        if ledger::is_done(pass.ledger(), pass.job, member.replica) {
            continue;
        }
        let ending = match member.pod.ending.as_deref() {
            Some(ending) => Some(ending.clone()),
            None if lost_nodes::is_given_up(pass, member.pod) => lost_nodes::as_ending(pass, member.pod),
            None => None,
        };
        incidents.extend(ending.map(|ending| Incident::ended(member, ending)));
    }
    incidents.sort_by_key(|incident| incident.ending.time.unwrap_or(When::by_server(Moment::MAX)));
    incidents
}

pub fn new_restarts<'a>(pass: &Pass, member: &Member<'a>) -> Option<Incident<'a>> {
    let known = pass.ledger().charged.get(&member.pod.uid).copied().unwrap_or(0);
    let restarts = member
        .pod
        .restarts
        .as_ref()
        .filter(|restarts| restarts.total() > known)?;
    let new = NewRestarts {
        crashes: restarts.crashes_after(known),
        disruptions: restarts.disruptions_after(known),
    };
    let last = if new.crashes > 0 {
        &restarts.last_crash
    } else {
        &restarts.last_disruption
    };
    let ending = last
        .clone()
        .unwrap_or_else(|| Ending::disruption("ContainerRestarted", "", None));
    Some(Incident {
        restarts: Some(new),
        ..Incident::ended(member, ending)
    })
}

impl<'a> Incident<'a> {
    pub fn ended(member: &Member<'a>, ending: Ending) -> Self {
        Self::of_pod(member.replica, member.pod, ending)
    }

    pub fn of_pod(replica: Replica, pod: &'a Pod, ending: Ending) -> Self {
        Self {
            replica,
            pod,
            ending,
            restarts: None,
        }
    }

    pub fn is_hang(&self) -> bool {
        self.ending.reason == Failure::STALLED && self.ending.exit.is_none() && self.pod.ending.is_none()
    }

    /// Some of the kubelet's restarts are routine.
    pub fn is_fault(&self) -> bool {
        self.restarts
            .is_none_or(|restarts| restarts.crashes + restarts.disruptions > 0)
    }

    pub fn is_trainers(&self, job: &Outline) -> bool {
        self.replica.role(job).profile.is_trainer
    }

    /// Whether the cluster has taken the program away from its peers.
    pub fn is_loss(&self) -> bool {
        self.restarts
            .map_or(self.ending.is_disruption(), |restarts| restarts.disruptions > 0)
    }

    /// Whether a trainer's program has failed by itself, as it would after losing a peer.
    pub fn is_trainers_crash(&self, job: &Outline) -> bool {
        let is_main = self
            .ending
            .exit
            .as_ref()
            .is_some_and(|exit| exit.container == self.replica.role(job).main);
        let is_hosts_exit = self.replica.role(job).profile.is_host && self.ending.is_success();
        self.is_trainers(job) && self.ending.kind == EndingKind::Exited && is_main && !is_hosts_exit
    }

    /// Whether it is known to have happened before the cutoff.
    pub fn is_before(&self, cutoff: Option<When>) -> bool {
        cutoff.is_none_or(|cutoff| self.ending.time.is_some_and(|time| time.precedes(cutoff)))
    }

    pub fn failure(&self, pass: &Pass) -> Failure {
        let ending = &self.ending;
        let mut failure = Failure {
            container: match &ending.exit {
                Some(exit) => Some(exit.container.clone()),
                None if ending.kind == EndingKind::Killed => Some(self.replica.role(pass.job).main.clone()),
                None => None,
            },
            pod: self.pod.name.clone(),
            node: self.pod.node.clone(),
            exit_code: ending.exit.as_ref().map(|exit| exit.code),
            reason: ending.reason.clone(),
            message: ending.message.clone(),
            time: Some(stamp(ending.time.map_or(pass.now, |time| time.by_server))),
        };
        logs::explain(pass, self, &mut failure);
        hosts::explain_early_exit(pass, self, &mut failure);
        failure
    }
}

/// A failure in a sentence, short enough to leave room in a message.
pub fn describe(failure: &Failure) -> String {
    let Failure {
        pod,
        reason,
        message,
        exit_code,
        ..
    } = failure;
    if failure.is_hang() {
        return format!("it hung ({reason}): {message}");
    }
    let subject = match &failure.container {
        Some(container) => format!("container {container} of pod {pod}"),
        None => format!("pod {pod}"),
    };
    let what = match exit_code {
        Some(code) if *code != 0 || reason == "Completed" => format!("{subject} exited with code {code} ({reason})"),
        None if reason == "Error" => format!("{subject} failed"),
        _ if failure.container.is_some() => format!("{subject} was stopped ({reason})"),
        _ => format!("{subject} was lost ({reason})"),
    };
    if message.is_empty() {
        what
    } else {
        format!("{what}: {}", text::tail(message, 512))
    }
}
