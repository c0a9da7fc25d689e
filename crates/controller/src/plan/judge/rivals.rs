//! Two jobs that each hold a part of one quota, or some of the same names, would wait for each other for ever.
//!
//! So one job, usually the oldest, keeps what it has and gathers the rest. The others give up their pods until it has
//! all of its own.

use super::create_errors;
use crate::observe::{Contested, CreateError, CreateErrorKind, Precedence, Rival};
use crate::plan::follow_up::FollowUp;
use crate::plan::pass::{Pass, Why};
use crate::plan::sort::Members;
use crate::time::moment;
use tfjob_api::status::State;

/// Independent shards work even while their job lacks pods. After this long they have work to lose.
const EXPENDABLE_SECONDS: i64 = 60;
/// A job that has given way still tries this often, because the other job may be waiting for room that never comes.
const OVERTAKING_SECONDS: i64 = 300;
/// A job checks this often whether the other job still waits. That takes no request.
const CHECKING_SECONDS: i64 = 10;

/// Returns why the job must give way to another, if it must, and when to check again.
pub fn must_yield(pass: &Pass, members: &Members) -> (Option<Why>, FollowUp) {
    let Some((error, own)) = claim(pass, members) else {
        return (None, FollowUp::default());
    };
    let is_ahead = |rival: &&Rival| {
        let has_the_name = || error.holder.as_ref().is_some_and(|holder| holder.uid == rival.uid);
        rival.contested == own.contested
            && rival.precedence < own.precedence
            && (own.contested != Contested::Name || has_the_name())
    };
    let rivals = pass.observed.rivals.iter().map(|rival| &**rival);
    let first = rivals.filter(is_ahead).map(|rival| &rival.precedence).min();
    let overtakes_at = error.time + OVERTAKING_SECONDS;
    let why = first
        .filter(|_| own.precedence.can_yield && pass.now < overtakes_at)
        .map(|Precedence { kind, name, .. }| {
            let (reason, message) = create_errors::explain(pass.job, error);
            (
                reason,
                format!("{message}; this job has released its pods, so that {kind} {name}, which is ahead of it, can get all of its own"),
            )
        });
    // A job with no rival checks again too, because the other job may be refused only after this one was.
    (why, FollowUp::waking_at([pass.now + CHECKING_SECONDS, overtakes_at]))
}

/// Returns the error that keeps the job from having enough trainers to work, and what its rivals should know of it.
pub fn claim<'a>(pass: &Pass<'a>, members: &Members) -> Option<(&'a CreateError, Rival)> {
    let job = pass.job;
    let is_about_trainer =
        |error: &&CreateError| error.replica.is_none_or(|replica| replica.role(job).profile.is_trainer);
    let mut errors = pass.observed.create_errors.iter().filter(is_about_trainer);
    let (error, contested) = errors.find_map(|error| Some((error, contested(pass, error)?)))?;
    let missing = pass
        .unfinished_trainers()
        .filter(|replica| !pass.has_pod(*replica))
        .count() as u32;
    if job.trainer_count().saturating_sub(missing) >= job.framework.fewest_trainers(job) {
        return None;
    }
    let precedence = Precedence {
        can_never_fit: create_errors::can_never_fit(job, error),
        can_yield: can_yield(pass, members),
        created: pass.observed.meta.created,
        name: job.name.clone(),
        kind: job.kind,
    };
    let rival = Rival {
        uid: pass.observed.meta.uid.clone(),
        contested,
        precedence,
    };
    Some((error, rival))
}

fn contested(pass: &Pass, error: &CreateError) -> Option<Contested> {
    if error.kind == CreateErrorKind::NameInUse {
        return Some(Contested::Name);
    }
    // A job that can work with one pod never holds only a part of what it needs.
    let excess = error
        .excess()
        .filter(|_| pass.job.framework.fewest_trainers(pass.job) > 1)?;
    Some(Contested::Quota(excess.quota.into()))
}

fn can_yield(pass: &Pass, members: &Members) -> bool {
    let status = &pass.observed.status;
    let running = status
        .true_condition(State::Running)
        .and_then(|running| running.last_transition_time.as_ref());
    let is_new = match status.state() {
        None | Some(State::Created) => true,
        _ => running.is_some_and(|since| pass.now < moment(since) + EXPENDABLE_SECONDS),
    };
    let has_no_work = is_new || !members.iter().any(|member| member.pod.started);
    pass.restarts_as_whole() || (has_no_work && pass.ledger().succeeded.is_empty())
}
