//! Where a type of object lives in the API.

use tfjob_api::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
}

impl Resource {
    pub const CLAIM: Self = Self {
        api_version: "resource.k8s.io/v1",
        kind: "ResourceClaim",
        plural: "resourceclaims",
    };
    pub const CONFIG_MAP: Self = Self {
        api_version: "v1",
        kind: "ConfigMap",
        plural: "configmaps",
    };
    pub const LOG: Self = Self {
        api_version: "v1",
        kind: "Pod",
        plural: "pods/log",
    };
    pub const EVENT: Self = Self {
        api_version: "v1",
        kind: "Event",
        plural: "events",
    };
    pub const NODE: Self = Self {
        api_version: "v1",
        kind: "Node",
        plural: "nodes",
    };
    pub const POD: Self = Self {
        api_version: "v1",
        kind: "Pod",
        plural: "pods",
    };
    pub const SERVICE: Self = Self {
        api_version: "v1",
        kind: "Service",
        plural: "services",
    };

    pub fn job(kind: Kind) -> Self {
        Self {
            api_version: kind.api_version(),
            kind: kind.profile().kind,
            plural: kind.profile().plural,
        }
    }

    pub fn job_kind(self) -> Option<Kind> {
        Kind::all().find(|kind| Self::job(*kind) == self)
    }
}
