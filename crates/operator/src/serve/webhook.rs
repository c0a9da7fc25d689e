//! The `tfjob-operator webhook` command.

use crate::flags::JobSettings;
use std::{process::ExitCode, time::Duration};
use tfjob_webhook::Options;

#[derive(clap::Args)]
#[group(id = "webhook")]
pub struct Flags {
    /// The port on which the API server calls
    #[arg(long, value_name = "PORT", default_value_t = 9443)]
    webhook_server_port: u16,
    /// The address to listen on [default: all]
    #[arg(long, value_name = "HOST")]
    webhook_server_host: Option<String>,
    /// The Service whose name the certificate carries
    #[arg(long, value_name = "NAME", default_value = "tfjob-operator-webhook")]
    webhook_service_name: String,
    /// The Secret in which the replicas share their certificate
    #[arg(long, value_name = "NAME", default_value = "tfjob-operator-webhook")]
    webhook_secret_name: String,
    /// The mutating and validating webhook configurations whose caBundle to keep
    #[arg(long, value_name = "NAME", default_value = "tfjob-operator")]
    webhook_configuration_name: String,
    /// How long each certificate lasts; it is replaced after two thirds of that
    #[arg(long, value_name = "SECONDS", default_value_t = 365 * 24 * 3600)]
    #[arg(value_parser = clap::value_parser!(u32).range(20..))]
    certificate_lifetime: u32,
    /// Only read the Secret: cert-manager, say, fills it and the caBundle
    #[arg(long)]
    external_certificate: bool,
    #[command(flatten)]
    settings: JobSettings,
    #[command(flatten)]
    process: super::Flags,
}

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    let address = format!(
        "{}:{}",
        flags.webhook_server_host.unwrap_or_default(),
        flags.webhook_server_port
    );
    let command = async |process: super::Process| {
        let options = Options {
            settings: flags.settings.into(),
            namespace: process.namespace,
            service_name: flags.webhook_service_name,
            secret_name: flags.webhook_secret_name,
            configuration_name: flags.webhook_configuration_name,
            certificate_lifetime: (!flags.external_certificate)
                .then(|| Duration::from_secs(flags.certificate_lifetime.into())),
        };
        let listener = super::listen(&address)?;
        let on_ready = || process.ready.cancel();
        tfjob_webhook::run(
            process.config,
            options,
            listener,
            &process.registry,
            on_ready,
            process.shutdown,
        )
        .await
    };
    flags.process.run(command).await
}
