//! The exec agent. Launchers get a copy of this binary under the name `kubectl`, which supports only `kubectl exec`.

use anyhow::Context;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kube::api::{Api, AttachParams};
use std::net::SocketAddr;
use std::{env, path::PathBuf, process::ExitCode};
use tokio::io::{self, AsyncRead, AsyncWrite};

const FORBIDDEN: u16 = 403;

#[derive(clap::Args)]
pub struct CopyFlags {
    target: PathBuf,
}

#[derive(clap::Args)]
pub struct ExecFlags {
    pod: String,
    #[arg(long, short, value_name = "NAME")]
    container: Option<String>,
    #[arg(long, short, value_name = "NAME")]
    namespace: Option<String>,
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

pub fn copy_self(CopyFlags { target }: CopyFlags) -> anyhow::Result<ExitCode> {
    // An earlier copy is read-only, and so cannot be overwritten.
    let _ = std::fs::remove_file(&target);
    std::fs::copy(env::current_exe()?, &target).with_context(|| format!("cannot write {}", target.display()))?;
    Ok(ExitCode::SUCCESS)
}

pub async fn exec(flags: ExecFlags) -> anyhow::Result<ExitCode> {
    let client = kube::Client::try_from(config().await?)?;
    let namespace = flags.namespace.unwrap_or_else(|| client.default_namespace().into());
    let params = AttachParams {
        container: flags.container,
        ..AttachParams::default()
    };
    let pods = Api::<Pod>::namespaced(client, &namespace);
    let failure = || format!("cannot exec into pod {}", flags.pod);
    let mut process = pods
        .exec(&flags.pod, flags.command, &params)
        .await
        .map_err(explain)
        .with_context(failure)?;
    let status = process.take_status().with_context(failure)?;
    tokio::try_join!(
        relay(process.stdout(), io::stdout()),
        relay(process.stderr(), io::stderr())
    )?;
    let status = status
        .await
        .with_context(|| format!("lost the connection to pod {}", flags.pod))?;
    exit_code(status).with_context(failure)
}

/// Rewords an API error, because kube's own text for one is a dump of its structures.
fn explain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) if status.code == FORBIDDEN => {
            anyhow::anyhow!(
                "it is forbidden, since a launcher may exec only into its own workers, and only while they run"
            )
        }
        kube::Error::Api(status) => anyhow::anyhow!(status.message),
        other => other.into(),
    }
}

async fn config() -> anyhow::Result<kube::Config> {
    let mut config = match env::var_os("KUBECONFIG") {
        Some(_) => kube::Config::from_kubeconfig(&Default::default()).await?,
        None => kube::Config::incluster()?,
    };
    // This avoids a DNS look-up, for which a static binary might load incompatible libraries from the image.
    if config.cluster_url.host() == Some("kubernetes.default.svc") {
        let server = server_url(
            &env::var("KUBERNETES_SERVICE_HOST")?,
            env::var("KUBERNETES_SERVICE_PORT")?.parse()?,
        );
        config.cluster_url = server.parse()?;
    }
    // A rank may be silent for days, and any proxy that the image sets is meant for traffic that leaves the cluster.
    config.read_timeout = None;
    config.proxy_url = None;
    Ok(config)
}

/// Some platforms give pods a name for the API server, and not an address.
fn server_url(host: &str, port: u16) -> String {
    match host.parse() {
        Ok(address) => format!("https://{}", SocketAddr::new(address, port)),
        Err(_) => format!("https://{host}:{port}"),
    }
}

async fn relay(from: Option<impl AsyncRead + Unpin>, mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    match from {
        Some(mut from) => io::copy(&mut from, &mut to).await.map(drop),
        None => Ok(()),
    }
}

fn exit_code(status: Status) -> anyhow::Result<ExitCode> {
    if status.status.as_deref() == Some("Success") {
        return Ok(ExitCode::SUCCESS);
    }
    let mut causes = status
        .details
        .into_iter()
        .filter_map(|details| details.causes)
        .flatten();
    let exit = causes.find(|cause| cause.reason.as_deref() == Some("ExitCode"));
    let code = exit.and_then(|cause| cause.message?.parse::<u8>().ok());
    Ok(code.context(status.message.unwrap_or_default())?.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_api_server_may_be_given_by_address_or_by_name() {
        assert_eq!(
            ["10.0.0.1", "fd00::1", "api.example.com"].map(|host| super::server_url(host, 443)),
            [
                "https://10.0.0.1:443",
                "https://[fd00::1]:443",
                "https://api.example.com:443"
            ]
        );
    }
}
