//! A job hangs if its trainers all run, and none has logged or reported progress for `stallTimeoutSeconds`.
//!
//! One recent line clears the whole job, so a healthy one costs a request for each timeout, whatever its size.

use crate::observe::{Ending, EndingKind, StallCheck, StallQuery};
use crate::plan::Question;
use crate::plan::judge::incident::Incident;
use crate::plan::judge::responses::Ruling;
use crate::plan::sort::members::Member;
use crate::plan::{Action, Members, PARALLEL, Pass, ledger};
use crate::replica::Replica;
use crate::time::{Moment, REPORTING_SECONDS, moment};
use tfjob_api::progress;
use tfjob_api::status::Failure;

/// Trainers that have given no sign of life for the timeout, other than perhaps in their logs.
struct Suspects<'r, 'a> {
    /// The one that is likeliest to log comes first.
    trainers: Vec<&'r Member<'a>>,
    timeout: i64,
    quiet_since: Moment,
    /// What their logs have shown since then.
    stall_check: Option<&'a StallCheck>,
}

fn suspects<'r, 'a>(pass: &Pass<'a>, members: &'r Members<'a>) -> Option<Suspects<'r, 'a>> {
    let job = pass.job;
    let timeout = job.policy.stall_timeout_seconds.filter(|timeout| *timeout > 0)?;
    if !job.reads_logs || pass.is_suspended_or_queued() || pass.ledger().decided_time.is_some() {
        return None;
    }
    let mut trainers = Vec::new();
    // The newest report may be waiting for its turn to be written.
    let report = pass
        .plan
        .status
        .trainer_status
        .as_ref()
        .and_then(|report| report.last_updated_time.as_ref());
    let mut quiet_since = report.map_or(0, |time| moment(time) + progress::WRITE_SECONDS + REPORTING_SECONDS);
    for replica in Replica::all(job) {
        if replica.role(job).profile.is_trainer && !ledger::is_done(pass.ledger(), job, replica) {
            let member = members
                .of(replica)
                .filter(|member| pass.observed.unreachable_since(member.pod).is_none())?;
            quiet_since = quiet_since.max(member.pod.running_since()?);
            trainers.push(member);
        }
    }
    if trainers.is_empty() || !pass.has_reached(quiet_since.saturating_add(timeout)) {
        return None;
    }
    let stall_check = pass.observed.stall_check.as_deref();
    let last_logger = stall_check.and_then(|stall_check| stall_check.last_logger.as_ref());
    trainers.sort_by_key(|member| {
        (
            Some(&member.pod.name) != last_logger,
            member.replica.role(job).profile.is_server,
        )
    });
    Some(Suspects {
        trainers,
        timeout,
        quiet_since,
        stall_check: stall_check.filter(|stall_check| stall_check.quiet_since == quiet_since),
    })
}

pub fn find<'a>(pass: &Pass<'a>, members: &Members<'a>) -> Option<Incident<'a>> {
    let Suspects {
        trainers,
        timeout,
        stall_check,
        ..
    } = suspects(pass, members)?;
    if !stall_check?.is_silent {
        return None;
    }
    let message = format!("no trainer has logged a line or reported progress for {timeout} s");
    let ending = Ending {
        kind: EndingKind::Killed,
        ..Ending::disruption(Failure::STALLED, &message, None)
    };
    Some(Incident::ended(trainers.first()?, ending))
}

pub fn check_stall<'a>(pass: &mut Pass<'a>, members: &Members<'a>, rulings: &[Ruling]) {
    let Some(Suspects {
        mut trainers,
        timeout,
        quiet_since,
        stall_check,
    }) = suspects(pass, members)
    else {
        return;
    };
    if !rulings.is_empty()
        || stall_check.is_some_and(|stall_check| stall_check.is_silent || !pass.has_reached(stall_check.next))
    {
        return;
    }
    let all = trainers.len();
    trainers.retain(|member| stall_check.is_none_or(|stall_check| !stall_check.quiet.contains(&member.pod.name)));
    let count = if trainers.len() == all { 1 } else { PARALLEL };
    let pods = trainers
        .iter()
        .take(count)
        .map(|member| member.pod.name.clone())
        .collect();
    pass.plan.actions.push(Action::Ask(Question::CheckStall(StallQuery {
        pods,
        timeout,
        quiet_since,
        is_last: trainers.len() <= count,
    })));
}
