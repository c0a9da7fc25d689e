//! Any Kubernetes object, decoded only as far as its metadata.

use crate::time::{Moment, moment};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use tfjob_api::{Kind, labels};

/// The spec and status stay raw, so that one object that cannot be decoded does not fail a whole list.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Object {
    pub metadata: Metadata,
    pub spec: Option<Box<RawValue>>,
    pub status: Option<Box<RawValue>>,
    /// The deleted objects, if this is the response to a collection delete.
    pub items: Option<Vec<Object>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub creation_timestamp: Option<Time>,
    pub deletion_timestamp: Option<Time>,
    pub deletion_grace_period_seconds: Option<i64>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub owner_references: Vec<OwnerReference>,
    pub managed_fields: Vec<LastWrite>,
}

/// The API server's record of one client's last write.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct LastWrite {
    subresource: String,
    time: Option<Time>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct OwnerReference {
    pub kind: String,
    pub uid: String,
    pub controller: bool,
}

impl Metadata {
    /// The resource version as a number. Within one resource, versions are integers that rise with every write.
    pub fn version(&self) -> u64 {
        self.resource_version.parse().unwrap_or(0)
    }

    /// When the status last changed, by the API server's clock.
    pub fn status_written(&self) -> Option<Moment> {
        let writes = self.managed_fields.iter().filter(|write| write.subresource == "status");
        writes.filter_map(|write| write.time.as_ref().map(moment)).max()
    }

    /// Whether the watch on this kind's children selects this object.
    pub fn is_labelled_for(&self, kind: Kind) -> bool {
        self.labels
            .get(labels::OPERATOR_NAME)
            .is_some_and(|name| name == kind.profile().controller)
    }

    /// The kind and UID of the job that controls this object.
    pub fn job(&self) -> Option<(Kind, &str)> {
        let owner = self.owner_references.iter().find(|owner| owner.controller)?;
        Some((Kind::named(&owner.kind)?, &owner.uid))
    }
}

/// Decodes a spec or a status, or returns the default if it is missing.
pub fn decode<T: DeserializeOwned + Default>(raw: &Option<Box<RawValue>>) -> serde_json::Result<T> {
    raw.as_ref()
        .map_or_else(|| Ok(T::default()), |raw| serde_json::from_str(raw.get()))
}
