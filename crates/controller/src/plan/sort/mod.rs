//! Phase 1: finds out which pod stands for which replica, and enters new pods and successes in the ledger.

mod awaited_news;
mod exit_checks;
mod members;
mod new_entries;
mod search;

pub use members::{Member, Members};

use super::follow_up::{FollowUp, MustAsk};
use super::lost_nodes;
use super::pass::Pass;
use tfjob_api::status::Ledger;

pub struct Sorted<'a> {
    pub members: Members<'a>,
    /// The stored ledger, with what the pods show beyond doubt.
    pub ledger: Ledger,
    pub follow_up: FollowUp,
}

pub fn sort<'a>(pass: &Pass<'a>) -> Result<Sorted<'a>, MustAsk> {
    let members = Members::of_job(pass);
    search::for_children(pass, &members)?;
    let follow_ups = [
        search::for_kueue(pass)?,
        exit_checks::ask(pass, &members),
        lost_nodes::timers(pass),
    ];
    Ok(Sorted {
        ledger: new_entries::ledger(pass, &members),
        members,
        follow_up: FollowUp::from_iter(follow_ups),
    })
}
