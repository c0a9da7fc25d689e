//! The stacks of one pod's ranks, as its supervisor sends them.

use crate::stacks::Stacks;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The most ranks of one pod that are looked at.
pub(crate) const MAX_RANKS: usize = 256;
pub(crate) const UNREADABLE_ANSWER: &str = "its answer cannot be read";

#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RankId {
    pub number: Option<u32>,
    /// How many ranks the job has, according to this one's launcher.
    pub size: Option<u32>,
    pub pid: u32,
    /// Whether a launcher, such as torchrun or mpirun, started it. If not, it is the pod's own command.
    pub has_launcher: bool,
    /// Whether its pod has other ranks.
    pub shares_pod: bool,
}

/// The ranks are grouped already, since most of them are in one place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PodStacks {
    pub(crate) groups: Vec<PodGroup>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PodGroup {
    pub ranks: Vec<RankId>,
    pub stacks: Stacks,
}

impl PodStacks {
    /// The most that one pod's answer may take.
    pub const MAX_BYTES: usize = 64 << 10;

    pub fn new(ranks: Vec<(RankId, Stacks)>) -> Self {
        let mut groups = Vec::<PodGroup>::new();
        for (id, stacks) in ranks.into_iter().take(MAX_RANKS) {
            let likeness = stacks.likeness();
            match groups.iter_mut().find(|group| group.stacks.likeness() == likeness) {
                Some(group) => group.ranks.push(id),
                None => groups.push(PodGroup {
                    ranks: vec![id],
                    stacks,
                }),
            }
        }
        groups.sort_by_key(|group| group.ranks.len());
        Self { groups }
    }

    /// Returns JSON of at most [`Self::MAX_BYTES`]. If need be, the stacks of the largest groups are abridged first.
    pub fn into_json(mut self) -> Vec<u8> {
        let mut whole = self.groups.len();
        loop {
            let json = serde_json::to_vec(&self).unwrap_or_default();
            if json.len() <= Self::MAX_BYTES {
                return json;
            } else if whole == 0 {
                self.groups.pop();
            } else {
                whole /= 2;
                self.groups[whole..].iter_mut().for_each(|group| group.stacks.abridge());
            }
        }
    }

    /// The error completes a sentence about the pod.
    pub fn from_json(json: &[u8]) -> Result<Self, String> {
        let parsed = (json.len() <= Self::MAX_BYTES).then(|| serde_json::from_slice(json).ok());
        parsed.flatten().ok_or_else(|| UNREADABLE_ANSWER.into())
    }
}
