//! When a job has succeeded.

use super::roster::{self, Member, Roster};
use super::{Pass, Reason, Report};
use crate::children::Replica;
use crate::time::{Moment, stamp};
use tfjob_api::{Job, WorkerRule, status::State};

/// A metrics sidecar gets this long to finish after the main container. A proxy that never exits cannot hold the job.
pub const SIDECAR_SECONDS: i64 = 30;

/// Whether this replica's success counts towards the job's.
pub fn decides(job: &Job, replica: Replica) -> bool {
    job.deciding_set().is_some_and(|set| set.role == replica.set(job).role)
        && (job.deciding_rule() != WorkerRule::First || replica.index == 0)
}

fn succeeded_deciders<'a>(job: &'a Job, roster: &'a Roster) -> impl Iterator<Item = &'a Member<'a>> {
    roster.members.iter().filter(|member| decides(job, member.replica) && member.has_succeeded(job))
}

/// When the job's success became certain. An unknown time is the earliest, so that success wins.
pub fn time(pass: &Pass, roster: &Roster) -> Option<Moment> {
    let (job, succeeded) = (pass.job, &pass.plan.status.ledger.succeeded);
    let set = job.deciding_set()?;
    let count = succeeded.get(set.role.as_str())?.0.range(..set.count).count();
    let times = succeeded_deciders(job, roster).filter_map(|member| member.pod.exit()?.time);
    let first = || Replica::all(job).find(|replica| decides(job, *replica));
    let time = match job.deciding_rule() {
        WorkerRule::Any if count > 0 => times.min(),
        WorkerRule::All if count == set.count as usize => times.max(),
        WorkerRule::First if first().is_some_and(|first| roster::has(succeeded, job, first)) => times.max(),
        _ => return None,
    };
    Some(time.unwrap_or(0))
}

/// Ends a job whose success was `decided`, once its deciding pods have stopped or their sidecars' time is up.
pub fn conclude(pass: &mut Pass, roster: &Roster, decided: Moment) -> Report {
    let job = pass.job;
    if let Some(lingering) = succeeded_deciders(job, roster).find(|member| member.pod.is_live())
        && !pass.has_reached(decided.saturating_add(SIDECAR_SECONDS))
    {
        pass.plan.status.ledger.decided_time = Some(stamp(decided));
        let message =
            format!("pod {} has succeeded; its sidecars get {SIDECAR_SECONDS} s to finish", lingering.pod.name);
        return Report { state: State::Running, why: Some((Reason::WaitingForSidecars, message)) };
    }
    let message = match (job.chief(), job.deciding_rule()) {
        (Some(chief), _) => format!("the {} succeeded", chief.role),
        (None, WorkerRule::First) => "worker 0 succeeded".into(),
        (None, WorkerRule::All) => "every worker succeeded".into(),
        (None, WorkerRule::Any) => "a worker succeeded".into(),
    };
    Report { state: State::Succeeded, why: Some((Reason::Completed, message)) }
}
