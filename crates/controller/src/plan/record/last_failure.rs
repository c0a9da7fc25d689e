//! Tells users of each new fault, in `status.lastFailure` and in events.

use super::bad_nodes;
use crate::event::Event;
use crate::plan::judge::incident::PEER_SECONDS;
use crate::plan::judge::ruling::{Link, Response, Ruling};
use crate::plan::judge::{Decision, RestartCause, failure};
use crate::plan::pass::Pass;
use crate::time::moment;

const EXITED: &str = "ExitedWithCode";

pub fn record(pass: &mut Pass, rulings: &[Ruling], decision: &Decision) {
    for ruling in rulings.iter().filter(|ruling| ruling.response != Response::AwaitPeers) {
        if ruling.is_new_fault() {
            bad_nodes::avoid_if_lost(pass, &ruling.incident);
            record_fault(pass, ruling);
        } else if ruling.link == Link::Consequence {
            let failure = failure::describe(&failure::of(pass, &ruling.incident));
            announce_exit(
                pass,
                format!("{failure}; another pod's fault caused this, so it uses no retry"),
            );
        }
    }
    // Otherwise an old failure would be given as the cause of this restart.
    if matches!(decision, Decision::Restart(RestartCause::Resized { .. })) {
        pass.record.last_failure = None;
    }
}

fn record_fault(pass: &mut Pass, ruling: &Ruling) {
    let incident = &ruling.incident;
    let failure = failure::of(pass, incident);
    if failure.exit_code.is_some() {
        announce_exit(pass, failure::describe(&failure));
    }
    if incident.is_hang() {
        pass.record
            .events
            .push(Event::warning(&failure.reason, &failure.message));
    }
    let follows_peer = pass.record.last_failure.as_ref().is_some_and(|last| {
        let times = failure.time.as_ref().zip(last.time.as_ref());
        last.pod != failure.pod
            && times.is_some_and(|(now, then)| (0..PEER_SECONDS).contains(&(moment(now) - moment(then))))
    });
    if !follows_peer || incident.ending.is_disruption() || ruling.concerns_whole_job() || ruling.link == Link::Cause {
        pass.record.last_failure = Some(failure);
    }
}

/// Pods that fail together make one event.
fn announce_exit(pass: &mut Pass, message: String) {
    if pass.record.events.iter().all(|event| event.reason != EXITED) {
        pass.record.events.push(Event::normal(EXITED, message));
    }
}
