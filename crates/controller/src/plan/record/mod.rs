//! Phase 3: enters the judgement in the ledger, the history and the counts of retries. It changes only the
//! [`JobRecord`](super::job_record::JobRecord).

mod attempts;
mod backoff;
mod bad_nodes;
mod history;
mod last_failure;
mod late_results;
mod retries;

use super::judge::{Decision, Judgement, edits};
use super::ledger;
use super::pass::Pass;
use super::sort::Members;
use crate::children::saved_logs;
use crate::event::Event;
use crate::time::stamp;
use tfjob_api::status::Silence;

pub fn record(pass: &mut Pass, members: &Members, judgement: &Judgement) {
    let Judgement { decision, rulings, .. } = judgement;
    if pass.stored_outcome().is_none() {
        retries::count_earlier_restart(pass, judgement.earlier_restart.as_ref());
        history::add_entry(pass, rulings);
        retries::record(pass, judgement);
        retire_outdated(pass, &judgement.outdated);
        record_decision(pass, members, judgement);
        last_failure::record(pass, rulings, decision);
        history::note_kills(pass);
        record_silence(pass, judgement.silence.clone());
    }
    if let Some(outcome) = decision.outcome(pass) {
        late_results::record(pass, members, outcome);
    }
}

fn record_decision(pass: &mut Pass, members: &Members, Judgement { decision, rulings, .. }: &Judgement) {
    match decision {
        Decision::Restart(cause) => attempts::restart(pass, members, cause, rulings),
        Decision::LiftBarrier => pass.record.ledger.barrier_since = None,
        Decision::Suspend => attempts::suspend(pass),
        Decision::Yield(_) => attempts::give_way(pass),
        Decision::AwaitSidecars(decided, _) => pass.record.ledger.decided_time = Some(stamp(*decided)),
        Decision::Run | Decision::Wait(_) | Decision::Succeed | Decision::Fail(_) | Decision::CleanUp => {}
    }
    if matches!(decision, Decision::Run | Decision::Restart(_))
        && let Some(size) = edits::size(pass.job)
    {
        pass.record.ledger.size = Some(size);
    }
}

fn record_silence(pass: &mut Pass, silence: Option<Silence>) {
    if silence.as_ref().is_some_and(|silence| silence.stacks.is_some()) {
        pass.record.evidence = Some(saved_logs::name(&pass.observed.meta));
    }
    pass.record.silence = silence;
}

fn retire_outdated(pass: &mut Pass, outdated: &[edits::Outdated]) {
    for edits::Outdated { member, because } in outdated {
        ledger::retire(&mut pass.record.ledger, pass.job, member.replica, member.pod);
        bad_nodes::avoid_if_stuck(pass, member.pod);
        let message = format!("Pod {} {because}.", member.pod.name);
        pass.record.events.push(Event::normal("PodOutdated", message));
    }
}
