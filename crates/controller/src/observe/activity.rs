//! What a job's supervisors have last said of their programs' output, and the stacks that they have taken.

use super::failure_logs::SaveState;
use crate::time::{Moment, REPORTING_SECONDS};
use tfjob_stacks::Report;
use tfjob_supervisor::protocol::Activity;

/// A reading of every trainer's latest heartbeat. Supervisors send only durations, so these times are the controller's.
#[derive(Clone, Copy, Debug)]
pub struct ActivityCheck {
    pub time: Moment,
    /// When any program that was heard of last wrote a byte, or was started.
    pub last_output: Option<Moment>,
    /// No program wrote anything from `last_output` until this time. It is None if some supervisor was not heard.
    pub silent_until: Option<Moment>,
    /// The time since which every reading has lacked some supervisor.
    pub unheard_since: Option<Moment>,
    /// The latest time at which a program first printed a loss or a step.
    pub work_began: Option<Moment>,
}

impl ActivityCheck {
    /// Each heartbeat comes with its age.
    pub fn new(earlier: Option<&Self>, heartbeats: &[Option<(Activity, u32)>], now: Moment) -> Self {
        let heard = || {
            heartbeats
                .iter()
                .flatten()
                .map(|(activity, age)| (activity, now - i64::from(*age)))
        };
        let is_complete = heartbeats.iter().all(Option::is_some);
        let last_output = heard()
            .map(|(activity, time)| time - i64::from(activity.silent_for))
            .max();
        // Durations are rounded, so the same output may seem a little later than it did before.
        let known = earlier.and_then(|earlier| earlier.last_output);
        let known = known.filter(|known| last_output.is_none_or(|time| time <= known + REPORTING_SECONDS));
        Self {
            time: now,
            last_output: known.or(last_output),
            silent_until: heard().map(|(_, time)| time).min().filter(|_| is_complete),
            unheard_since: (!is_complete).then(|| earlier.and_then(|earlier| earlier.unheard_since).unwrap_or(now)),
            work_began: heard()
                .filter_map(|(activity, time)| Some(time - i64::from(activity.working_for?)))
                .max(),
        }
    }
}

/// The stacks of a job that is silent or has hung. They are kept until the job's status records them.
#[derive(Clone, Debug)]
pub struct TakenStacks {
    pub report: Report,
    /// This tells only of a silence's stacks, since those of a hang are saved with its logs.
    pub save_state: SaveState,
}
