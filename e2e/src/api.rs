//! A blocking client that speaks plain JSON.

use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use std::{path::Path, sync::LazyLock};
use tfjob_api::Kind;
use tokio::runtime::Runtime;

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone)]
pub struct Api(pub kube::Client);

/// The path of a collection in a namespace.
pub fn path(namespace: &str, plural: &str) -> String {
    let (group, name) = group_and_name(plural);
    format!("/{group}/namespaces/{namespace}/{name}")
}

/// The path of a collection across all namespaces.
pub fn path_everywhere(plural: &str) -> String {
    let (group, name) = group_and_name(plural);
    format!("/{group}/{name}")
}

fn group_and_name(plural: &str) -> (&'static str, &str) {
    let group = match plural {
        _ if Kind::all().any(|kind| kind.profile().plural == plural) => "apis/kubeflow.org/v1",
        "mpijobs.v2beta1" => "apis/kubeflow.org/v2beta1",
        "roles" | "rolebindings" => "apis/rbac.authorization.k8s.io/v1",
        "leases" => "apis/coordination.k8s.io/v1",
        "workloads" | "localqueues" => "apis/kueue.x-k8s.io/v1beta2",
        "resourceclaims" | "resourceclaimtemplates" => "apis/resource.k8s.io/v1",
        "poddisruptionbudgets" => "apis/policy/v1",
        "horizontalpodautoscalers" => "apis/autoscaling/v2",
        "podgroups.scheduling.volcano.sh" => "apis/scheduling.volcano.sh/v1beta1",
        "podgroups.scheduling.x-k8s.io" => "apis/scheduling.x-k8s.io/v1alpha1",
        _ => "api/v1",
    };
    (group, plural.split('.').next().unwrap_or(plural))
}

fn configure(file: Kubeconfig) -> kube::Config {
    let options = KubeConfigOptions::default();
    RUNTIME
        .block_on(kube::Config::from_custom_kubeconfig(file, &options))
        .unwrap()
}

impl Api {
    pub fn from_kubeconfig(file: &Path) -> Self {
        Self::new(configure(Kubeconfig::read_from(file).unwrap()))
    }

    /// A client for one of the operator's own servers. `authority` is the CA's certificate in base64, as in a Secret.
    pub fn direct(port: u16, host: &str, authority: &Value, token: &str) -> Self {
        let cluster = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": authority, "tls-server-name": host});
        let file = json!({
            "current-context": "a",
            "clusters": [{"name": "a", "cluster": cluster}],
            "users": [{"name": "a", "user": {"token": token}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        });
        let mut config = configure(serde_json::from_value(file).unwrap());
        // The real clients of these servers do not retry either.
        config.default_retry = false;
        Self::new(config)
    }

    pub fn new(config: kube::Config) -> Self {
        let _runtime = RUNTIME.enter();
        Self(config.try_into().unwrap())
    }

    fn request(&self, method: &str, path: &str, body: &Value) -> kube::Result<String> {
        let content_type = if method == "PATCH" {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", content_type);
        let request = request
            .body(if body.is_null() {
                Vec::new()
            } else {
                body.to_string().into()
            })
            .unwrap();
        RUNTIME.block_on(self.0.request_text(request))
    }

    /// Sends a request, and returns the response's body or the server's error message.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Result<String, String> {
        self.request(method, path, body).map_err(|error| match error {
            kube::Error::Api(status) => status.message,
            other => format!("{other:?}"),
        })
    }

    #[track_caller]
    pub fn write(&self, method: &str, path: &str, body: &Value) {
        if let Err(message) = self.send(method, path, body) {
            panic!("{method} {path}: {message}");
        }
    }

    /// Returns the object, or null if the server says that it does not exist. Any other error is retried.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        let mut last_error = None;
        let answer = crate::poll(|| match self.request("GET", path, &Value::Null) {
            Ok(text) => Some(serde_json::from_str(&text).unwrap()),
            Err(kube::Error::Api(status)) if status.code == 404 => Some(Value::Null),
            Err(error) => {
                last_error = Some(error);
                None
            }
        });
        answer.unwrap_or_else(|| panic!("GET {path}: {last_error:?}"))
    }
}
