//! Works out where a job's ranks are, and which of them the others wait for. It does no I/O.
//!
//! A supervisor reads the [`Process`]es of its container, and turns them into [`PodStacks`]. The controller or the plugin
//! adds every pod's to a [`Comparison`], which gives the [`Report`]. Supervisors outlive releases, and reports are kept in
//! ConfigMaps, so all that is serialized here is a stored format.

mod comparison;
mod frame;
mod pod;
mod process;
mod report;
mod sample;
mod stacks;
#[cfg(test)]
mod tests;

pub use comparison::Comparison;
pub use frame::{Frame, Origin};
pub use pod::{PodStacks, RankId};
pub use process::{Launch, Process, find_ranks};
pub use report::{Culprit, Group, Location, Rank, Report, Unanswered};
pub use sample::{PodSample, RankSample, SampleReport, SampledRank};
pub use stacks::{Helper, HelperKind, Place, Stacks};
