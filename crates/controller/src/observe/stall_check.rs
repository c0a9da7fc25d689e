//! What the reads of a job's logs have shown about whether the job has stalled.
//!
//! A round of reads ends at the first recent line, or when every trainer has been found silent.

use crate::time::Moment;
use std::collections::{BTreeMap, BTreeSet};

/// One step of a round.
#[derive(Clone, Debug, PartialEq)]
pub struct StallQuery {
    /// The names of the pods whose logs to read.
    pub pods: Vec<String>,
    pub timeout: i64,
    /// The time of the last sign of life other than a log line. A round that began with another value is out of date.
    pub quiet_since: Moment,
    /// Whether these are the last trainers whose logs the round has not read.
    pub is_last: bool,
    /// Whether supervisors have found the job silent already, so that only a recent line can say otherwise.
    pub only_confirms: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LastLine {
    /// The log has a line that is newer than the timeout, by the kubelet's clock. The value is the line's timestamp.
    Line(Option<Moment>),
    OnlyOldLines,
    /// The pod has never logged, or its log has just been rotated.
    Nothing,
    Unreadable(String),
}

#[derive(Clone, Debug, Default)]
pub struct StallCheck {
    pub quiet_since: Moment,
    /// No log needs to be read before this time.
    pub next: Moment,
    /// The pod that last had a recent line. Its log is read first.
    pub last_logger: Option<String>,
    /// The pods that have had no recent line in this round.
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
                    // The node's clock only decides when to read again. It never decides whether the job has stalled.
                    let age = time
                        .map_or(0, |time| now.saturating_sub(time))
                        .clamp(0, timeout - timeout / 4);
                    return self.end_round(now.saturating_add((timeout - age).max(1)));
                }
                LastLine::Nothing => _ = self.empty_since.entry(pod.clone()).or_insert(now),
                _ => _ = self.empty_since.remove(&pod),
            }
            self.quiet.insert(pod);
        }
        if query.only_confirms {
            self.is_silent = true;
        } else if self.is_unreadable {
            self.end_round(now.saturating_add(timeout));
        } else if query.is_last {
            // An empty log counts as silent only once it has stayed empty for the whole timeout.
            match self
                .empty_since
                .values()
                .max()
                .map(|since| since.saturating_add(timeout))
            {
                Some(certain) if now < certain => self.end_round(certain),
                _ => self.is_silent = true,
            }
        }
    }

    fn end_round(&mut self, next: Moment) {
        self.next = next;
        self.quiet.clear();
    }
}
