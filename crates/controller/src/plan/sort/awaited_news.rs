//! An exit is judged only once the other pods' supervisors have had time to show what came before it.

use super::members::CONFIRMATION_SECONDS;
use crate::observe::{Ending, Pod};
use crate::time::Moment;
use tfjob_api::PodTemplate;
use tfjob_supervisor::PATIENCE_SECONDS;

/// A supervisor that cannot reach the controller keeps its program's exit to itself for this long.
const HIDING_SECONDS: i64 = PATIENCE_SECONDS as i64;

/// What a job's supervised pods may be about to show.
#[derive(Default)]
pub struct AwaitedNews {
    /// If any supervisor is silent, the latest time at which its pod is expected to show why.
    silent_until: Option<Moment>,
    /// If any program has had a signal, the latest time at which it may turn out to have been evicted.
    stopping_until: Option<Moment>,
}

impl AwaitedNews {
    pub fn of<'a>(pods: impl Iterator<Item = &'a Pod>) -> Self {
        let undecided = pods.filter(|pod| pod.ending.is_none() || pod.is_unconfirmed);
        let mut news = Self::default();
        for supervisor in undecided.filter_map(|pod| pod.supervisor.as_ref()) {
            // One that has fallen silent was most likely killed with its container. One that was never heard may be
            // blocked by the network, and then hides an exit for a while after its own start.
            let hidden_for = if supervisor.attempt().is_none() {
                HIDING_SECONDS
            } else {
                0
            };
            let silent_until = supervisor.silent_since.map(|since| since.saturating_add(hidden_for));
            news.silent_until = news.silent_until.max(silent_until);
            news.stopping_until = news.stopping_until.max(supervisor.stopping_until());
        }
        news
    }

    /// Until when this pod's exit must wait. A false success loses work, so a success waits for all that may come. A
    /// failure does not, since the job's accelerators are idle meanwhile.
    pub fn due_for(&self, pod: &Pod) -> Option<Moment> {
        let seen = pod.first_seen().exit?;
        let due = if pod.ending.as_deref().is_some_and(Ending::is_success) {
            let silent_until = self.silent_until.map(|_| seen.saturating_add(HIDING_SECONDS));
            silent_until.max(self.stopping_until)
        } else {
            let limit = seen.saturating_add(PodTemplate::DEFAULT_GRACE_SECONDS.into());
            self.silent_until.max(self.stopping_until.map(|until| until.min(limit)))
        };
        Some(due?.saturating_add(CONFIRMATION_SECONDS))
    }
}
