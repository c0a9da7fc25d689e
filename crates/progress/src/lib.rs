//! Takes progress reports from jobs' pods, by Kubeflow Trainer's protocol, and writes them to the jobs' status.
//!
//! Every replica of the controller serves, whether it leads or not. `tokens` finds the job that a token belongs to,
//! `server` answers at once, `writer` writes the status later, and `recorder` keeps the history of the metrics.

mod pace;
mod recorder;
mod report;
mod server;
mod tokens;
mod writer;

use kube::Api;
use recorder::Recorder;
use std::{net::TcpListener, sync::Arc, time::Duration};
use tfjob_api::{Kind, progress};
use tfjob_trust::Authority;

/// The port of the Service, as in Kubeflow Trainer.
const PORT: u16 = 10443;
/// How long a process that is stopping may take to store the metrics that it holds.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Receiver {
    recorder: Arc<Recorder>,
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
            recorder: Recorder::new(client.clone()),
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

    /// Returns a future that stores the metrics which have yet to be stored.
    pub fn flush(&self) -> impl Future<Output = ()> + use<> {
        let recorder = self.recorder.clone();
        async move { _ = tokio::time::timeout(FLUSH_TIMEOUT, recorder.flush()).await }
    }

    /// Serves for ever.
    pub async fn serve(self, listener: TcpListener) -> anyhow::Result<()> {
        server::serve(listener, self.authority.certify(self.host)?, self.client, self.recorder).await
    }
}

/// The job that a report is addressed to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct JobRef {
    kind: Kind,
    namespace: String,
    name: String,
}
