//! Admission for tfjob-operator: it stores defaults, refuses bad specs, and keeps its own certificate.
//!
//! The rules are in `tfjob-api`. `review` puts them in the API server's terms, `server` serves them over TLS, and
//! `certificates` keeps the key that all replicas share and makes the API server trust it.

mod certificates;
mod default_queue;
mod metrics;
mod review;
mod scale;
mod server;

use certificates::Keeper;
use metrics::Metrics;
use std::{net::TcpListener, time::Duration};
use tfjob_api::Settings;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Debug)]
pub struct Options {
    pub settings: Settings,
    /// Where the Service and the Secret are.
    pub namespace: String,
    pub service_name: String,
    pub secret_name: String,
    /// The name of both the mutating and the validating webhook configuration.
    pub configuration_name: String,
    /// The lifetime of the certificates that the webhook makes. None means that something else fills the Secret and
    /// the configurations' `caBundle`.
    pub certificate_lifetime: Option<Duration>,
}

/// Serves until a little after `shutdown`. Calls `on_ready` once the API server can reach and trust this replica.
pub async fn run(
    config: kube::Config,
    options: Options,
    listener: TcpListener,
    registry: &prometheus::Registry,
    on_ready: impl FnOnce(),
    shutdown: CancellationToken,
) -> anyhow::Result<()> {
    let metrics = Metrics::new(registry)?;
    let client = kube::Client::try_from(config)?;
    let keeper = Keeper::new(client.clone(), &options, metrics.certificate_expiry.clone());
    let serving = server::serve(listener, keeper.resolver(), client, options.settings, metrics, shutdown);
    tokio::select! {
        result = serving => result,
        never = keeper.run(on_ready) => match never {},
    }
}
