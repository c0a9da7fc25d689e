//! Sets up the port that supervisors call, and finds out how they reach it.

use anyhow::Context;
use k8s_openapi::api::core::v1::Service;
use kube::Api;
use std::net::SocketAddr;
use tfjob_api::SupervisorServer;
use tfjob_controller::SupervisorPort;
use tfjob_trust::Authority;

#[derive(clap::Args)]
#[group(id = "supervisors")]
pub struct Flags {
    /// Supervise the jobs that ask for it, through the Service of this name, with the CA in the Secret of this name
    #[arg(long, value_name = "NAME")]
    supervisor_service: Option<String>,
    /// Where the leader takes supervisors' calls
    #[arg(long, value_name = "ADDRESS", default_value = ":10444")]
    supervisor_bind_address: String,
}

impl Flags {
    /// `image` is the operator's own.
    pub async fn set_up(
        self,
        process: &super::Process,
        image: &str,
    ) -> anyhow::Result<Option<(SupervisorServer, SupervisorPort)>> {
        let Some(name) = self.supervisor_service else {
            return Ok(None);
        };
        let (client, namespace) = (kube::Client::try_from(process.config.clone())?, &process.namespace);
        let authority = Authority::load(Api::namespaced(client.clone(), namespace), &name).await?;
        let service = Api::<Service>::namespaced(client, namespace).get(&name).await;
        let service = service.with_context(|| format!("cannot read Service {name} (`helm upgrade` restores it)"))?;
        let host = format!("{name}.{namespace}.svc");
        let port = SupervisorPort {
            listen: Box::new(move || super::listen(&self.supervisor_bind_address)),
            certificates: authority.certify(host.clone())?.into(),
        };
        let server = SupervisorServer {
            image: image.into(),
            address: address_of(service).with_context(|| format!("Service {name} needs a cluster IP and a port"))?,
            name: host,
            authority: authority.certificate,
        };
        Ok(Some((server, port)))
    }
}

fn address_of(service: Service) -> Option<SocketAddr> {
    let spec = service.spec?;
    let port = spec.ports?.first()?.port.try_into().ok()?;
    Some(SocketAddr::new(spec.cluster_ip?.parse().ok()?, port))
}
