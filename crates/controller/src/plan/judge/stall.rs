//! A job hangs if its trainers all run, and none has written output or reported progress for `stallTimeoutSeconds`.
//!
//! Supervisors tell of their programs' output at no cost. Without them, the logs are read. One recent line then clears
//! the whole job, so a healthy job costs one request for each timeout, whatever its size. Some logs are read
//! even when supervisors report silence, because a program can write to its container's log past them.

use super::incident::Incident;
use super::ruling::Ruling;
use super::watched::Watched;
use crate::observe::{Ending, EndingKind, StallCheck, StallQuery};
use crate::plan::action::{PARALLEL, Question};
use crate::plan::follow_up::FollowUp;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::time::Moment;
use tfjob_api::status::Failure;

/// The incident is the culprit's, if the stacks have been taken and show one.
pub fn find<'a>(pass: &Pass<'a>, members: &Members<'a>) -> Option<Incident<'a>> {
    let (timeout, watched) = watched(pass, members)?;
    log_check(pass, &watched)
        .filter(|check| check.is_silent && pass.now >= watched.quiet_since.saturating_add(timeout))?;
    let sign = match () {
        _ if watched.is_known_silent_for(timeout) => "written output",
        _ if watched.needs_logs_for(timeout) => "logged a line",
        _ => return None,
    };
    let mut message = format!("no trainer has {sign} or reported progress for {timeout} s");
    if let Some(stacks) = &pass.observed.stacks {
        message = format!("{}; {message}", stacks.report.summary());
    }
    let ending = Ending {
        kind: EndingKind::Killed,
        ..Ending::disruption(Failure::STALLED, &message, None)
    };
    let culprit = pass.observed.stacks.as_ref().and_then(|stacks| stacks.report.culprit());
    let blamed = culprit.map(|culprit| &*culprit.rank.location.pod);
    let trainers = likeliest_to_log(pass, &watched);
    let member = trainers.iter().find(|member| Some(member.pod.name.as_str()) == blamed);
    Some(Incident::ended(member.or(trainers.first())?, ending))
}

/// Returns the question for the stacks of a hang, which must be taken before any program is stopped.
pub fn stacks_question<'a>(pass: &Pass<'a>, members: &Members<'a>, rulings: &[Ruling]) -> Option<Question> {
    rulings.first().filter(|ruling| ruling.incident.is_hang())?;
    Watched::of(pass, members)?.take_stacks(pass)
}

pub fn follow_up<'a>(pass: &Pass<'a>, members: &Members<'a>, rulings: &[Ruling]) -> FollowUp {
    let Some((timeout, watched)) =
        watched(pass, members).filter(|_| rulings.iter().all(|ruling| !ruling.incident.is_hang()))
    else {
        return FollowUp::default();
    };
    let next_round = log_check(pass, &watched).map_or(0, |check| check.next);
    let due = watched.quiet_since.saturating_add(timeout).max(next_round);
    let mut follow_up = watched.read_activity_at(due, pass.now);
    let reads_logs = watched.is_known_silent_for(timeout) || watched.needs_logs_for(timeout);
    if reads_logs && follow_up.questions.is_empty() {
        follow_up.add(read_last_lines(pass, &watched, timeout, due, rulings));
    }
    follow_up
}

/// Asks for the last line of one trainer's log, and if that is old, for those of the others.
fn read_last_lines(pass: &Pass, watched: &Watched, timeout: i64, due: Moment, rulings: &[Ruling]) -> FollowUp {
    let (check, quiet_since) = (log_check(pass, watched), watched.quiet_since);
    if pass.now < due || !rulings.is_empty() || check.is_some_and(|check| check.is_silent) {
        return FollowUp::waking_at([due]);
    }
    let mut trainers = likeliest_to_log(pass, watched);
    let all = trainers.len();
    trainers.retain(|member| check.is_none_or(|check| !check.quiet.contains(&member.pod.name)));
    let only_confirms = watched.is_known_silent_for(timeout);
    let count = if trainers.len() == all && !only_confirms {
        1
    } else {
        PARALLEL
    };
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
        only_confirms,
    })])
}

fn watched<'a>(pass: &Pass<'a>, members: &Members<'a>) -> Option<(i64, Watched<'a>)> {
    let timeout = pass.job.policy.stall_timeout_seconds.filter(|timeout| *timeout > 0)?;
    Some((timeout, Watched::of(pass, members)?))
}

/// What the logs have shown since the last other sign of life.
fn log_check<'a>(pass: &Pass<'a>, watched: &Watched) -> Option<&'a StallCheck> {
    let check = pass.observed.stall_check.as_deref();
    check.filter(|check| check.quiet_since == watched.quiet_since)
}

/// Returns the trainers, beginning with the one that is likeliest to log.
fn likeliest_to_log<'a>(pass: &Pass, watched: &Watched<'a>) -> Vec<Member<'a>> {
    let check = pass.observed.stall_check.as_deref();
    let last_logger = check.and_then(|check| check.last_logger.as_ref());
    let mut trainers = watched.trainers.clone();
    trainers.sort_by_key(|member| (Some(&member.pod.name) != last_logger, member.role.profile.is_server));
    trainers
}
