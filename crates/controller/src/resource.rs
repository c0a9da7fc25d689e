//! Where a type of object lives in the API.

use tfjob_api::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
}

impl Resource {
    pub const CLAIM: Self = Self::new("resource.k8s.io/v1", "ResourceClaim", "resourceclaims");
    pub const CONFIG_MAP: Self = Self::new("v1", "ConfigMap", "configmaps");
    pub const LOG: Self = Self::new("v1", "Pod", "pods/log");
    pub const EVENT: Self = Self::new("v1", "Event", "events");
    pub const NODE: Self = Self::new("v1", "Node", "nodes");
    pub const POD: Self = Self::new("v1", "Pod", "pods");
    pub const SERVICE: Self = Self::new("v1", "Service", "services");

    pub const fn new(api_version: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Self {
            api_version,
            kind,
            plural,
        }
    }

    pub fn job(kind: Kind) -> Self {
        Self::new(kind.api_version(), kind.profile().kind, kind.profile().plural)
    }

    pub fn job_kind(self) -> Option<Kind> {
        Kind::all().find(|kind| Self::job(*kind) == self)
    }
}
