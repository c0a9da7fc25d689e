//! Takes progress reports from jobs' pods, by Kubeflow Trainer's protocol, and writes them to the jobs' status.
//!
//! Every replica of the controller serves, whether it leads or not. `tokens` finds the job that a token belongs to,
//! `server` answers at once, and `writer` writes the status later.

mod pace;
mod report;
mod server;
mod tokens;
mod writer;

use kube::Api;
use std::net::TcpListener;
use tfjob_api::{Kind, progress};
use tfjob_trust::Authority;

/// The port of the Service, as in Kubeflow Trainer.
const PORT: u16 = 10443;

pub struct Receiver {
    client: kube::Client,
    host: String,
    authority: Authority,
}

impl Receiver {
    /// Loads the CA. `name` names both the Service that pods call and the CA's Secret. An empty Secret gets a new CA.
    pub async fn connect(config: kube::Config, namespace: &str, name: &str) -> anyhow::Result<Self> {
        let client = kube::Client::try_from(config)?;
        let authority = Authority::load(Api::namespaced(client.clone(), namespace), name).await?;
        Ok(Self {
            client,
            host: format!("{name}.{namespace}.svc"),
            authority,
        })
    }

    /// The URL and the CA certificate that pods are given.
    pub fn address(&self) -> progress::Server {
        progress::Server {
            origin: format!("https://{}:{PORT}", self.host),
            authority: self.authority.certificate.clone(),
        }
    }

    /// Serves for ever.
    pub async fn serve(self, listener: TcpListener) -> anyhow::Result<()> {
        server::serve(listener, self.authority.certify(self.host)?, self.client).await
    }
}

/// The job that a report is addressed to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct JobRef {
    kind: Kind,
    namespace: String,
    name: String,
}
