//! What the two long-running commands share: logs, probes, the metrics endpoint and signals.

pub mod controller;
mod supervisors;
pub mod webhook;

use crate::flags::Connection;
use anyhow::Context;
use axum::{Router, http::StatusCode, http::header::CONTENT_TYPE, routing::get};
use prometheus::{Registry, TextEncoder};
use std::sync::{Arc, OnceLock};
use std::{io::IsTerminal, net::TcpListener, process::ExitCode, time::Duration};
use tfjob_controller::Health;
use tfjob_serving::{Limits, Port};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

const PROBE_LIMITS: Limits = Limits {
    connections: 256,
    idle: Duration::from_secs(10),
    buffer_bytes: 8 << 10,
};
/// Each connection may hold a whole page of metrics.
const METRICS_LIMITS: Limits = Limits {
    connections: 64,
    idle: Duration::from_secs(90),
    buffer_bytes: 16 << 10,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Process")]
pub struct Flags {
    /// Where to serve /metrics; 0 turns it off
    #[arg(long, value_name = "ADDRESS", default_value = ":8080")]
    metrics_bind_address: String,
    /// Where to serve /healthz and /readyz; 0 turns them off
    #[arg(long, value_name = "ADDRESS", default_value = ":8081")]
    health_probe_bind_address: String,
    /// Where the Lease, or the webhook's Service and Secret, are [default: the current namespace]
    #[arg(long, value_name = "NAME", env = "MY_POD_NAMESPACE")]
    operator_namespace: Option<String>,
    /// The form of log lines
    #[arg(long, alias = "zap-encoder", value_name = "FORMAT", default_value = "plain")]
    log_format: LogFormat,
    /// The least severe lines to log
    #[arg(long, alias = "zap-log-level", value_name = "LEVEL", default_value = "info")]
    #[arg(value_parser = ["error", "warn", "info", "debug"])]
    log_level: String,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    #[value(alias = "console")]
    Plain,
    Json,
}

/// What a command is given to run with.
struct Process {
    config: kube::Config,
    namespace: String,
    registry: Registry,
    /// The command cancels this token to signal that it is ready.
    ready: CancellationToken,
    /// The controller sets this for the liveness probe.
    health: Arc<OnceLock<Health>>,
    shutdown: CancellationToken,
}

impl Flags {
    async fn run(self, command: impl AsyncFnOnce(Process) -> anyhow::Result<()>) -> anyhow::Result<ExitCode> {
        self.start_logging();
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "starting");
        if let Err(error) = async { command(self.start().await?).await }.await {
            tracing::error!("{error:#}");
            return Ok(ExitCode::FAILURE);
        }
        tracing::info!("stopped");
        Ok(ExitCode::SUCCESS)
    }

    fn start_logging(&self) {
        // Libraries' logs are off: they contain whole objects, and their errors are logged where they are handled.
        let filter = EnvFilter::new(format!("off,tfjob={}", self.log_level));
        let logs = tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_target(false)
            .with_writer(std::io::stderr);
        match self.log_format {
            LogFormat::Plain => logs.with_ansi(std::io::stderr().is_terminal()).init(),
            LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
        }
    }

    async fn start(&self) -> anyhow::Result<Process> {
        let config = self.connection.config().await?;
        let namespace = self
            .operator_namespace
            .clone()
            .unwrap_or_else(|| config.default_namespace.clone());
        let ready = CancellationToken::new();
        let shutdown = CancellationToken::new();
        let process = Process {
            config,
            namespace,
            registry: Registry::new(),
            health: Arc::default(),
            ready,
            shutdown,
        };
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let mut signals = signal(kind)?;
            let shutdown = process.shutdown.clone();
            tokio::spawn(async move { signals.recv().await.map(|()| shutdown.cancel()) });
        }

        let ready = process.ready.clone();
        let shutdown = process.shutdown.clone();
        let readiness = async move || match (ready.is_cancelled(), shutdown.is_cancelled()) {
            (_, true) => (StatusCode::SERVICE_UNAVAILABLE, "stopping"),
            (false, _) => (StatusCode::SERVICE_UNAVAILABLE, "starting"),
            _ => (StatusCode::OK, "ok"),
        };
        let health = process.health.clone();
        let work = tokio::runtime::Handle::current();
        let liveness = async move || {
            // The thread that does the work must answer, which shows that it is not stuck.
            match work.spawn(async move { health.get().map(Health::check) }).await {
                Ok(Some(Err(problem))) => (StatusCode::SERVICE_UNAVAILABLE, problem),
                _ => (StatusCode::OK, "ok".into()),
            }
        };
        let probes = Router::new()
            .route("/healthz", get(liveness))
            .route("/readyz", get(readiness));
        serve("probes", &self.health_probe_bind_address, PROBE_LIMITS, probes)?;
        let registry = process.registry.clone();
        let metrics = async move || {
            let text = TextEncoder::new().encode_to_string(&registry.gather());
            text.map(|text| ([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text))
                .or(Err(StatusCode::INTERNAL_SERVER_ERROR))
        };
        serve(
            "metrics",
            &self.metrics_bind_address,
            METRICS_LIMITS,
            Router::new().route("/metrics", get(metrics)),
        )?;
        Ok(process)
    }
}

fn serve(name: &'static str, address: &str, limits: Limits, routes: Router) -> anyhow::Result<()> {
    if address != "0" {
        let port = Port {
            name,
            listener: listen(address)?,
            certificate: None,
            limits,
            routes,
        };
        let serving = port.serve(std::future::pending())?;
        tokio::spawn(async { serving.await.inspect_err(|error| tracing::error!("{error:#}")) });
    }
    Ok(())
}

/// As in Go, `:PORT` means every address, of whichever IP families the machine has.
pub fn listen(address: &str) -> anyhow::Result<TcpListener> {
    let listener = match address.strip_prefix(':') {
        Some(port) => {
            TcpListener::bind(format!("[::]:{port}")).or_else(|_| TcpListener::bind(format!("0.0.0.0:{port}")))
        }
        None => TcpListener::bind(address),
    };
    listener.with_context(|| format!("cannot listen on {address}"))
}
