//! Decides whether a job has succeeded, and when.

use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::replica::Replica;
use crate::time::When;
use tfjob_api::{Outline, Role, WorkerRule};

/// Whether this replica's success counts towards the job's.
pub fn decides(job: &Outline, replica: Replica) -> bool {
    job.deciding_roles().any(|role| role.name == replica.role(job).name)
        && (job.deciding_rule() != WorkerRule::First || replica.index == 0)
}

pub fn succeeded_deciders<'a>(job: &'a Outline, members: &'a Members) -> impl Iterator<Item = &'a Member<'a>> {
    members
        .iter()
        .filter(|member| member.has_succeeded && decides(job, member.replica))
}

/// Returns when the job's success became certain. An unknown time counts as the earliest, so that success wins.
pub fn time(pass: &Pass, members: &Members) -> Option<When> {
    let job = pass.job;
    let succeeded = &pass.ledger().succeeded;
    let count = |role: &Role| {
        succeeded
            .get(&role.name)
            .map_or(0, |indices| indices.0.range(..role.count).count() as u32)
    };
    let first_role = job.deciding_role()?;
    let indices = succeeded.get(&first_role.name);
    let times = succeeded_deciders(job, members).filter_map(Member::end_time);
    let time = match job.deciding_rule() {
        WorkerRule::Any if count(first_role) > 0 => times.min(),
        WorkerRule::All if job.deciding_roles().all(|role| count(role) == role.count) => times.max(),
        WorkerRule::First if indices.is_some_and(|indices| indices.0.contains(&0)) => times.max(),
        _ => return None,
    };
    Some(time.unwrap_or(When::by_server(0)))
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
