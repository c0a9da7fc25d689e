//! The table of kinds. Each kind has a folder for its own code, and everything else is derived from this table:
//! the engine, the CRDs, the flags, `check`, and the chart's roles and webhook rules.
//!
//! Two entries may be versions of one kind, which share a CRD name but behave differently. A cluster has only one.

pub mod jaxjob;
pub mod mpijob;
pub mod paddlejob;
pub mod pytorchjob;
pub mod tfjob;
pub mod xgboostjob;

use crate::Profile;
use kube::core::{ApiResource, GroupVersionKind};
use std::{fmt, str::FromStr};

macro_rules! kinds {
    ($($kind:ident => $profile:path,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $($kind,)+
        }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Self::$kind,)+];

            pub fn profile(self) -> &'static Profile {
                match self {
                    $(Self::$kind => &$profile,)+
                }
            }
        }
    };
}

kinds! {
    TFJob => tfjob::PROFILE,
    PyTorchJob => pytorchjob::PROFILE,
    JAXJob => jaxjob::PROFILE,
    XGBoostJob => xgboostjob::PROFILE,
    PaddleJob => paddlejob::PROFILE,
    MPIJob => mpijob::V1,
    MPIJobV2beta1 => mpijob::V2BETA1,
}

impl Kind {
    pub const GROUP: &str = "kubeflow.org";
    /// The `apiVersion` of most kinds. [`Kind::api_version`] is right for every kind.
    pub const API_VERSION: &str = "kubeflow.org/v1";

    /// The kind of job that is made from a script, unless the user chooses another.
    pub const FOR_SCRIPTS: Kind = Kind::PyTorchJob;

    pub fn all() -> impl Iterator<Item = Kind> {
        Self::ALL.iter().copied()
    }

    /// One kind of each name. If several versions share a name, only the first is included.
    pub fn distinct() -> impl Iterator<Item = Kind> {
        Self::all().filter(|kind| kind.same_named().next() == Some(*kind))
    }

    /// Every kind of this name, this one included.
    pub fn same_named(self) -> impl Iterator<Item = Kind> {
        Self::all().filter(move |other| other.profile().kind == self.profile().kind)
    }

    /// The kind of the same name that serves `version`, such as `v1`. If there is none, returns this kind.
    pub fn in_version(self, version: &str) -> Self {
        let mut same_named = self.same_named();
        same_named
            .find(|other| other.profile().versions.contains(&version))
            .unwrap_or(self)
    }

    /// The version that is stored, such as `v1`.
    pub fn version(self) -> &'static str {
        self.profile().versions[0]
    }

    /// The group and the stored version, such as `kubeflow.org/v1`.
    pub fn api_version(self) -> &'static str {
        self.profile().api_version
    }

    pub fn resource(self) -> ApiResource {
        let profile = self.profile();
        ApiResource::from_gvk_with_plural(
            &GroupVersionKind::gvk(Self::GROUP, self.version(), profile.kind),
            profile.plural,
        )
    }

    /// A name that distinguishes this kind from another version of it, such as `MPIJob.v2beta1`.
    pub fn full_name(self) -> String {
        if self.same_named().next() == Some(self) {
            self.to_string()
        } else {
            format!("{self}.{}", self.version())
        }
    }

    /// The kind with exactly this name, in the version that an `apiVersion` names.
    pub fn of(api_version: &str, name: &str) -> Option<Self> {
        let (_, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
        Some(Self::named(name)?.in_version(version))
    }

    /// The kinds that are enabled unless an admin chooses others.
    pub fn defaults() -> Vec<Kind> {
        Self::all().filter(|kind| !kind.profile().is_opt_in).collect()
    }

    /// The kind with exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|kind| kind.profile().kind == name)
    }

    /// Every kind's name, as in "A, B or C".
    pub fn alternatives() -> String {
        crate::text::alternatives(&Vec::from_iter(Self::distinct().map(|kind| kind.profile().kind)))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.profile().kind)
    }
}

impl FromStr for Kind {
    type Err = String;

    /// Reads a kind in any letter case, with or without a version after a dot.
    fn from_str(name: &str) -> Result<Self, String> {
        let is_meant = |kind: &Kind| {
            let versioned = format!("{kind}.{}", kind.version());
            kind.profile().kind.eq_ignore_ascii_case(name) || versioned.eq_ignore_ascii_case(name)
        };
        let kind = Self::all().find(is_meant);
        kind.ok_or_else(|| format!("this operator runs {}, not {name:?}", Self::alternatives()))
    }
}
