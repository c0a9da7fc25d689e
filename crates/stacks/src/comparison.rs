//! Groups the equal stacks of all of a job's ranks, and decides which groups are odd.

use crate::pod::{MAX_RANKS, PodStacks, RankId};
use crate::report::{self, Group, Location, Rank, Report, Unanswered};
use crate::stacks::{Likeness, Stacks};
use std::collections::{BTreeSet, HashMap};
use tfjob_api::status::IndexSet;

/// Ranks that are in still more places are only counted.
const MAX_GROUPS: usize = 256;
/// No job has more ranks than this, so a launcher that claims more is not believed.
const MAX_SIZE: u32 = 1 << 17;

/// Takes each pod's answer as it arrives, and keeps only one copy of each stack. Nothing in an answer is trusted.
pub struct Comparison {
    has_hosts: bool,
    positions: HashMap<Likeness, usize>,
    groups: Vec<(Stacks, Vec<(RankId, Location)>)>,
    ranks_elsewhere: usize,
    unanswered: Vec<Unanswered>,
}

impl Comparison {
    /// In a job that `has_hosts`, as an MPIJob does, only what the launcher starts is a rank, and no pod's own command.
    pub fn new(has_hosts: bool) -> Self {
        Self {
            has_hosts,
            positions: HashMap::new(),
            groups: Vec::new(),
            ranks_elsewhere: 0,
            unanswered: Vec::new(),
        }
    }

    pub fn add(&mut self, location: &Location, answer: Result<PodStacks, String>) {
        let groups = match answer {
            Ok(pod) => pod.groups,
            Err(reason) => return self.unanswered.push(Unanswered::new(location, &reason)),
        };
        let mut room = MAX_RANKS;
        for mut group in groups {
            group.ranks.retain(|id| id.has_launcher || !self.has_hosts);
            group.ranks.truncate(room);
            room -= group.ranks.len();
            if !group.ranks.is_empty() {
                group.stacks.bound();
                self.add_ranks(group.stacks, &group.ranks, location);
            }
        }
    }

    fn add_ranks(&mut self, stacks: Stacks, ranks: &[RankId], location: &Location) {
        let likeness = stacks.likeness();
        let position = match self.positions.get(&likeness) {
            Some(position) => *position,
            None if self.groups.len() == MAX_GROUPS => return self.ranks_elsewhere += ranks.len(),
            None => {
                self.positions.insert(likeness, self.groups.len());
                self.groups.push((stacks, Vec::new()));
                self.groups.len() - 1
            }
        };
        let members = ranks.iter().map(|id| (*id, location.clone()));
        self.groups[position].1.extend(members);
    }

    pub fn finish(mut self) -> Report {
        let ids = || self.groups.iter().flat_map(|(_, members)| members).map(|(id, _)| id);
        let has_launcher = ids().any(|id| id.has_launcher);
        let is_complete = self.unanswered.is_empty() && self.ranks_elsewhere == 0;
        let absent_ranks = is_complete.then(|| absent_ranks(ids().collect())).flatten();
        let mut groups = Vec::from_iter(self.groups.into_iter().map(|(stacks, members)| {
            let ranks = members.into_iter();
            let mut members = Vec::from_iter(ranks.map(|(id, location)| Rank::new(id, location, has_launcher)));
            members.sort();
            Group {
                count: members.len(),
                ranks: report::list(&members),
                is_odd: false,
                place: stacks.place(),
                members,
                stacks,
            }
        }));
        if self.ranks_elsewhere == 0 {
            let are_all_read =
                is_complete && absent_ranks.is_none() && groups.iter().all(|group| group.place.is_some());
            mark_odd(&mut groups, are_all_read);
        }
        groups.sort_by_cached_key(|group| {
            let is_waiting = group.place.as_ref().map(|place| place.is_waiting);
            (
                is_waiting.is_none(),
                !group.is_odd,
                is_waiting,
                // Rank 0 often has lines of its own, such as for logging, so another odd rank is the likelier cause.
                group.is_odd && group.members.iter().all(|member| member.rank == Some(0)),
                group.count,
                group.members.first().cloned(),
            )
        });
        self.unanswered.sort_by(|one, other| one.pod.cmp(&other.pod));
        Report {
            groups,
            ranks_elsewhere: self.ranks_elsewhere,
            absent_ranks,
            unanswered_count: self.unanswered.len(),
            unanswered: self.unanswered,
        }
    }
}

/// The numbers of the ranks that should be running, and are not.
fn absent_ranks(ids: Vec<&RankId>) -> Option<String> {
    let launched = Vec::from_iter(ids.into_iter().filter(|id| id.has_launcher));
    let size = launched
        .iter()
        .map(|id| id.size)
        .min()?
        .filter(|size| *size <= MAX_SIZE)?;
    let present: BTreeSet<u32> = launched.iter().map(|id| id.number).collect::<Option<_>>()?;
    let absent = BTreeSet::from_iter((0..size).filter(|number| !present.contains(number)));
    (!absent.is_empty()).then(|| report::shortened(IndexSet(absent)))
}

/// If at least half of the ranks wait for their peers, the rest are odd. If all of them wait, or none is known to, a
/// group is odd if it is smaller than every other. But a group that waits may be waiting for a rank that was not read.
fn mark_odd(groups: &mut [Group], are_all_read: bool) {
    let readable = groups
        .iter_mut()
        .filter(|group| group.place.is_some() && !group.stacks.only_serves());
    let (waiting, others): (Vec<_>, Vec<_>) = readable.partition(|group| group.is_waiting());
    let ranks_in = |groups: &[&mut Group]| groups.iter().map(|group| group.count).sum::<usize>();
    if !waiting.is_empty() && !others.is_empty() {
        let are_odd = ranks_in(&others) <= ranks_in(&waiting);
        return others.into_iter().for_each(|group| group.is_odd = are_odd);
    }
    let mut all = Vec::from_iter(waiting.into_iter().chain(others));
    all.sort_by_key(|group| group.count);
    if let [smallest, next, ..] = &mut all[..] {
        smallest.is_odd = smallest.count < next.count && (are_all_read || !smallest.is_waiting());
    }
}
