//! A program that runs again has yet to load its data and its checkpoint. Once it shows that it works, that time is
//! moved from `runningSeconds` to `recoveringSeconds`.

use crate::plan::action::Question;
use crate::plan::follow_up::FollowUp;
use crate::plan::pass::Pass;
use crate::plan::sort::Members;
use crate::time::{REPORTING_SECONDS, moment, stamp};
use tfjob_api::progress::WRITE_SECONDS;
use tfjob_api::status::JobStatus;
use tfjob_supervisor::protocol::HEARTBEAT;

/// A later sign says less about the program's start than about how seldom it prints.
const MAX_START_SECONDS: i64 = 900;

pub fn extend_until_work(pass: &Pass, members: &Members, status: &mut JobStatus) -> FollowUp {
    let Some(spent) = &mut status.time_spent else {
        return FollowUp::default();
    };
    let Some((fault, running)) = spent
        .recovery_start
        .as_ref()
        .map(moment)
        .zip(spent.since.as_ref().map(moment))
    else {
        return FollowUp::default();
    };
    // A report from before the fault may have been waiting for its turn to be written.
    let reported = pass
        .report_time()
        .filter(|time| *time > running.max(fault + WRITE_SECONDS + REPORTING_SECONDS));
    let activity = pass.observed.activity.as_deref();
    // A quick program may be at work before the last of its peers is seen to run.
    let printed = activity
        .and_then(|activity| activity.work_began)
        .filter(|time| *time > fault);
    let last_chance = running + MAX_START_SECONDS;
    if let Some(work) = reported
        .into_iter()
        .chain(printed)
        .min()
        .filter(|time| *time <= last_chance)
    {
        let work = work.min(pass.now).max(running);
        spent.recovering_seconds = spent.recovering_seconds.saturating_add(work - running);
        spent.confirmed_recoveries = spent.confirmed_recoveries.saturating_add(1);
        (spent.since, spent.recovery_start) = (Some(stamp(work)), None);
        return FollowUp::default();
    }
    let mut pods = members.trainers().map(|member| member.pod);
    if pass.now > last_chance || !pods.all(|pod| pod.is_supervised) {
        return FollowUp::default();
    }
    let unfinished = members.trainers().filter(|member| !pass.is_done(member.replica));
    let due = activity.map_or(running, |activity| activity.time.max(running)) + HEARTBEAT.as_secs() as i64;
    FollowUp::asking_at(
        due,
        pass.now,
        Question::read_activity(unfinished.map(|member| member.pod)),
    )
}
