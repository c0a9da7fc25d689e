//! A job whose trainers all run, and so can be watched for signs of life. Any output or report of progress is one.

use crate::observe::ActivityCheck;
use crate::plan::action::Question;
use crate::plan::follow_up::FollowUp;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::time::{Moment, REPORTING_SECONDS};
use tfjob_api::progress;
use tfjob_stacks::Location;

/// A supervisor finds a new leader within a second or two. One that is unheard for this long is taken to be cut off.
const UNHEARD_SECONDS: i64 = 20;

pub struct Watched<'a> {
    pub trainers: Vec<Member<'a>>,
    /// Whether every trainer has a supervisor.
    pub is_supervised: bool,
    pub activity: Option<&'a ActivityCheck>,
    /// The time of the last output that a supervisor has told of, or of the last report.
    pub last_sign: Moment,
    /// That time, or when the last program was seen to start, if that is later.
    pub quiet_since: Moment,
}

impl<'a> Watched<'a> {
    pub fn of(pass: &Pass<'a>, members: &Members<'a>) -> Option<Self> {
        let ledger = pass.ledger();
        if !pass.job.reads_logs
            || pass.is_suspended_or_queued()
            || ledger.decided_time.is_some()
            || ledger.is_at_barrier()
        {
            return None;
        }
        let mut started = None;
        let mut trainers = Vec::new();
        for replica in pass.unfinished_trainers() {
            let member = members
                .of(replica)
                .filter(|member| pass.observed.unreachable_since(member.pod).is_none())?;
            started = started.max(Some(member.pod.running_since()?));
            trainers.push(*member);
        }
        let is_supervised = trainers.iter().all(|member| member.pod.is_supervised);
        let activity = pass.observed.activity.as_deref().filter(|_| is_supervised);
        // A newer report may be waiting for its turn to be written.
        let reported = pass
            .report_time()
            .map(|time| time + progress::WRITE_SECONDS + REPORTING_SECONDS);
        let last_sign = reported
            .max(activity.and_then(|activity| activity.last_output))
            .unwrap_or(0);
        Some(Self {
            quiet_since: started?.max(last_sign),
            trainers,
            is_supervised,
            activity,
            last_sign,
        })
    }

    /// Whether all of the supervisors have said that nothing was written for this long.
    pub fn is_known_silent_for(&self, seconds: i64) -> bool {
        let until = self.activity.and_then(|activity| activity.silent_until);
        until.is_some_and(|until| until - self.quiet_since >= seconds)
    }

    /// Whether only the logs can show that the job has been silent for this long.
    pub fn needs_logs_for(&self, seconds: i64) -> bool {
        let is_current = self
            .activity
            .is_some_and(|activity| activity.time - self.quiet_since >= seconds);
        !self.is_supervised || (is_current && self.unheard_seconds() >= Some(UNHEARD_SECONDS))
    }

    /// Reads the supervisors' heartbeats at `due`, unless they have only just been read.
    pub fn read_activity_at(&self, due: Moment, now: Moment) -> FollowUp {
        if !self.is_supervised {
            return FollowUp::default();
        }
        let pause = self.unheard_seconds().map_or(REPORTING_SECONDS, |_| UNHEARD_SECONDS);
        let due = due.max(self.activity.map_or(0, |activity| activity.time + pause));
        if now < due {
            return FollowUp::waking_at([due]);
        }
        FollowUp::asking([Question::read_activity(self.trainers.iter().map(|member| member.pod))])
    }

    /// Asks for stacks, unless they have been taken or cannot be. They are as private as the pod's log.
    pub fn take_stacks(&self, pass: &Pass) -> Option<Question> {
        let pods = self.trainers.iter().map(|member| member.pod);
        if pass.observed.stacks.is_some() || !self.is_supervised || pods.clone().any(|pod| pod.is_log_private) {
            return None;
        }
        let located = pods.map(|pod| {
            let location = Location {
                pod: pod.name.as_str().into(),
                node: pod.node.as_deref().unwrap_or_default().into(),
            };
            (pod.uid.clone(), location)
        });
        Some(Question::TakeStacks(located.collect()))
    }

    fn unheard_seconds(&self) -> Option<i64> {
        let activity = self.activity?;
        Some(activity.time - activity.unheard_since?)
    }
}
