//! The latest read of the end of a running pod's log. It shows whether the node answers and the pod still logs.

use super::stall_check::LastLine;
use crate::time::Moment;

/// A node can reboot between two answers that are further apart than this.
const MAX_GAP_SECONDS: i64 = 15;

#[derive(Clone, Debug)]
pub struct Probe {
    pub time: Moment,
    pub last_line: LastLine,
    /// The time since which the node has answered every read. It is None if the node did not answer this one.
    pub answering_since: Option<Moment>,
}

impl Probe {
    pub fn new(earlier: Option<&Self>, last_line: LastLine, now: Moment) -> Self {
        let recent = earlier.filter(|earlier| now - earlier.time <= MAX_GAP_SECONDS);
        let answering_since = match last_line {
            LastLine::Unreadable(_) => None,
            _ => recent.and_then(|earlier| earlier.answering_since).or(Some(now)),
        };
        Self {
            time: now,
            last_line,
            answering_since,
        }
    }
}
