//! Items of the first release that the engine has outgrown. Programs that use them keep working.
#![allow(deprecated)]

pub use crate::kinds::{pytorchjob, tfjob};

use crate::{Job, Kind, ReplicaSet};
use std::fmt;

/// A key of a TFJob's or PyTorchJob's replica map.
#[deprecated(note = "a role's meaning belongs to its kind: use `ReplicaSet::name` and `ReplicaSet::profile`")]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Chief,
    Master,
    PS,
    Worker,
    Evaluator,
    /// Any other key.
    Helper(String),
}

// The types of the fields that still hold roles, and their values.
pub(crate) type SetRole = Role;
pub(crate) type Roles = &'static [Role];
pub(crate) const TFJOB_ROLES: Roles = &Role::KNOWN;
pub(crate) const PYTORCHJOB_ROLES: Roles = &[Role::Master, Role::Worker];

pub(crate) fn set_role(key: &str) -> SetRole {
    Role::from_key(key)
}

impl Role {
    pub const KNOWN: [Role; 5] = [Role::Chief, Role::Master, Role::PS, Role::Worker, Role::Evaluator];

    /// Reads a key in any letter case.
    pub fn from_key(key: &str) -> Self {
        let known = Self::KNOWN
            .into_iter()
            .find(|role| role.as_str().eq_ignore_ascii_case(key));
        known.unwrap_or_else(|| Self::Helper(key.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Chief => "Chief",
            Self::Master => "Master",
            Self::PS => "PS",
            Self::Worker => "Worker",
            Self::Evaluator => "Evaluator",
            Self::Helper(key) => key,
        }
    }

    pub fn is_chief(&self) -> bool {
        matches!(self, Self::Chief | Self::Master)
    }

    pub fn is_helper(&self) -> bool {
        matches!(self, Self::Helper(_))
    }

    pub fn is_trainer(&self) -> bool {
        !matches!(self, Self::Evaluator | Self::Helper(_))
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Kind {
    #[deprecated(note = "these are only the first two kinds: use `Kind::EVERY` or `Kind::defaults`")]
    pub const ALL: [Kind; 2] = [Kind::TFJob, Kind::PyTorchJob];
}

impl Job {
    #[deprecated(note = "use `Job::set_named`")]
    pub fn set(&self, role: &Role) -> Option<&ReplicaSet> {
        self.sets.iter().find(|set| set.role == *role)
    }
}
