//! What the looks at a job's logs have shown of whether it is still at work.
//!
//! A round of looks ends at the first recent line, or when every trainer has been found silent.

use crate::time::Moment;
use std::collections::{BTreeMap, BTreeSet};

/// One step of a round.
#[derive(Clone, Debug, PartialEq)]
pub struct StallQuery {
    /// Names.
    pub pods: Vec<String>,
    pub timeout: i64,
    /// The last sign of life other than a log. A round that began from another is out of date.
    pub quiet_since: Moment,
    /// Whether these are the last trainers that the round has not looked at.
    pub is_last: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LastLine {
    /// A line that the kubelet, by its own clock, calls more recent than the timeout. It has this time.
    Line(Option<Moment>),
    OnlyOldLines,
    /// The pod has never logged, or its log has just been rotated.
    Nothing,
    Unreadable(String),
}

#[derive(Clone, Debug, Default)]
pub struct StallCheck {
    pub quiet_since: Moment,
    /// No look is needed before this.
    pub next: Moment,
    /// The pod that last had a recent line, and so is asked first.
    pub last_logger: Option<String>,
    /// The pods that have had none in this round.
    pub quiet: BTreeSet<String>,
    pub is_silent: bool,
    pub is_unreadable: bool,
    empty_since: BTreeMap<String, Moment>,
}

impl StallCheck {
    pub fn record(&mut self, query: &StallQuery, answers: Vec<(String, LastLine)>, now: Moment) {
        let timeout = query.timeout;
        if self.quiet_since != query.quiet_since {
            *self = Self {
                quiet_since: query.quiet_since,
                last_logger: self.last_logger.take(),
                ..Self::default()
            };
        }
        self.is_unreadable = answers
            .iter()
            .any(|(_, last_line)| matches!(last_line, LastLine::Unreadable(_)));
        for (pod, last_line) in answers {
            match last_line {
                LastLine::Line(time) => {
                    self.last_logger = Some(pod);
                    self.empty_since.clear();
                    // The node's clock only hints at when to look again. No verdict rests on it.
                    let age = time
                        .map_or(0, |time| now.saturating_sub(time))
                        .clamp(0, timeout - timeout / 4);
                    return self.rest_until(now.saturating_add((timeout - age).max(1)));
                }
                LastLine::Nothing => _ = self.empty_since.entry(pod.clone()).or_insert(now),
                _ => _ = self.empty_since.remove(&pod),
            }
            self.quiet.insert(pod);
        }
        if self.is_unreadable {
            self.rest_until(now.saturating_add(timeout));
        } else if query.is_last {
            // An empty log is silence only once it has stayed empty for the whole timeout.
            match self
                .empty_since
                .values()
                .max()
                .map(|since| since.saturating_add(timeout))
            {
                Some(certain) if now < certain => self.rest_until(certain),
                _ => self.is_silent = true,
            }
        }
    }

    fn rest_until(&mut self, next: Moment) {
        self.next = next;
        self.quiet.clear();
    }
}
