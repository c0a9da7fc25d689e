//! When the controller first saw each thing happen to a pod, by its own clock.
//!
//! Waits count from these times, and never from the API server's, since the two clocks may be far apart. A controller
//! that has just started begins each wait again.

use crate::time::Moment;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FirstSeen {
    /// How many endings and restarts the pod has shown.
    pub(super) exits: i32,
    /// When the latest ending or restart was first seen.
    pub exit: Option<Moment>,
    /// When the pod was first seen with its last container exited, and the exit not yet confirmed by the kubelet.
    pub unconfirmed: Option<Moment>,
    pub deletion: Option<Moment>,
    /// When the pod's node was first seen to be unreachable.
    pub unreachable: Option<Moment>,
}
