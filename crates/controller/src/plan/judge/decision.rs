//! What the job does next. Nothing here changes the plan.

use crate::plan::children::create_errors;
use crate::plan::judge::deadlines;
use crate::plan::judge::incident::describe;
use crate::plan::judge::peers;
use crate::plan::judge::responses::{self, Response, Ruling};
use crate::plan::judge::rivals;
use crate::plan::judge::success;
use crate::plan::sort::exit_check;
use crate::plan::{Members, Pass, Reason, Why};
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
pub fn take<'a>(pass: &Pass<'a>, members: &Members<'a>) -> (Vec<Ruling<'a>>, Decision) {
    if let Some(decided) = pass.ledger().decided_time.as_ref().map(moment) {
        return (Vec::new(), Decision::Succeed { decided });
    }
    // Things are judged in the order in which they happened, and none after an exit whose meaning is still open.
    let succeeded =
        success::time(pass, members).filter(|time| members.first_pending_exit.is_none_or(|open| !open.precedes(*time)));
    let cutoff = succeeded.or(members.first_pending_exit);

    let mut rulings = Vec::new();
    if !pass.is_suspended_or_queued() {
        rulings = responses::judge(pass, members, cutoff);
        if let Some(why) = fatal(pass, &rulings).or_else(|| deadlines::check(pass, members, cutoff)) {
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
    (rulings, going_on(pass, members))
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
fn going_on(pass: &Pass, members: &Members) -> Decision {
    let job = pass.job;
    let unbuildable = job
        .unbuildable
        .as_ref()
        .map(|diagnostic| (Reason::InvalidSpec, diagnostic.to_string()));
    match unbuildable {
        Some(why) if pass.present_pods().next().is_none() => Decision::Fail(why),
        _ if pass.is_suspended_or_queued() && members.first_pending_exit.is_none() => Decision::Suspend,
        Some(why) => Decision::Wait(why),
        None if pass.is_suspended_or_queued() => Decision::Wait((Reason::PodsStopping, "a pod has just exited".into())),
        None => {
            if let Some(why) = create_errors::invalid_template(pass, members) {
                return Decision::Fail(why);
            }
            if let Some(why) = exit_check::explain_wait(members) {
                return Decision::Wait(why);
            }
            rivals::explain_yield(pass, members).map_or(Decision::Run, Decision::Yield)
        }
    }
}
