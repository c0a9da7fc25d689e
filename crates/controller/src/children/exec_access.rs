//! The ServiceAccount, Role and RoleBinding with which a chief execs into its workers.

use crate::child_type::{Blueprint, Build, ChildType, Lifetime, Scope};
use crate::observe::JobMeta;
use crate::replica::selector;
use crate::resource::Resource;
use serde_json::{Value, json};
use tfjob_api::Outline;

const RBAC: &str = "rbac.authorization.k8s.io/v1";

const fn of(api_version: &'static str, kind: &'static str, plural: &'static str) -> ChildType {
    ChildType {
        is_used_by: |kind| kind.profile().pods.uses_exec,
        lifetime: Lifetime::Job,
        name: account_name,
        scope: |job| job.framework.exec_account(job).map(|_| Scope::Job),
        ..ChildType::of(Resource::new(api_version, kind, plural))
    }
}

pub static ACCOUNT: ChildType = ChildType {
    build: Build::FromOutline(|blueprint| json!({"metadata": {"labels": selector(blueprint.job, None)}})),
    ..of("v1", "ServiceAccount", "serviceaccounts")
};

/// The Role is deleted when the job ends, since other pods may then take the workers' names.
pub static ROLE: ChildType = ChildType {
    lifetime: Lifetime::Run,
    name: |job, _| role_name(job),
    build: Build::FromOutline(role),
    patch: Some(|rules, _| Ok(rules)),
    contents: "rules",
    ..of(RBAC, "Role", "roles")
};

pub static BINDING: ChildType = ChildType {
    build: Build::FromOutline(binding),
    ..of(RBAC, "RoleBinding", "rolebindings")
};

fn account_name(job: &Outline, _: &JobMeta) -> String {
    job.framework
        .exec_account(job)
        .map(|account| account.name)
        .unwrap_or_default()
}

fn role_name(job: &Outline) -> String {
    job.chief().map(|chief| job.replica_name(chief, 0)).unwrap_or_default()
}

/// Builds the Role. It names only the job's pods that exist, and not every pod that the spec calls for.
fn role(Blueprint { job, additions, .. }: &Blueprint) -> Value {
    let mut rules = Vec::new();
    // A rule with no names would cover every pod.
    if let Some(workers) = job.workers()
        && !additions.hosts.is_empty()
    {
        let names = Vec::from_iter(additions.hosts.iter().map(|index| job.replica_name(workers, *index)));
        // An exec over a WebSocket is a `get`.
        rules.push(
            json!({"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create", "get"], "resourceNames": names}),
        );
        rules.push(json!({"apiGroups": [""], "resources": ["pods"], "verbs": ["get"], "resourceNames": names}));
    }
    if job
        .framework
        .exec_account(job)
        .is_some_and(|account| account.lists_pods)
    {
        rules.push(json!({"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list", "watch"]}));
    }
    json!({"metadata": {"labels": selector(job, None)}, "rules": rules})
}

fn binding(Blueprint { job, owner, .. }: &Blueprint) -> Value {
    json!({
        "metadata": {"labels": selector(job, None)},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": role_name(job)},
        "subjects": [{"kind": "ServiceAccount", "name": account_name(job, owner), "namespace": job.namespace}],
    })
}
