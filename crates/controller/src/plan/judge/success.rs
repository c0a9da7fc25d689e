//! When a job has succeeded.

use crate::plan::sort::members::Member;
use crate::plan::{Members, Pass, Reason, Report, ledger};
use crate::replica::Replica;
use crate::time::{Moment, When, stamp};
use tfjob_api::{Outline, Role, WorkerRule, status::State};

/// Whether this replica's success counts towards the job's.
pub fn decides(job: &Outline, replica: Replica) -> bool {
    job.deciding_roles().any(|role| role.name == replica.role(job).name)
        && (job.deciding_rule() != WorkerRule::First || replica.index == 0)
}

fn succeeded_deciders<'a>(job: &'a Outline, members: &'a Members) -> impl Iterator<Item = &'a Member<'a>> {
    members
        .all
        .iter()
        .filter(|member| member.has_succeeded && decides(job, member.replica))
}

fn count_succeeded(pass: &Pass, role: &Role) -> u32 {
    let succeeded = pass.ledger().succeeded.get(role.name.as_str());
    succeeded.map_or(0, |succeeded| succeeded.0.range(..role.count).count() as u32)
}

pub fn has_chief_succeeded(pass: &Pass) -> bool {
    pass.job.chief().is_some_and(|chief| count_succeeded(pass, chief) > 0)
}

/// When the job's success became certain. An unknown time is the earliest, so that success wins.
pub fn time(pass: &Pass, members: &Members) -> Option<When> {
    let job = pass.job;
    let role = job.deciding_role()?;
    let times = succeeded_deciders(job, members).filter_map(Member::end_time);
    let first = || Replica::all(job).find(|replica| decides(job, *replica));
    let time = match job.deciding_rule() {
        WorkerRule::Any if count_succeeded(pass, role) > 0 => times.min(),
        WorkerRule::All
            if job
                .deciding_roles()
                .all(|role| count_succeeded(pass, role) == role.count) =>
        {
            times.max()
        }
        WorkerRule::First if first().is_some_and(|first| ledger::has(&pass.ledger().succeeded, job, first)) => {
            times.max()
        }
        _ => return None,
    };
    Some(time.unwrap_or(When::by_server(0)))
}

/// Ends a job whose success was `decided`, once its deciding pods have stopped or their sidecars' time is up.
pub fn conclude(pass: &mut Pass, members: &Members, decided: Moment) -> Report {
    let job = pass.job;
    let grace = job.policy.sidecar_grace();
    if let Some(lingering) = succeeded_deciders(job, members).find(|member| member.pod.is_live())
        && !pass.has_reached(decided.saturating_add(grace))
    {
        pass.plan.status.ledger.decided_time = Some(stamp(decided));
        let message = format!(
            "pod {} has succeeded; its sidecars get {grace} s to finish",
            lingering.pod.name
        );
        return Report {
            state: State::Running,
            why: Some((Reason::WaitingForSidecars, message)),
        };
    }
    Report {
        state: State::Succeeded,
        why: Some((Reason::Completed, explain(job))),
    }
}

pub fn explain(job: &Outline) -> String {
    match (job.chief(), job.deciding_rule()) {
        (Some(chief), _) if job.deciding_roles().count() > 1 => {
            format!("the {} and every worker succeeded", chief.name)
        }
        (Some(chief), _) => format!("the {} succeeded", chief.name),
        (None, WorkerRule::First) => "worker 0 succeeded".into(),
        (None, WorkerRule::All) => "every worker succeeded".into(),
        (None, WorkerRule::Any) => "a worker succeeded".into(),
    }
}
