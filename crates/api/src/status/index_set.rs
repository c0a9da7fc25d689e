//! Sets of replica indices.

use crate::MAX_REPLICAS;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A set of replica indices, stored as ranges such as `0-3,7`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct IndexSet(pub BTreeSet<u32>);

impl TryFrom<String> for IndexSet {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut indices = BTreeSet::<u32>::new();
        for range in text.split_terminator(',') {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let next = indices.last().map_or(0, |index| index + 1);
            match (first.parse(), last.parse()) {
                (Ok(first), Ok(last)) if next <= first && first <= last && last < MAX_REPLICAS => {
                    indices.extend(first..=last);
                }
                _ => {
                    return Err(format!(
                        "expected rising index ranges below {MAX_REPLICAS}, such as 0-3,7"
                    ));
                }
            }
        }
        Ok(Self(indices))
    }
}

impl From<IndexSet> for String {
    fn from(set: IndexSet) -> Self {
        let indices = Vec::from_iter(set.0);
        let ranges = indices.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        ranges.collect::<Vec<_>>().join(",")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_survive_a_round_trip() {
        for (text, indices) in [("", vec![]), ("4", vec![4]), ("0-3,7,9-10", vec![0, 1, 2, 3, 7, 9, 10])] {
            let set = IndexSet::try_from(text.to_owned()).unwrap();
            assert_eq!(Vec::from_iter(set.0.clone()), indices);
            assert_eq!(String::from(set), text);
        }
    }

    #[test]
    fn ranges_that_would_cost_unbounded_work_are_errors() {
        for text in ["0-4000000000", "0-9,0-9", "3-1", "-1", "x"] {
            assert!(IndexSet::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}
