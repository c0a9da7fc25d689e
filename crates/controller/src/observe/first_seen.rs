//! When the controller first saw each thing happen to a pod, by its own clock.
//!
//! Waits count from these times, and never from the API server's, since the two clocks may be far apart. A new
//! controller begins each wait again.

use crate::time::Moment;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FirstSeen {
    /// How many endings and restarts the pod has shown.
    pub(super) exits: i32,
    /// The latest of those.
    pub exit: Option<Moment>,
    /// That its last container had exited, while the kubelet has yet to say what that means.
    pub unconfirmed: Option<Moment>,
    pub deletion: Option<Moment>,
    /// That its node is unreachable.
    pub silence: Option<Moment>,
}
