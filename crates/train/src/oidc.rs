//! Keeps the token of a kubeconfig's `auth-provider: oidc` fresh.
//!
//! kubectl does the refreshing. Many providers replace the refresh token each time that it is used, and the new one
//! must be saved in the kubeconfig, or the user is logged out of kubectl too.

use crate::cli::Connection;
use crate::{cluster, screen};
use anyhow::{Context, ensure};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use std::process::Command;

const CREDENTIAL_VERSION: &str = "client.authentication.k8s.io/v1";
/// kubectl refreshes a token once it has less than this long left.
const MARGIN: SignedDuration = SignedDuration::from_secs(10);

/// Has the client ask this program's `oidc-token` command for a token, at first and whenever the token expires.
pub fn delegate(config: &mut kube::Config, connection: &Connection) -> anyhow::Result<()> {
    if config
        .auth_info
        .auth_provider
        .take_if(|provider| provider.name == "oidc")
        .is_some()
    {
        let arguments = [vec!["oidc-token".to_owned()], connection.arguments()].concat();
        let exec = json!({"apiVersion": CREDENTIAL_VERSION, "command": std::env::current_exe()?, "args": arguments, "interactiveMode": "Never"});
        config.auth_info.exec = Some(serde_json::from_value(exec)?);
    }
    Ok(())
}

pub async fn print_credential(connection: &Connection) -> anyhow::Result<()> {
    let mut token = stored_token(connection).await?;
    if expiry(&token).is_none_or(|expiry| expiry <= Timestamp::now() + MARGIN) {
        let mut kubectl = Command::new("kubectl");
        let output = kubectl
            .args(connection.arguments())
            .args(["get", "--raw", "/version"])
            .output();
        let output = output.context("cannot run kubectl to refresh your login")?;
        ensure!(
            output.status.success(),
            "cannot refresh your login: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        token = stored_token(connection).await?;
    }
    let status = json!({"token": token, "expirationTimestamp": expiry(&token)});
    Ok(screen::print(
        &json!({"apiVersion": CREDENTIAL_VERSION, "kind": "ExecCredential", "status": status}).to_string(),
    )?)
}

async fn stored_token(connection: &Connection) -> anyhow::Result<String> {
    let provider = cluster::configure(connection).await?.auth_info.auth_provider;
    Ok(provider
        .and_then(|mut provider| provider.config.remove("id-token"))
        .unwrap_or_default())
}

fn expiry(token: &str) -> Option<Timestamp> {
    let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()?;
    Timestamp::from_second(claims["exp"].as_i64()?).ok()
}
