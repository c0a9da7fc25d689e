//! What a job that cannot create all its children tells the other jobs in its namespace, so that they do not each take
//! a part of the quota or the names that it waits for.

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

/// The order of rivals. The job with the lower value gets the quota or the name first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    /// Whether the job needs more than the whole quota.
    pub can_never_fit: bool,
    /// Whether the job's pods have no work to lose.
    pub can_yield: bool,
    pub created: Moment,
    pub name: String,
    pub kind: Kind,
}
