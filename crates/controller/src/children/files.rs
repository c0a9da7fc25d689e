//! The ConfigMap of files that tell a chief where its hosts are.

use crate::child_type::{Blueprint, Build, ChildType, Lifetime, Scope};
use crate::replica::selector;
use crate::resource::Resource;
use serde_json::{Value, json};

pub static TYPE: ChildType = ChildType {
    is_used_by: |kind| kind.profile().pods.has_files,
    lifetime: Lifetime::Job,
    name: |job, _| job.files_name(),
    scope: |job| job.kind.profile().pods.has_files.then_some(Scope::Job),
    build: Build::FromOutline(build),
    patch: Some(|data, _| Ok(data)),
    contents: "data",
    ..ChildType::of(Resource::CONFIG_MAP)
};

fn build(Blueprint { job, additions, .. }: &Blueprint) -> Value {
    json!({"metadata": {"labels": selector(job, None)}, "data": job.framework.files(job, &additions.hosts)})
}
