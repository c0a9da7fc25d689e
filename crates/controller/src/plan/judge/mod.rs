//! Phase 2: works out what has happened, and takes one decision. It only reads, and returns a [`Judgement`].

pub mod bad_node;
pub mod create_errors;
pub mod deadlines;
mod decision;
pub mod earlier_restart;
pub mod edits;
pub mod failure;
mod failure_rules;
pub mod findings;
mod gangs;
pub mod history_entry;
pub mod in_place;
pub mod incident;
mod last_report;
mod logs;
mod open_fault;
mod peers;
mod responses;
pub mod rivals;
mod root_cause;
pub mod ruling;
mod silence;
mod stall;
pub mod success;
mod watched;

pub use decision::{Decision, RestartCause};
pub use open_fault::FaultState;

use super::follow_up::{FollowUp, MustAsk, ask_first};
use super::pass::Pass;
use super::sort::Members;
use earlier_restart::EarlierRestart;
use edits::Outdated;
use peers::PeerCheck;
use ruling::{Response, Ruling};
use tfjob_api::status::Silence;

#[derive(Default)]
pub struct Judgement<'a> {
    pub decision: Decision,
    /// There is one ruling for each incident that this pass has judged.
    pub rulings: Vec<Ruling<'a>>,
    /// The open fault, as it stands after the rulings.
    pub fault: FaultState,
    /// What the job's previous restart has turned out to cost, if that has only now become clear.
    pub earlier_restart: Option<EarlierRestart<'a>>,
    pub outdated: Vec<Outdated<'a>>,
    pub silence: Option<Silence>,
    pub follow_up: FollowUp,
}

pub fn judge<'a>(pass: &Pass<'a>, members: &Members<'a>) -> Result<Judgement<'a>, MustAsk> {
    if pass.stored_outcome().is_some() {
        return Ok(Judgement {
            decision: Decision::CleanUp,
            ..Judgement::default()
        });
    }
    let mut fault = FaultState::of(pass, members);
    let (decision, rulings, mut follow_up) = decision::take(pass, members, &fault);
    ask_first(stall::stacks_question(pass, members, &rulings))?;
    ask_first(logs::next_question(pass, members, &rulings))?;
    if decision.settles_outcome() {
        last_report::wait_for_it(pass, members)?;
    }

    let (silence, watch) = match decision {
        Decision::Run if rulings.is_empty() => silence::judge(pass, members)?,
        _ => Default::default(),
    };
    follow_up.add(watch);
    rulings.iter().for_each(|ruling| fault.apply(pass, ruling));
    follow_up.add(stall::follow_up(pass, members, &rulings));
    follow_up.add(in_place::timers(pass, members));
    if decision.settles_outcome() {
        fault.count_retry();
    } else if !rulings.iter().any(Ruling::restarts_job) {
        follow_up.add(check_peers(pass, members, &rulings, &mut fault));
    }
    let outdated = match decision {
        Decision::Run if pass.ledger().is_at_barrier() => in_place::unfit(pass, members),
        Decision::Run | Decision::Restart(RestartCause::StuckGang(_)) => edits::outdated(pass, members, &rulings),
        _ => Vec::new(),
    };
    Ok(Judgement {
        decision,
        rulings,
        fault,
        earlier_restart: earlier_restart::cost(pass),
        outdated,
        silence,
        follow_up,
    })
}

/// Asks whether the other trainers' nodes are alive. Once none is in doubt, the open fault's retry is counted.
fn check_peers(pass: &Pass, members: &Members, rulings: &[Ruling], fault: &mut FaultState) -> FollowUp {
    let awaiting = rulings.last().filter(|ruling| ruling.response == Response::AwaitPeers);
    let mut checks = Vec::from_iter(awaiting.map(|ruling| PeerCheck::after(pass, &ruling.incident, false)));
    match fault.open.as_ref().and_then(PeerCheck::after_uncounted) {
        Some(check) if check.is_over(pass, members) => fault.count_retry(),
        check => checks.extend(check),
    }
    let probes = checks.first().map(|check| check.probe_nodes(pass, members));
    checks.iter().map(PeerCheck::timers).chain(probes).collect()
}
