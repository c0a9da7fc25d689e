//! The pods' side of Kubeflow Trainer's protocol for progress reports.

use crate::{Kind, Outline, labels};
use serde_json::{Value, json};

/// A job's reports are written to its status at most this often.
pub const WRITE_SECONDS: i64 = 15;
pub const URL_VARIABLE: &str = "KUBEFLOW_TRAINER_SERVER_URL";
/// The variable with the path of the token. A client that finds no file there sends no reports.
pub const TOKEN_VARIABLE: &str = "KUBEFLOW_TRAINER_SERVER_TOKEN";
pub const FOLDER: &str = "/var/run/secrets/kubeflow/trainer";
const VOLUME: &str = "kubeflow-trainer-token";

/// Where pods send their reports.
#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    /// The server's base URL, such as `https://progress.system.svc:10443`.
    pub origin: String,
    /// The CA certificate of the server, in PEM format.
    pub authority: String,
}

/// The audience of a job's tokens, which is also the path of its reports after `/apis/`.
pub fn audience(kind: Kind, namespace: &str, name: &str) -> String {
    format!(
        "{}/namespaces/{namespace}/{}/{name}/status",
        kind.api_version(),
        kind.profile().plural
    )
}

impl Outline {
    /// The server to which the job reports. None if the job does not ask to report progress, or if there is no server.
    pub fn progress_server(&self) -> Option<&Server> {
        if self.policy.report_progress == Some(true) {
            self.progress_server.as_deref()
        } else {
            None
        }
    }

    pub(crate) fn progress_variables(&self) -> Vec<(&'static str, String)> {
        let Some(server) = self.progress_server() else {
            return Vec::new();
        };
        let url = format!(
            "{}/apis/{}",
            server.origin,
            audience(self.kind, &self.namespace, &self.name)
        );
        vec![
            (URL_VARIABLE, url),
            (TOKEN_VARIABLE, format!("{FOLDER}/token")),
            ("KUBEFLOW_TRAINER_SERVER_CA_CERT", format!("{FOLDER}/ca.crt")),
        ]
    }
}

/// The volume with the pod's token and the CA. The CA comes from a pod annotation, so a job needs no extra object.
pub fn volume(job: &Outline) -> Value {
    let token =
        json!({"path": "token", "audience": audience(job.kind, &job.namespace, &job.name), "expirationSeconds": 3600});
    let authority = json!({"path": "ca.crt", "fieldRef": {"fieldPath": format!("metadata.annotations['{}']", labels::PROGRESS_CA)}});
    json!({"name": VOLUME, "projected": {"sources": [{"serviceAccountToken": token}, {"downwardAPI": {"items": [authority]}}]}})
}

pub fn mount() -> Value {
    json!({"name": VOLUME, "mountPath": FOLDER, "readOnly": true})
}
