//! Matches pods to replicas. A pod that stands for a replica, and has not been retired, is a member of the job.

use super::awaited_news::AwaitedNews;
use crate::observe::{Ending, Pod};
use crate::plan::ledger;
use crate::plan::pass::Pass;
use crate::replica::Replica;
use crate::time::{Moment, When};
use tfjob_api::{Outline, RestartPolicy, Role};

/// An exit waits this long for the kubelet to say whether it was an eviction. That usually takes under a second.
pub(super) const CONFIRMATION_SECONDS: i64 = 5;

pub struct Members<'a> {
    /// The members are in the order of their replicas, and include deleted pods that have yet to be judged.
    pub all: Vec<Member<'a>>,
    /// The time of the earliest exit that cannot be judged yet.
    pub first_pending_exit: Option<When>,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub replica: Replica,
    pub role: &'a Role,
    pub pod: &'a Pod,
    /// Until this time, the kubelet may yet say that it caused the pod's last exit, or an earlier exit may be reported.
    pub unconfirmed_until: Option<Moment>,
    /// Whether that exit cannot be judged yet, because it is unconfirmed or because the pod's events must be read.
    pub is_exit_pending: bool,
    pub has_succeeded: bool,
}

impl<'a> Members<'a> {
    pub(super) fn of_job(pass: &Pass<'a>) -> Self {
        let job = pass.job;
        let current = pass.observed.pods.iter().filter(|pod| !pass.is_retired(pod));
        let pods = Vec::from_iter(current.filter_map(|pod| Some((Replica::named(job, &pod.name)?, &**pod))));
        let has_chief_started = pass.stored_outcome().is_some()
            || pods
                .iter()
                .any(|(replica, pod)| replica.role(job).profile.is_chief && (pod.started || pod.gone));
        let news = AwaitedNews::of(pods.iter().map(|(_, pod)| *pod));
        let mut all = Vec::from_iter(
            pods.into_iter()
                .map(|(replica, pod)| Member::new(pass, replica, pod, has_chief_started, &news)),
        );
        all.sort_by_key(|member| (member.replica, !member.pod.gone));
        let pending = all.iter().filter(|member| member.is_exit_pending);
        Self {
            first_pending_exit: pending.filter_map(Member::end_time).min(),
            all,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Member<'a>> + Clone {
        self.all.iter()
    }

    pub fn trainers(&self) -> impl Iterator<Item = &Member<'a>> {
        self.iter().filter(|member| member.role.profile.is_trainer)
    }

    /// Leaves out the members that this pass has retired since it sorted them.
    pub fn remaining(&self, pass: &Pass) -> impl Iterator<Item = &Member<'a>> + Clone {
        self.iter().filter(|member| !pass.is_retired(member.pod))
    }

    /// The replica's pod, or else its deleted one.
    pub fn of(&self, replica: Replica) -> Option<&Member<'a>> {
        let after = self.all.partition_point(|member| member.replica <= replica);
        self.all[..after].last().filter(|member| member.replica == replica)
    }
}

impl<'a> Member<'a> {
    fn new(pass: &Pass<'a>, replica: Replica, pod: &'a Pod, has_chief_started: bool, news: &AwaitedNews) -> Self {
        let role = replica.role(pass.job);
        let is_done = pass.is_done(replica);
        let is_in_doubt = match &pod.ending {
            Some(ending) => !is_done && !ending.is_disruption(),
            None => pod.restarts.is_some(),
        };
        let confirmation_due = pod
            .first_seen()
            .unconfirmed
            .map(|since| since.saturating_add(CONFIRMATION_SECONDS));
        let unconfirmed_until = confirmation_due
            .max(news.due_for(pod))
            .filter(|due| is_in_doubt && pass.now < *due);
        let is_believed = is_done || (unconfirmed_until.is_none() && pod.exit_check.is_none());
        // A new leader has the ledger before it has the supervisor's report.
        let is_success_on_record =
            pod.has_live_supervisor() && ledger::has(&pass.ledger().succeeded, pass.job, replica);
        // A host may exit once its ranks have finished, but not before the chief could start any.
        let must_keep_running =
            role.restart_policy == RestartPolicy::Always || (role.profile.is_host && !has_chief_started && !is_done);
        Self {
            replica,
            role,
            pod,
            unconfirmed_until,
            is_exit_pending: unconfirmed_until.is_some() || (is_in_doubt && awaits_exit_check(pass, pod)),
            has_succeeded: is_believed
                && !must_keep_running
                && (is_success_on_record || pod.ending.as_deref().is_some_and(Ending::is_success)),
        }
    }

    pub fn end_time(&self) -> Option<When> {
        self.pod.ending.as_ref()?.time
    }

    /// Whether its program has started and has not ended.
    pub fn is_working(&self) -> bool {
        self.pod.started && self.pod.ending.is_none()
    }

    /// The name that the pod's init container is waiting for, if it is waiting for one.
    pub fn awaited_host(&self, job: &Outline) -> Option<String> {
        let init = self.pod.setup.as_ref()?.running_init.as_ref()?;
        job.awaited_host(self.role)
            .filter(|_| job.is_waiting_container(self.role, init))
    }
}

/// A failure is a failure whatever the pod's events say, so it waits for only one try at reading them.
fn awaits_exit_check(pass: &Pass, pod: &Pod) -> bool {
    let looks_successful = pod.ending.as_deref().is_some_and(Ending::is_success);
    let must_know = looks_successful && !pass.is_suspended_or_queued();
    pod.exit_check
        .as_ref()
        .is_some_and(|check| check.failure.is_none() || must_know)
}
