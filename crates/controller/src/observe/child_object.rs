//! What planning reads of children other than pods.

use crate::object::Object;
use crate::resource::Resource;
use serde_json::value::RawValue;
use tfjob_api::labels;

#[derive(Clone, Debug)]
pub struct ChildObject {
    pub resource: Resource,
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub deleting: bool,
    /// Whether a collection delete should find this child. Kubeflow's Services lack the job UID label that it uses.
    pub is_selectable: bool,
    pub spec_hash: Option<String>,
    /// The spec is kept only for types that the controller updates. The status is also kept for third-party types.
    pub spec: Option<Box<RawValue>>,
    pub status: Option<Box<RawValue>>,
}

impl ChildObject {
    pub fn read(resource: Resource, object: Object) -> Self {
        let metadata = &object.metadata;
        let job_uid = metadata.job().map(|(_, uid)| uid);
        Self {
            resource,
            name: metadata.name.clone(),
            uid: metadata.uid.clone(),
            version: metadata.version(),
            deleting: metadata.deletion_timestamp.is_some(),
            is_selectable: metadata.labels.get(labels::JOB_UID).map(String::as_str) == job_uid,
            spec_hash: metadata.labels.get(labels::SPEC_HASH).cloned(),
            spec: object.spec,
            status: object.status,
        }
    }
}

/// A child that the watches miss, because it lacks the label that they select by. Either an old Kubeflow operator
/// created it, or someone has removed the label.
#[derive(Clone, Debug)]
pub struct UnlabelledChild {
    pub resource: Resource,
    pub name: String,
    pub uid: String,
}
