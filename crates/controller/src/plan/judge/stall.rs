//! A job hangs if its trainers all run, and none has logged or reported progress for `stallTimeoutSeconds`.
//!
//! One recent line clears the whole job, so a healthy job costs one request for each timeout, whatever its size.

use super::incident::Incident;
use super::ruling::Ruling;
use crate::observe::{Ending, EndingKind, StallCheck, StallQuery};
use crate::plan::action::{PARALLEL, Question};
use crate::plan::follow_up::FollowUp;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::time::{Moment, REPORTING_SECONDS, moment};
use tfjob_api::progress;
use tfjob_api::status::Failure;

/// A job that has a stall timeout, and whose trainers all run.
struct Watched<'a> {
    /// The trainer that is likeliest to log comes first.
    trainers: Vec<Member<'a>>,
    timeout: i64,
    /// The time of the last sign of life, other than a line in a log.
    quiet_since: Moment,
    /// What the logs have shown since then.
    check: Option<&'a StallCheck>,
}

pub fn find<'a>(pass: &Pass<'a>, members: &Members<'a>) -> Option<Incident<'a>> {
    let watched = watched(pass, members)?;
    if pass.now < watched.quiet_since.saturating_add(watched.timeout) || !watched.check?.is_silent {
        return None;
    }
    let message = format!(
        "no trainer has logged a line or reported progress for {} s",
        watched.timeout
    );
    let ending = Ending {
        kind: EndingKind::Killed,
        ..Ending::disruption(Failure::STALLED, &message, None)
    };
    Some(Incident::ended(watched.trainers.first()?, ending))
}

/// Asks for the last line of one trainer's log, and if that is old, for those of the others.
pub fn follow_up<'a>(pass: &Pass<'a>, members: &Members<'a>, rulings: &[Ruling]) -> FollowUp {
    let Some(Watched {
        mut trainers,
        timeout,
        quiet_since,
        check,
    }) = watched(pass, members)
    else {
        return FollowUp::default();
    };
    let due = quiet_since
        .saturating_add(timeout)
        .max(check.map_or(0, |check| check.next));
    if pass.now < due || !rulings.is_empty() || check.is_some_and(|check| check.is_silent) {
        return FollowUp::waking_at([due]);
    }
    let all = trainers.len();
    trainers.retain(|member| check.is_none_or(|check| !check.quiet.contains(&member.pod.name)));
    let count = if trainers.len() == all { 1 } else { PARALLEL };
    let pods = trainers
        .iter()
        .take(count)
        .map(|member| member.pod.name.clone())
        .collect();
    let is_last = trainers.len() <= count;
    FollowUp::asking([Question::CheckStall(StallQuery {
        pods,
        timeout,
        quiet_since,
        is_last,
    })])
}

fn watched<'a>(pass: &Pass<'a>, members: &Members<'a>) -> Option<Watched<'a>> {
    let timeout = pass.job.policy.stall_timeout_seconds.filter(|timeout| *timeout > 0)?;
    if !pass.job.reads_logs
        || pass.is_suspended_or_queued()
        || pass.ledger().decided_time.is_some()
        || pass.ledger().is_at_barrier()
    {
        return None;
    }
    let report = pass
        .observed
        .status
        .trainer_status
        .as_ref()
        .and_then(|report| report.last_updated_time.as_ref());
    // A newer report may be waiting for its turn to be written.
    let mut quiet_since = report.map_or(0, |time| moment(time) + progress::WRITE_SECONDS + REPORTING_SECONDS);
    let mut trainers = Vec::new();
    for replica in pass.unfinished_trainers() {
        let member = members
            .of(replica)
            .filter(|member| pass.observed.unreachable_since(member.pod).is_none())?;
        quiet_since = quiet_since.max(member.pod.running_since()?);
        trainers.push(*member);
    }
    let check = pass.observed.stall_check.as_deref();
    let last_logger = check.and_then(|check| check.last_logger.as_ref());
    trainers.sort_by_key(|member| (Some(&member.pod.name) != last_logger, member.role.profile.is_server));
    let check = check.filter(|check| check.quiet_since == quiet_since);
    (!trainers.is_empty()).then_some(Watched {
        trainers,
        timeout,
        quiet_since,
        check,
    })
}
