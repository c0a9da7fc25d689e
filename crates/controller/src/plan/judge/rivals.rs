//! Jobs that each hold a part of one quota, or some of the same names, would wait for each other for ever.
//!
//! So the oldest keeps what it has, and gathers the rest. The others give theirs up, and wait until it is whole.

use crate::child_type::Lifetime;
use crate::observe::{Contested, CreateError, CreateErrorKind, Precedence, Rival};
use crate::plan::children::create_errors;
use crate::plan::children::upkeep;
use crate::plan::{Members, Pass, Why, ledger};
use crate::time::moment;
use tfjob_api::status::State;
use tfjob_api::{Quantity, Role};

/// Independent shards work even while their job is part made. After this long they have work to lose.
const EXPENDABLE_SECONDS: i64 = 60;
/// A job tries this often even behind another, which may be waiting for room that never comes.
const OVERTAKING_SECONDS: i64 = 300;
/// How often it checks whether the other job still waits. That takes no request.
const CHECKING_SECONDS: i64 = 10;

/// The refusal that keeps the job from having enough trainers to work, and what its rivals should know of it.
pub fn claim<'a>(pass: &Pass<'a>, members: &Members) -> Option<(&'a CreateError, Rival)> {
    let job = pass.job;
    let mut about_trainers = pass.observed.create_errors.iter().filter(|create_error| {
        create_error
            .replica
            .is_none_or(|replica| replica.role(job).profile.is_trainer)
    });
    let (create_error, contested) =
        about_trainers.find_map(|create_error| Some((create_error, contested(pass, create_error)?)))?;
    let lacks_pod = |replica: &_| !ledger::has(&pass.ledger().seen, job, *replica);
    let missing = ledger::unfinished_trainers(pass.ledger(), job)
        .filter(lacks_pod)
        .count() as u32;
    if job.trainer_count().saturating_sub(missing) >= job.framework.fewest_trainers(job) {
        return None;
    }
    let precedence = Precedence {
        can_never_fit: can_never_fit(pass, create_error),
        can_yield: can_yield(pass, members),
        created: pass.observed.meta.created,
        name: job.name.clone(),
        kind: job.kind,
    };
    Some((
        create_error,
        Rival {
            uid: pass.observed.meta.uid.clone(),
            contested,
            precedence,
        },
    ))
}

fn contested(pass: &Pass, create_error: &CreateError) -> Option<Contested> {
    if create_error.cause == CreateErrorKind::NameInUse {
        return Some(Contested::Name);
    }
    // A job that can work with one pod never holds a part of what it needs.
    let excess = create_error
        .excess()
        .filter(|_| pass.job.framework.fewest_trainers(pass.job) > 1)?;
    Some(Contested::Quota(excess.quota.into()))
}

fn can_yield(pass: &Pass, members: &Members) -> bool {
    let status = &pass.observed.status;
    let running = status
        .holds(State::Running)
        .and_then(|running| running.last_transition_time.as_ref());
    let is_new = match status.state() {
        None | Some(State::Created) => true,
        _ => running.is_some_and(|since| pass.now < moment(since) + EXPENDABLE_SECONDS),
    };
    let has_no_work = is_new || !members.all.iter().any(|member| member.pod.started);
    pass.restarts_as_whole() || (has_no_work && pass.ledger().succeeded.is_empty())
}

/// Whether the trainers that the job needs exceed the whole quota. What is unknown counts as nothing.
pub fn can_never_fit(pass: &Pass, create_error: &CreateError) -> bool {
    let job = pass.job;
    let Some(excess) = create_error
        .excess()
        .filter(|_| job.framework.fewest_trainers(job) == job.trainer_count())
    else {
        return false;
    };
    excess.amounts.into_iter().any(|(resource, requested, limit)| {
        let counts_objects = ["pods", "services"].contains(&resource.trim_start_matches("count/"));
        let of_one = |role: &Role| match create_error.replica {
            Some(refused) if counts_objects || refused.role(job).name == role.name => requested,
            _ => role
                .template_summary
                .requests
                .get(resource.trim_start_matches("requests."))
                .copied()
                .unwrap_or_default(),
        };
        let mut needed = Quantity::default();
        job.trainer_roles().for_each(|role| needed += of_one(role) * role.count);
        needed > limit
    })
}

/// Why the job must give way to another, if it must.
pub fn explain_yield(pass: &Pass, members: &Members) -> Option<Why> {
    let (create_error, own) = claim(pass, members)?;
    let is_ahead = |rival: &&Rival| {
        let has_the_name = || {
            create_error
                .holder
                .as_ref()
                .is_some_and(|holder| holder.uid == rival.uid)
        };
        rival.contested == own.contested
            && rival.precedence < own.precedence
            && (own.contested != Contested::Name || has_the_name())
    };
    let first = pass
        .observed
        .rivals
        .iter()
        .map(|rival| &**rival)
        .filter(is_ahead)
        .min_by_key(|rival| &rival.precedence);
    // The other job may be refused only after this one was.
    pass.wake_at(pass.now + CHECKING_SECONDS);
    let Precedence { kind, name, .. } = &first?.precedence;
    if !own.precedence.can_yield || pass.has_reached(create_error.time + OVERTAKING_SECONDS) {
        return None;
    }
    let (reason, message) = create_errors::explain(pass, create_error);
    Some((
        reason,
        format!("{message}; it holds no pods while {kind} {name}, which comes first, is made whole"),
    ))
}

pub fn give_way(pass: &mut Pass) {
    if ledger::has_attempt_begun(pass) {
        ledger::begin_attempt(pass);
        pass.announce(
            false,
            "GaveWay",
            "The job gives up its pods, so that another that waits for the same can be made whole.",
        );
    }
    upkeep::release(pass, Lifetime::Pods);
}
