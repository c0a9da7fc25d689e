//! When the controller first saw each thing happen to a pod, by its own clock.
//!
//! Waits count from these times, and never from the API server's, since the two clocks may be far apart. A new
//! controller begins each wait again.

use super::Pod;
use super::nodes::LostNodes;
use crate::time::Moment;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FirstSeen {
    /// How many endings and restarts the pod has shown.
    exits: i32,
    /// The latest of those.
    pub exit: Option<Moment>,
    /// That its last container had exited, while the kubelet has yet to say what that means.
    pub unconfirmed: Option<Moment>,
    pub deletion: Option<Moment>,
    /// That its node is unreachable.
    pub silence: Option<Moment>,
}

impl Pod {
    pub fn first_seen(&self) -> FirstSeen {
        self.first_seen.as_deref().copied().unwrap_or_default()
    }

    /// Gives the time `now` to whatever is new. It must be called before each plan.
    pub fn notice(pod: &mut Arc<Self>, lost_nodes: Option<&LostNodes>, now: Moment) {
        let old = pod.first_seen();
        let exits = pod.restart_count().saturating_add(pod.ending.is_some().into());
        let of_same_exit = if exits == old.exits { old } else { FirstSeen::default() };
        let since = |holds: bool, known: Option<Moment>| holds.then(|| known.unwrap_or(now));
        let new = FirstSeen {
            exits,
            exit: since(exits > 0, of_same_exit.exit),
            unconfirmed: since(pod.is_unconfirmed, of_same_exit.unconfirmed),
            deletion: since(pod.grace_seconds.is_some(), old.deletion),
            silence: since(pod.unreachable_since(lost_nodes).is_some(), old.silence),
        };
        if new != old {
            Arc::make_mut(pod).first_seen = Some(Box::new(new));
        }
    }
}
