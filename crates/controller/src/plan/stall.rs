//! A job hangs if its trainers all run, and none has logged or reported progress for `stallTimeoutSeconds`.
//!
//! One recent line clears the whole job, so a healthy one costs a request for each timeout, whatever its size.

use super::failure::Ruling;
use super::incident::Incident;
use super::roster::Member;
use super::{Action, PARALLEL, Pass, Roster, ledger};
use crate::observed::{Ending, Listening, Pulse, Verdict};
use crate::replica::Replica;
use crate::time::{Moment, REPORTING_SECONDS, moment};
use tfjob_api::progress;

pub const REASON: &str = "Stalled";

/// Trainers that have given no sign of life for the timeout, other than perhaps in their logs.
struct Suspects<'r, 'a> {
    /// The one that is likeliest to log comes first.
    trainers: Vec<&'r Member<'a>>,
    timeout: i64,
    quiet_since: Moment,
    /// What their logs have shown since then.
    pulse: Option<&'a Pulse>,
}

fn suspects<'r, 'a>(pass: &Pass<'a>, roster: &'r Roster<'a>) -> Option<Suspects<'r, 'a>> {
    let job = pass.job;
    let timeout = job.policy.stall_timeout_seconds.filter(|timeout| *timeout > 0)?;
    if !job.reads_logs || pass.is_held() || pass.ledger().decided_time.is_some() {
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
        if replica.set(job).profile.is_trainer && !ledger::is_done(pass.ledger(), job, replica) {
            let member = roster
                .member(replica)
                .filter(|member| pass.observed.unreachable_since(member.pod).is_none())?;
            quiet_since = quiet_since.max(member.pod.running_since()?);
            trainers.push(member);
        }
    }
    if trainers.is_empty() || !pass.has_reached(quiet_since.saturating_add(timeout)) {
        return None;
    }
    let pulse = pass.observed.pulse.as_deref();
    let speaker = pulse.and_then(|pulse| pulse.speaker.as_ref());
    trainers.sort_by_key(|member| {
        (
            Some(&member.pod.name) != speaker,
            member.replica.set(job).profile.is_server,
        )
    });
    Some(Suspects {
        trainers,
        timeout,
        quiet_since,
        pulse: pulse.filter(|pulse| pulse.quiet_since == quiet_since),
    })
}

pub fn find<'a>(pass: &Pass<'a>, roster: &Roster<'a>) -> Option<Incident<'a>> {
    let Suspects {
        trainers,
        timeout,
        pulse,
        ..
    } = suspects(pass, roster)?;
    if !pulse?.is_silent {
        return None;
    }
    let message = format!("no trainer has logged a line or reported progress for {timeout} s");
    let ending = Ending {
        verdict: Verdict::Killed,
        ..Ending::disruption(REASON, &message, None)
    };
    Some(Incident::ended(trainers.first()?, ending))
}

pub fn listen<'a>(pass: &mut Pass<'a>, roster: &Roster<'a>, rulings: &[Ruling]) {
    let Some(Suspects {
        mut trainers,
        timeout,
        quiet_since,
        pulse,
    }) = suspects(pass, roster)
    else {
        return;
    };
    if !rulings.is_empty() || pulse.is_some_and(|pulse| pulse.is_silent || !pass.has_reached(pulse.next)) {
        return;
    }
    let all = trainers.len();
    trainers.retain(|member| pulse.is_none_or(|pulse| !pulse.quiet.contains(&member.pod.name)));
    let count = if trainers.len() == all { 1 } else { PARALLEL };
    let pods = trainers
        .iter()
        .take(count)
        .map(|member| member.pod.name.clone())
        .collect();
    pass.plan.actions.push(Action::Listen(Listening {
        pods,
        timeout,
        quiet_since,
        is_last: trainers.len() <= count,
    }));
}
