//! Jobs that each hold a part of one quota, or some of the same names, would wait for each other for ever.
//!
//! So the oldest keeps what it has, and gathers the rest. The others give theirs up, and wait until it is whole.

use super::{Pass, Roster, Why, ledger, refusals, upkeep};
use crate::child_type::Lifetime;
use crate::observed::{Cause, Contest, Rank, Refusal, Rival};
use crate::time::moment;
use tfjob_api::status::State;
use tfjob_api::{Quantity, ReplicaSet};

/// Independent shards work even while their job is part made. After this long they have work to lose.
const EXPENDABLE_SECONDS: i64 = 60;
/// A job tries this often even behind another, which may be waiting for room that never comes.
const OVERTAKING_SECONDS: i64 = 300;
/// How often it checks whether the other job still waits. That takes no request.
const CHECKING_SECONDS: i64 = 10;

/// The refusal that keeps the job from having enough trainers to work, and what its rivals should know of it.
pub fn claim<'a>(pass: &Pass<'a>, roster: &Roster) -> Option<(&'a Refusal, Rival)> {
    let job = pass.job;
    let mut about_trainers = pass.observed.refusals.iter().filter(|refusal| {
        refusal
            .replica
            .is_none_or(|replica| replica.set(job).profile.is_trainer)
    });
    let (refusal, contest) = about_trainers.find_map(|refusal| Some((refusal, contest(pass, refusal)?)))?;
    let lacks_pod = |replica: &_| !ledger::has(&pass.ledger().seen, job, *replica);
    let missing = ledger::unfinished_trainers(pass.ledger(), job)
        .filter(lacks_pod)
        .count() as u32;
    if job.trainer_count().saturating_sub(missing) >= job.framework.fewest_trainers(job) {
        return None;
    }
    let rank = Rank {
        can_never_fit: can_never_fit(pass, refusal),
        can_yield: can_yield(pass, roster),
        created: pass.observed.header.created,
        name: job.name.clone(),
        kind: job.kind,
    };
    Some((
        refusal,
        Rival {
            uid: pass.observed.header.uid.clone(),
            contest,
            rank,
        },
    ))
}

fn contest(pass: &Pass, refusal: &Refusal) -> Option<Contest> {
    if refusal.cause == Cause::NameInUse {
        return Some(Contest::Name);
    }
    // A job that can work with one pod never holds a part of what it needs.
    let excess = refusal
        .excess()
        .filter(|_| pass.job.framework.fewest_trainers(pass.job) > 1)?;
    Some(Contest::Quota(excess.quota.into()))
}

fn can_yield(pass: &Pass, roster: &Roster) -> bool {
    let status = &pass.observed.status;
    let running = status
        .holds(State::Running)
        .and_then(|running| running.last_transition_time.as_ref());
    let is_new = match status.state() {
        None | Some(State::Created) => true,
        _ => running.is_some_and(|since| pass.now < moment(since) + EXPENDABLE_SECONDS),
    };
    let has_no_work = is_new || !roster.members.iter().any(|member| member.pod.started);
    pass.restarts_as_whole() || (has_no_work && pass.ledger().succeeded.is_empty())
}

/// Whether the trainers that the job needs exceed the whole quota. What is unknown counts as nothing.
pub fn can_never_fit(pass: &Pass, refusal: &Refusal) -> bool {
    let job = pass.job;
    let Some(excess) = refusal
        .excess()
        .filter(|_| job.framework.fewest_trainers(job) == job.trainer_count())
    else {
        return false;
    };
    excess.amounts.into_iter().any(|(resource, requested, limit)| {
        let counts_objects = ["pods", "services"].contains(&resource.trim_start_matches("count/"));
        let of_one = |set: &ReplicaSet| match refusal.replica {
            Some(refused) if counts_objects || refused.set(job).name == set.name => requested,
            _ => set
                .requests()
                .get(resource.trim_start_matches("requests."))
                .copied()
                .unwrap_or_default(),
        };
        let mut needed = Quantity::default();
        job.trainer_sets().for_each(|set| needed += of_one(set) * set.count);
        needed > limit
    })
}

/// Why the job must give way to another, if it must.
pub fn explain_yield(pass: &Pass, roster: &Roster) -> Option<Why> {
    let (refusal, own) = claim(pass, roster)?;
    let is_ahead = |rival: &&Rival| {
        let has_the_name = || refusal.holder.as_ref().is_some_and(|holder| holder.uid == rival.uid);
        rival.contest == own.contest && rival.rank < own.rank && (own.contest != Contest::Name || has_the_name())
    };
    let first = pass
        .observed
        .rivals
        .iter()
        .map(|rival| &**rival)
        .filter(is_ahead)
        .min_by_key(|rival| &rival.rank);
    // The other job may be refused only after this one was.
    pass.wake_at(pass.now + CHECKING_SECONDS);
    let Rank { kind, name, .. } = &first?.rank;
    if !own.rank.can_yield || pass.has_reached(refusal.time + OVERTAKING_SECONDS) {
        return None;
    }
    let (reason, message) = refusals::explain(pass, refusal);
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
