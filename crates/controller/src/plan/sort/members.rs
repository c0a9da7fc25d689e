//! Sorts a job's pods, once.

use crate::observe::Pod;
use crate::plan::{Pass, ledger};
use crate::replica::Replica;
use crate::time::When;
use tfjob_api::RestartPolicy;

/// How long an exit may wait for the kubelet to say whether it was an eviction. It usually takes under a second.
const CONFIRMATION_SECONDS: i64 = 5;

pub struct Members<'a> {
    /// The pods that stand for a replica in this attempt, departed ones included, in order.
    pub all: Vec<Member<'a>>,
    /// The time of the earliest exit that cannot be judged yet.
    pub first_pending_exit: Option<When>,
}

pub struct Member<'a> {
    pub replica: Replica,
    pub pod: &'a Pod,
    /// Whether the kubelet may yet say that it caused the pod's last exit.
    pub is_unconfirmed: bool,
    /// Whether that exit cannot be judged yet, for this reason or because of an inquiry.
    pub is_exit_pending: bool,
    pub has_succeeded: bool,
}

impl<'a> Member<'a> {
    fn new(pass: &Pass, replica: Replica, pod: &'a Pod, has_chief_started: bool) -> Self {
        let job = pass.job;
        let is_done = ledger::is_done(pass.ledger(), job, replica);
        let is_in_doubt = match &pod.ending {
            Some(ending) => !is_done && !ending.is_disruption(),
            None => pod.restarts.is_some(),
        };
        let is_unconfirmed = is_in_doubt
            && pod
                .first_seen()
                .unconfirmed
                .is_some_and(|since| !pass.has_reached(since.saturating_add(CONFIRMATION_SECONDS)));
        let is_believed = is_done || (!is_unconfirmed && pod.exit_check.is_none());
        let role = replica.role(job);
        // A host may leave once its ranks have finished, but not before the chief could start any.
        let must_stay =
            role.restart_policy == RestartPolicy::Always || (role.profile.is_host && !has_chief_started && !is_done);
        Self {
            replica,
            pod,
            is_unconfirmed,
            is_exit_pending: is_unconfirmed || (is_in_doubt && awaits_exit_check(pass, pod)),
            has_succeeded: is_believed && !must_stay && pod.ending.as_ref().is_some_and(|ending| ending.is_success()),
        }
    }

    pub fn end_time(&self) -> Option<When> {
        self.pod.ending.as_ref()?.time
    }
}

/// Whether the pod's exit must wait for its events. A failure is one either way, so it waits for one try only.
fn awaits_exit_check(pass: &Pass, pod: &Pod) -> bool {
    let looks_successful = pod.ending.as_ref().is_some_and(|ending| ending.is_success());
    let must_know = looks_successful && !pass.is_suspended_or_queued();
    pod.exit_check
        .as_ref()
        .is_some_and(|exit_check| exit_check.failure.is_none() || must_know)
}

impl<'a> Members<'a> {
    pub fn sort(pass: &Pass<'a>) -> Self {
        let job = pass.job;
        let current = pass
            .observed
            .pods
            .iter()
            .filter(|pod| !ledger::is_retired(pass.ledger(), pod));
        let pods = Vec::from_iter(current.filter_map(|pod| Some((Replica::named(job, &pod.name)?, &**pod))));
        let has_chief_started = pass.is_finished()
            || pods
                .iter()
                .any(|(replica, pod)| replica.role(job).profile.is_chief && (pod.started || pod.gone));
        let mut members = Vec::from_iter(
            pods.into_iter()
                .map(|(replica, pod)| Member::new(pass, replica, pod, has_chief_started)),
        );
        members.sort_by_key(|member| (member.replica, !member.pod.gone));
        let first_pending_exit = members
            .iter()
            .filter(|member| member.is_exit_pending)
            .filter_map(Member::end_time)
            .min();
        Self {
            all: members,
            first_pending_exit,
        }
    }

    /// The replica's pod, or else its departed one.
    pub fn of(&self, replica: Replica) -> Option<&Member<'a>> {
        let after = self.all.partition_point(|member| member.replica <= replica);
        self.all[..after].last().filter(|member| member.replica == replica)
    }
}
