//! What the job does next. Nothing here changes the plan.

use super::failure::{self, Response, Ruling};
use super::incident::describe;
use super::{Pass, Reason, Roster, Why, deadlines, inquiry, peers, refusals, rivals, success};
use crate::time::{Moment, moment};

pub enum Decision {
    /// Its success became certain at this time.
    Succeed {
        decided: Moment,
    },
    Fail(Why),
    Suspend,
    /// Something must be learned first.
    Wait(Why),
    /// The job gives up its pods and Services, and makes none, so that another can be made whole.
    Yield(Why),
    Run,
}

impl Decision {
    pub fn ends_job(&self) -> bool {
        matches!(self, Self::Succeed { .. } | Self::Fail(_))
    }
}

/// The decision, and the rulings on incidents that go with it.
pub fn take<'a>(pass: &Pass<'a>, roster: &Roster<'a>) -> (Vec<Ruling<'a>>, Decision) {
    if let Some(decided) = pass.ledger().decided_time.as_ref().map(moment) {
        return (Vec::new(), Decision::Succeed { decided });
    }
    // Things are judged in the order in which they happened, and none after an exit whose meaning is still open.
    let succeeded = success::time(pass, roster).filter(|time| roster.open.is_none_or(|open| !open.precedes(*time)));
    let cutoff = succeeded.or(roster.open);

    let mut rulings = Vec::new();
    if !pass.is_held() {
        rulings = failure::judge(pass, roster, cutoff);
        if let Some(why) = fatal(pass, &rulings).or_else(|| deadlines::check(pass, roster, cutoff)) {
            return (rulings, Decision::Fail(why));
        }
    }
    if let Some(ruling) = rulings.iter().find(|ruling| ruling.response == Response::AwaitPeers) {
        let why = peers::explain_wait(pass, &ruling.incident);
        return (rulings, Decision::Wait(why));
    }
    if succeeded.is_some() && !rulings.iter().any(Ruling::restarts_job) {
        // Nothing is replaced any more. The kubelet's restarts have happened all the same.
        rulings.retain(|ruling| !matches!(ruling.response, Response::Replace(_)));
        return (rulings, Decision::Succeed { decided: pass.now });
    }
    (rulings, going_on(pass, roster))
}

fn fatal(pass: &Pass, rulings: &[Ruling]) -> Option<Why> {
    let Ruling {
        incident,
        response: Response::Fail { reason, .. },
        ..
    } = rulings.last()?
    else {
        return None;
    };
    let description = describe(&incident.failure(pass));
    let message = match (reason, pass.job.policy.backoff_limit) {
        (Reason::BackoffLimitExceeded, Some(limit)) => {
            format!("it reached its backoff limit of {limit}; {description}")
        }
        (Reason::PodFailurePolicy, _) => format!("a FailJob rule matched; {description}"),
        _ => description,
    };
    Some((reason.clone(), message))
}

/// For a job whose pods have not decided its outcome.
fn going_on(pass: &Pass, roster: &Roster) -> Decision {
    let job = pass.job;
    let unbuildable = job.unbuildable().map(|fault| (Reason::InvalidSpec, fault.to_string()));
    match unbuildable {
        Some(why) if pass.present_pods().next().is_none() => Decision::Fail(why),
        _ if pass.is_held() && roster.open.is_none() => Decision::Suspend,
        Some(why) => Decision::Wait(why),
        None if pass.is_held() => Decision::Wait((Reason::PodsStopping, "a pod has just exited".into())),
        None => {
            if let Some(why) = refusals::invalid_template(pass, roster) {
                return Decision::Fail(why);
            }
            if let Some(why) = inquiry::explain_wait(roster) {
                return Decision::Wait(why);
            }
            rivals::explain_yield(pass, roster).map_or(Decision::Run, Decision::Yield)
        }
    }
}
