//! Begins a job's next attempt, which is one run of its programs.
//!
//! Unless the job restarts in place, that attempt gets a new generation of pods. Rules that are about pods compare
//! generations, and not attempts.

use super::backoff;
use crate::event::Event;
use crate::plan::job_record::Recovery;
use crate::plan::judge::RestartCause;
use crate::plan::judge::bad_node::BadNode;
use crate::plan::judge::in_place::{self, Method};
use crate::plan::judge::ruling::Ruling;
use crate::plan::ledger;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::time::stamp;

pub fn restart(pass: &mut Pass, members: &Members, cause: &RestartCause, rulings: &[Ruling]) {
    let record = &mut pass.record;
    match cause {
        RestartCause::Fault(Method::InPlace { avoided_node }) => {
            return restart_in_place(pass, members, avoided_node.as_ref());
        }
        RestartCause::Fault(Method::NewPods(because)) => record.events.extend(because.as_deref().map(not_in_place)),
        RestartCause::BarrierGivenUp(because) => {
            record.events.push(not_in_place(because));
            // No program of this attempt has run, so it keeps its number.
            let attempt = record.ledger.attempt();
            return begin_generation(pass, attempt);
        }
        RestartCause::TrainersCoupled => {
            record.ledger.coupled = true;
            let message = "One trainer crashed because it lost another, so all trainers restart together from now on.";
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
        let message =
            "The job releases its pods, so that another job that is waiting for the same quota or name can start.";
        pass.record.events.push(Event::normal("GaveWay", message));
    }
}

fn not_in_place(because: &str) -> Event {
    Event::warning(
        "NotInPlace",
        format!("The job restarts in new pods, because {because}."),
    )
}

fn restart_in_place(pass: &mut Pass, members: &Members, avoided_node: Option<&BadNode>) {
    let (kept, replaced): (Vec<&Member>, Vec<_>) = members
        .iter()
        .partition(|member| in_place::is_kept(pass, member, avoided_node));
    let ledger = &mut pass.record.ledger;
    ledger.restarts_in_place = ledger.restarts_in_place.saturating_add(1);
    ledger.barrier_since = Some(stamp(pass.now));
    ledger
        .retired
        .extend(replaced.iter().map(|member| member.pod.uid.clone()));
    ledger.seen.clear();
    kept.iter()
        .for_each(|member| ledger::add(&mut ledger.seen, pass.job, member.replica));

    let (attempt, all) = (ledger.attempt(), pass.job.total_replicas());
    let mut message = format!(
        "Attempt {attempt} begins in place, and {} of {all} pods are kept.",
        kept.len()
    );
    if let Some(BadNode { name, because }) = avoided_node {
        message += &format!(" Those on node {name} are replaced, because {because}.");
    }
    pass.record.events.push(Event::normal("RestartingInPlace", message));
    pass.record.replaces_pods = true;
    backoff::delay_restart_in_place(pass);
    forget_last_run(pass);
}

fn begin_attempt_with_new_pods(pass: &mut Pass) {
    let generations = pass.observed.pods.iter().map(|pod| pod.generation.first_attempt);
    let latest = generations.fold(pass.ledger().attempt(), Ord::max);
    begin_generation(pass, latest.saturating_add(1));
}

/// Retires every pod that exists, by starting a generation that none of them belongs to.
fn begin_generation(pass: &mut Pass, first_attempt: u32) {
    let ledger = &mut pass.record.ledger;
    ledger.first_attempt = first_attempt;
    ledger.restarts_in_place = 0;
    ledger.barrier_since = None;
    ledger.seen.clear();
    forget_last_run(pass);
}

/// Forgets what was true only of the previous run of the programs.
fn forget_last_run(pass: &mut Pass) {
    let ledger = &mut pass.record.ledger;
    ledger.failed.clear();
    ledger.started = false;
    ledger.due_time = None;
    // If the open fault's retry is undecided, the old pods will show whether one of them was lost.
    ledger.is_restart_uncounted |= ledger.fault.take().is_some_and(|fault| fault.uncounted_since.is_some());
    if pass.job.restarts_as_whole(ledger) {
        ledger.succeeded.clear();
    }
}
