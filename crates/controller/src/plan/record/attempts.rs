//! Begins a job's next attempt, which is one run of its programs.
//!
//! Each attempt gets a new generation of pods. Rules that are about pods compare generations, and not attempts.

use super::backoff;
use crate::event::Event;
use crate::plan::job_record::Recovery;
use crate::plan::judge::RestartCause;
use crate::plan::judge::ruling::Ruling;
use crate::plan::pass::Pass;

pub fn restart(pass: &mut Pass, cause: &RestartCause, rulings: &[Ruling]) {
    let record = &mut pass.record;
    match cause {
        RestartCause::Fault => {}
        RestartCause::TrainersCoupled => {
            record.ledger.coupled = true;
            let message = "One trainer has crashed for the loss of another, so they restart together from now on.";
            record.events.push(Event::normal("TrainersCoupled", message));
            if let Some(ruling) = rulings.last() {
                backoff::delay_replacement(pass, ruling.incident.pod);
            }
        }
        RestartCause::Resized { from, to } => {
            record.count(Recovery::Disruption, 1);
            let message = format!("The job restarts, to go from {from} to {to}.");
            record.events.push(Event::normal("Resized", message));
        }
        RestartCause::StuckGang(gang) => {
            if gang.needs_every_replica {
                record.ledger.succeeded.clear();
            }
            let message = format!("All of the job's pods start again, because {}.", gang.because);
            record.events.push(Event::normal("GangRestarted", message));
        }
    }
    pass.record.replaces_pods = true;
    begin_attempt_with_new_pods(pass);
}

pub fn suspend(pass: &mut Pass) {
    if pass.has_current_pods() {
        begin_attempt_with_new_pods(pass);
    }
    pass.record.ledger.backoff = None;
    pass.record.ledger.due_time = None;
}

pub fn give_way(pass: &mut Pass) {
    if pass.has_current_pods() {
        begin_attempt_with_new_pods(pass);
        let message = "The job gives up its pods, so that another that waits for the same can be made whole.";
        pass.record.events.push(Event::normal("GaveWay", message));
    }
}

/// Retires every pod that exists, by starting a generation that none of them belongs to.
fn begin_attempt_with_new_pods(pass: &mut Pass) {
    let generations = pass.observed.pods.iter().map(|pod| pod.generation);
    let newest = generations.fold(pass.ledger().pod_generation(), Ord::max);
    begin_attempt(pass, newest.first_attempt.saturating_add(1));
    pass.record.ledger.seen.clear();
}

/// Forgets what was true only of the previous run of the programs.
fn begin_attempt(pass: &mut Pass, number: u32) {
    let ledger = &mut pass.record.ledger;
    ledger.attempt = number;
    ledger.failed.clear();
    ledger.started = false;
    ledger.due_time = None;
    // If the open fault's retry is undecided, the old pods will show whether one of them was lost.
    ledger.is_restart_uncounted |= ledger.fault.take().is_some_and(|fault| fault.uncounted_since.is_some());
    if pass.job.restarts_as_whole(ledger) {
        ledger.succeeded.clear();
    }
}
