//! An incident is something that has gone wrong with a pod, and that the ledger does not know yet.

use crate::observe::{Ending, EndingKind, Pod};
use crate::plan::lost_nodes;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::replica::Replica;
use crate::time::{Moment, When};
use tfjob_api::Role;
use tfjob_api::status::Failure;

/// A trainer that fails this soon after another was probably taken down by it.
pub const PEER_SECONDS: i64 = 30;

/// A pod that failed or was lost, or whose containers the kubelet has restarted.
#[derive(Clone)]
pub struct Incident<'a> {
    pub replica: Replica,
    pub role: &'a Role,
    pub pod: &'a Pod,
    /// If the kubelet has restarted a container, this is how its last run ended.
    pub ending: Ending,
    pub restarts: Option<NewRestarts>,
}

/// How many of the kubelet's new restarts followed a crash, and how many followed a disruption.
#[derive(Clone, Copy)]
pub struct NewRestarts {
    pub crashes: i32,
    pub disruptions: i32,
}

/// Returns every incident that can be judged, earliest first.
pub fn find<'a>(pass: &Pass, members: &Members<'a>) -> Vec<Incident<'a>> {
    let mut incidents = Vec::new();
    for member in members.iter().filter(|member| !member.is_exit_pending) {
        incidents.extend(new_restarts(pass, member));
        if pass.is_done(member.replica) {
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

/// Returns the kubelet's restarts that the ledger has yet to count.
pub fn new_restarts<'a>(pass: &Pass, member: &Member<'a>) -> Option<Incident<'a>> {
    restarts_after(
        pass.ledger()
            .counted_restarts
            .get(&member.pod.uid)
            .copied()
            .unwrap_or(0),
        member,
    )
}

pub fn restarts_after<'a>(known: i32, member: &Member<'a>) -> Option<Incident<'a>> {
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
    pub fn ended(&Member { replica, role, pod, .. }: &Member<'a>, ending: Ending) -> Self {
        Self {
            replica,
            role,
            pod,
            ending,
            restarts: None,
        }
    }

    pub fn is_hang(&self) -> bool {
        self.ending.reason == Failure::STALLED && self.ending.exit.is_none() && self.pod.ending.is_none()
    }

    /// Some of the kubelet's restarts are routine, and are no fault.
    pub fn is_fault(&self) -> bool {
        self.restarts
            .is_none_or(|restarts| restarts.crashes + restarts.disruptions > 0)
    }

    pub fn is_of_trainer(&self) -> bool {
        self.role.profile.is_trainer
    }

    /// Whether the cluster has taken the program away from its peers.
    pub fn is_loss(&self) -> bool {
        self.restarts
            .map_or(self.ending.is_disruption(), |restarts| restarts.disruptions > 0)
    }

    /// Whether a trainer's program has exited by itself, as it would after losing a peer.
    pub fn is_trainer_crash(&self) -> bool {
        let is_main = self
            .ending
            .exit
            .as_ref()
            .is_some_and(|exit| exit.container == self.role.main);
        let is_host_exit = self.role.profile.is_host && self.ending.is_success();
        self.is_of_trainer() && self.ending.kind == EndingKind::Exited && is_main && !is_host_exit
    }

    /// Whether the incident is known to have happened before the cutoff, if there is one.
    pub fn is_before(&self, cutoff: Option<When>) -> bool {
        cutoff.is_none_or(|cutoff| self.ending.time.is_some_and(|time| time.precedes(cutoff)))
    }
}
