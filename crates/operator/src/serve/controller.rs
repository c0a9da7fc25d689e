//! `tfjob-operator controller`.

use crate::flags::{JobSettings, Kinds};
use clap::ArgAction;
use std::{num::NonZeroUsize, process::ExitCode};
use tfjob_controller::{Controller, Election, Options};

#[derive(clap::Args)]
#[group(id = "controller")]
pub struct Flags {
    /// The one namespace whose jobs to run [default: all]
    #[arg(long, value_name = "NAME", env = "KUBEFLOW_NAMESPACE")]
    namespace: Option<String>,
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
    #[command(flatten)]
    settings: JobSettings,
    #[command(flatten)]
    process: super::Flags,
}

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    let mut options = Options::default();
    options.kinds = flags.kinds.chosen();
    options.namespace = flags.namespace.filter(|namespace| !namespace.is_empty());
    options.settings = flags.settings.into();
    options.concurrency = flags.controller_threads.get();
    options.rate_limit = (flags.kube_api_qps > 0.).then_some((flags.kube_api_qps, flags.kube_api_burst));
    let command = async |process: super::Process| {
        // A restarted container keeps its host name, and must not take its predecessor's Lease for its own.
        let identity = format!("{}_{:08x}", std::env::var("HOSTNAME").unwrap_or_default(), fastrand::u32(..));
        let election = Election { namespace: process.namespace, lease_name: flags.leader_election_id, identity };
        options.election = flags.leader_elect.then_some(election);
        let connecting = Controller::connect(process.config, options, &process.registry);
        let Some(controller) = process.shutdown.run_until_cancelled(connecting).await.transpose()? else {
            return Ok(());
        };
        process.ready.cancel();
        controller.run(process.shutdown).await
    };
    flags.process.run(command).await
}
