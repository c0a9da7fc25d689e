//! What a job that cannot be made whole tells the others in its namespace, so that they do not split what it waits for.

use crate::time::Moment;
use tfjob_api::Kind;

#[derive(Clone, Debug, PartialEq)]
pub struct Rival {
    pub uid: String,
    pub contested: Contested,
    pub precedence: Precedence,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Contested {
    /// Room in the ResourceQuota of this name.
    Quota(String),
    /// The name of a pod or a Service.
    Name,
}

/// Of two rivals, the one with the lower rank goes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    /// Whether the job needs more than the whole quota.
    pub can_never_fit: bool,
    /// Whether its pods have no work to lose.
    pub can_yield: bool,
    pub created: Moment,
    pub name: String,
    pub kind: Kind,
}
