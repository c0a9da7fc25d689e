//! The `tfjob-operator controller` command.

use crate::flags::{JobSettings, Kinds};
use clap::ArgAction;
use std::{num::NonZeroUsize, process::ExitCode};
use tfjob_api::Settings;
use tfjob_controller::{Controller, Election, Options};
use tfjob_progress::Receiver;

#[derive(clap::Args)]
#[group(id = "controller")]
pub struct Flags {
    /// A namespace whose jobs to run; may be repeated [default: all]
    #[arg(
        long = "namespace",
        value_name = "NAME",
        env = "KUBEFLOW_NAMESPACE",
        value_delimiter = ','
    )]
    namespaces: Vec<String>,
    #[command(flatten)]
    kinds: Kinds,
    /// Act only while holding a Lease, so that replicas can stand by
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, default_value_t = true)]
    #[arg(num_args = 0..=1, default_missing_value = "true")]
    leader_elect: bool,
    /// The name of the Lease
    #[arg(long, value_name = "NAME", default_value = "tfjob-operator")]
    leader_election_id: String,
    /// How many jobs are reconciled at once
    #[arg(long, value_name = "COUNT", default_value = "64")]
    controller_threads: NonZeroUsize,
    /// The most requests a second; 0 leaves the pace to the API server
    #[arg(long, value_name = "RATE", default_value_t = 0.)]
    kube_api_qps: f64,
    /// How many requests may run ahead of --kube-api-qps
    #[arg(long, value_name = "COUNT", default_value_t = 30)]
    kube_api_burst: u32,
    /// Watch nodes, to tell when one is lost; without this, only the loss of a ready pod's node is noticed
    #[arg(long)]
    watch_nodes: bool,
    /// Read pods' logs to find causes and hangs, and keep the ends of failed ones in ConfigMaps
    #[arg(long)]
    read_logs: bool,
    /// Report a supervised job as Silent, with its stacks, after this many seconds with no output
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::SILENCE_SECONDS)]
    #[arg(value_parser = clap::value_parser!(i64).range(5..=1_000_000))]
    silence_seconds: i64,
    /// Delete the volume claims of `kubectl train run` that hold nothing new, along with their jobs
    #[arg(long)]
    free_empty_outputs: bool,
    /// Take progress reports through the Service of this name, with the CA in the Secret of this name
    #[arg(long, value_name = "NAME")]
    progress_service: Option<String>,
    /// Where to take them
    #[arg(long, value_name = "ADDRESS", default_value = ":10443")]
    progress_bind_address: String,
    #[command(flatten)]
    supervisors: super::supervisors::Flags,
    #[command(flatten)]
    settings: JobSettings,
    #[command(flatten)]
    name_wait: crate::name_wait::Flags,
    #[command(flatten)]
    process: super::Flags,
}

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    let mut options = Options {
        kinds: flags.kinds.chosen()?,
        namespaces: flags
            .namespaces
            .into_iter()
            .filter(|namespace| !namespace.is_empty())
            .collect(),
        settings: Settings {
            name_wait: flags.name_wait.read()?,
            reads_logs: flags.read_logs,
            silence_seconds: flags.silence_seconds,
            ..flags.settings.into()
        },
        election: None,
        concurrency: flags.controller_threads.get(),
        rate_limit: (flags.kube_api_qps > 0.).then_some((flags.kube_api_qps, flags.kube_api_burst)),
        watch_nodes: flags.watch_nodes,
        frees_empty_outputs: flags.free_empty_outputs,
    };
    let command = async |process: super::Process| {
        // A restarted container keeps its host name, and must not take its predecessor's Lease for its own.
        let identity = format!(
            "{}_{:08x}",
            std::env::var("HOSTNAME").unwrap_or_default(),
            fastrand::u32(..)
        );
        let election = Election {
            namespace: process.namespace.clone(),
            lease_name: flags.leader_election_id,
            identity,
        };
        options.election = flags.leader_elect.then_some(election);
        let connecting = async {
            let mut reports = None;
            if let Some(name) = &flags.progress_service {
                let receiver = Receiver::connect(process.config.clone(), &process.namespace, name).await?;
                options.settings.progress_server = Some(receiver.address().into());
                reports = Some((
                    receiver.flush(),
                    receiver.serve(super::listen(&flags.progress_bind_address)?),
                ));
            }
            let (server, port) = flags
                .supervisors
                .set_up(&process, &options.settings.own_image)
                .await?
                .unzip();
            options.settings.supervisor_server = server.map(Into::into);
            let mut controller = Controller::connect(process.config.clone(), options, &process.registry).await?;
            port.into_iter().for_each(|port| controller.serve_supervisors(port));
            anyhow::Ok((controller, reports))
        };
        let Some((controller, reports)) = process.shutdown.run_until_cancelled(connecting).await.transpose()? else {
            return Ok(());
        };
        process.health.get_or_init(|| controller.health());
        process.ready.cancel();
        let running = controller.run(process.shutdown);
        match reports {
            None => running.await,
            Some((flush, reports)) => {
                let result = tokio::select! {
                    result = running => result,
                    result = reports => result,
                };
                flush.await;
                result
            }
        }
    };
    flags.process.run(command).await
}
