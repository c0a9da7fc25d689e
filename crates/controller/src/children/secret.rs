//! The Secret that lets a chief into its workers: the job's ssh key, or the token of its exec account.

use crate::child_type::{Blueprint, Build, ChildType, Lifetime, Scope};
use crate::observe::JobMeta;
use crate::replica::selector;
use crate::resource::Resource;
use serde_json::{Value, json};
use ssh_key::{Algorithm, EcdsaCurve, LineEnding, PrivateKey, rand_core::OsRng};
use tfjob_api::Outline;

const SSH_KEY: &str = "kubernetes.io/ssh-auth";

/// RBAC cannot limit a watch to some Secrets, so the controller never reads these Secrets.
pub static TYPE: ChildType = ChildType {
    is_used_by: |kind| kind.profile().pods.uses_ssh || kind.profile().pods.uses_exec,
    lifetime: Lifetime::Unwatched,
    name,
    scope,
    build: Build::FromOutline(build),
    complete: add_key,
    ..ChildType::of(Resource::new("v1", "Secret", "secrets"))
};

fn uses_ssh(job: &Outline) -> bool {
    job.kind.profile().pods.uses_ssh
}

fn scope(job: &Outline) -> Option<Scope> {
    let needs_token = job
        .framework
        .exec_account(job)
        .is_some_and(|account| account.needs_token);
    (uses_ssh(job) || needs_token).then_some(Scope::Job)
}

/// The Secret's name. It includes part of the job's UID, so it cannot clash with a user's Secret, or with that of an
/// earlier job of the same name.
pub fn name(job: &Outline, owner: &JobMeta) -> String {
    let purpose = if uses_ssh(job) { "ssh" } else { "exec" };
    format!("{}-{purpose}-{:.8}", job.name, owner.uid)
}

fn build(Blueprint { job, .. }: &Blueprint) -> Value {
    let labels = selector(job, None);
    match job.framework.exec_account(job) {
        // Kubernetes fills in the token.
        Some(account) => json!({
            "metadata": {"labels": labels, "annotations": {"kubernetes.io/service-account.name": account.name}},
            "type": "kubernetes.io/service-account-token",
        }),
        None => json!({"metadata": {"labels": labels}, "type": SSH_KEY, "immutable": true}),
    }
}

/// Adds a new key pair to an ssh Secret. The key is ECDSA, since OpenSSH in FIPS mode rejects Ed25519.
fn add_key(secret: &mut Value) -> anyhow::Result<()> {
    if secret["type"] == SSH_KEY {
        let key = PrivateKey::random(
            &mut OsRng,
            Algorithm::Ecdsa {
                curve: EcdsaCurve::NistP256,
            },
        )?;
        let public = key.public_key().to_openssh()? + "\n";
        secret["stringData"] = json!({"ssh-privatekey": *key.to_openssh(LineEnding::LF)?, "ssh-publickey": public});
    }
    Ok(())
}
