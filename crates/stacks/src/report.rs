//! Where all of a job's ranks are, as data and in words.

use crate::pod::RankId;
use crate::stacks::{MAX_REASON_BYTES, Place, Stacks};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::fmt;
use std::sync::Arc;
use tfjob_api::status::IndexSet;
use tfjob_api::text;

const MAX_LIST_BYTES: usize = 120;
/// A report that is kept names this many members of each group, and this many pods that did not answer.
const KEPT_NAMES: usize = 4;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The odd groups come first, and those that could not be read come last.
    pub groups: Vec<Group>,
    /// How many ranks are in none of the groups, for want of room.
    pub ranks_elsewhere: usize,
    /// The ranks that have exited or have yet to start, such as `2,5-6`.
    pub absent_ranks: Option<String>,
    pub unanswered: Vec<Unanswered>,
    pub unanswered_count: usize,
}

/// Ranks whose stacks are equal.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub count: usize,
    /// The members in short, such as `0-1, 3-63`.
    pub ranks: String,
    pub is_odd: bool,
    /// It is None if the ranks could not be read.
    pub place: Option<Place>,
    pub members: Vec<Rank>,
    /// The stacks of one of the members.
    #[serde(flatten)]
    pub stacks: Stacks,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rank {
    /// It is None where no variable gives the number, as in a TFJob.
    pub rank: Option<u32>,
    #[serde(flatten)]
    pub location: Location,
    /// It is given only if the pod has several ranks.
    pub pid: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub pod: Arc<str>,
    pub node: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unanswered {
    pub pod: Arc<str>,
    pub reason: String,
}

/// The first of the odd ranks.
pub struct Culprit<'a> {
    pub rank: &'a Rank,
    pub place: &'a Place,
    /// Whether every odd rank is on this one's node.
    pub is_node_suspect: bool,
}

impl Unanswered {
    pub(crate) fn new(location: &Location, reason: &str) -> Self {
        Self {
            pod: location.pod.clone(),
            reason: text::head(reason, MAX_REASON_BYTES),
        }
    }
}

impl Rank {
    /// Where launchers number the ranks, the number of a pod that has no rank yet would be mistaken for one of theirs.
    pub(crate) fn new(id: RankId, location: Location, job_has_launcher: bool) -> Self {
        Self {
            rank: id.number.filter(|_| id.has_launcher || !job_has_launcher),
            location,
            pid: id.shares_pod.then_some(id.pid),
        }
    }
}

/// For example, `rank 2 (bert-worker-1 on gpu-7)`.
impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (pod, node) = (&self.location.pod, text::head(&self.location.node, 63));
        match (self.rank, self.pid) {
            (Some(rank), _) => write!(f, "rank {rank} ({pod} on {node})"),
            (None, Some(pid)) => write!(f, "process {pid} ({pod} on {node})"),
            (None, None) => write!(f, "pod {pod} (on {node})"),
        }
    }
}

impl Group {
    pub fn is_waiting(&self) -> bool {
        self.place.as_ref().is_some_and(|place| place.is_waiting)
    }

    /// The cells of the group's line in a table: how many ranks, which ones, the function and the line.
    pub fn cells(&self) -> Vec<String> {
        let mut cells = vec![ranks(self.count), self.ranks.clone()];
        match &self.place {
            Some(place) if self.stacks.is_stopped => {
                cells.extend([place.function.clone(), format!("{} (stopped by a signal)", place.line)])
            }
            Some(place) => cells.extend([place.function.clone(), place.line.clone()]),
            None => cells.extend(["-".into(), self.why_unreadable().into()]),
        }
        cells
    }

    fn why_unreadable(&self) -> &str {
        self.stacks.unreadable.as_deref().unwrap_or("no Python code is running")
    }

    /// For example, `63 ranks wait in all_reduce at train.py:88`.
    fn clause(&self, subject: &str) -> String {
        let Some(Place { function, line, .. }) = &self.place else {
            return format!("the stack of {subject} cannot be read ({})", self.why_unreadable());
        };
        let verb = match (self.stacks.is_stopped, self.is_waiting(), self.count) {
            (true, _, 1) => "is stopped by a signal",
            (true, _, _) => "are stopped by a signal",
            (_, true, 1) => "waits",
            (_, true, _) => "wait",
            (_, _, 1) => "is",
            _ => "are",
        };
        format!("{subject} {verb} in {function} at {line}")
    }

    fn subject(&self) -> String {
        match &self.members[..] {
            [only] if self.count == 1 => only.to_string(),
            [first, ..] if self.is_odd => format!("{first} and {} more", self.count.saturating_sub(1)),
            _ => ranks(self.count),
        }
    }
}

impl Report {
    /// The most that a report takes when it is kept.
    pub const KEPT_BYTES: usize = 24 << 10;

    pub fn culprit(&self) -> Option<Culprit<'_>> {
        let first = self.groups.first().filter(|group| group.is_odd)?;
        let rank = first.members.first()?;
        let odd = self.groups.iter().filter(|group| group.is_odd);
        let mut odd_ranks = odd.flat_map(|group| &group.members);
        Some(Culprit {
            rank,
            place: first.place.as_ref()?,
            is_node_suspect: odd_ranks.all(|other| other.location.node == rank.location.node),
        })
    }

    /// Says where the ranks are, in one sentence that begins with the odd ones.
    pub fn summary(&self) -> String {
        let total = self.groups.iter().map(|group| group.count).sum::<usize>() + self.ranks_elsewhere;
        let mut summary = match &self.groups[..] {
            [] if self.unanswered_count > 0 => "no stack could be taken".into(),
            [] => "no rank is running".into(),
            [only] if only.count == 1 || only.place.is_none() => only.clause(&only.subject()),
            [only] if total == 2 => only.clause("both ranks") + ", so neither stands out",
            [only] => only.clause(&format!("all {}", ranks(total))) + ", so none stands out",
            [first, rest @ ..] => {
                let most = rest.iter().max_by_key(|group| group.count).unwrap_or(first);
                let mut both = format!(
                    "{}, while {}",
                    first.clause(&first.subject()),
                    most.clause(&ranks(most.count))
                );
                if let more @ 1.. = total - first.count - most.count {
                    both += &format!(", and {more} more {} elsewhere", if more == 1 { "is" } else { "are" });
                }
                if first.is_odd {
                    both
                } else {
                    format!("no rank stands out: {both}")
                }
            }
        };
        self.notes().iter().for_each(|note| summary += &format!("; {note}"));
        summary
    }

    /// Says which ranks and pods the groups lack.
    pub fn notes(&self) -> Vec<String> {
        let absent = self.absent_ranks.iter().map(|absent| match absent.parse::<u32>() {
            Ok(rank) => format!("rank {rank} is not running"),
            Err(_) => format!("ranks {absent} are not running"),
        });
        absent
            .chain(unanswered_note(&self.unanswered, self.unanswered_count))
            .collect()
    }

    /// Returns JSON of at most [`Self::KEPT_BYTES`]. What is cut is cut from the last groups, which are the least odd.
    pub fn to_kept_json(&self) -> String {
        let mut kept = self.clone();
        kept.unanswered.truncate(KEPT_NAMES);
        kept.groups
            .iter_mut()
            .for_each(|group| group.members.truncate(KEPT_NAMES));
        let mut whole = kept.groups.len();
        loop {
            let json = serde_json::to_string(&kept).unwrap_or_default();
            if json.len() <= Self::KEPT_BYTES {
                return json;
            } else if whole > 1 || (whole == 1 && kept.groups.len() == 1) {
                whole /= 2;
                kept.groups[whole..].iter_mut().for_each(|group| group.stacks.abridge());
            } else {
                let dropped = kept.groups.drain(kept.groups.len() / 2..);
                kept.ranks_elsewhere += dropped.map(|group| group.count).sum::<usize>();
            }
        }
    }
}

pub(crate) fn unanswered_note(unanswered: &[Unanswered], count: usize) -> Option<String> {
    let Unanswered { pod, reason } = unanswered.first()?;
    Some(match count {
        0 | 1 => format!("pod {pod} gave no stacks, because {reason}"),
        _ => format!("{count} pods gave no stacks, among them {pod}, because {reason}"),
    })
}

fn ranks(count: usize) -> String {
    format!("{count} rank{}", if count == 1 { "" } else { "s" })
}

/// Names one rank in full, and several by their numbers or else by their pods.
pub(crate) fn list(members: &[Rank]) -> String {
    if let [only] = members {
        return only.to_string();
    }
    if let Some(numbers) = members.iter().map(|member| member.rank).collect() {
        return shortened(IndexSet(numbers));
    }
    let mut pods = Vec::from_iter(members.iter().map(|member| &*member.location.pod));
    pods.dedup();
    text::head(&pods.join(", "), MAX_LIST_BYTES)
}

pub(crate) fn shortened(numbers: IndexSet) -> String {
    text::head(&String::from(numbers).replace(',', ", "), MAX_LIST_BYTES)
}
