//! A blocking client that speaks plain JSON.

use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::Value;
use std::{path::Path, sync::LazyLock};
use tokio::runtime::Runtime;

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone)]
pub struct Api(pub kube::Client);

/// The path of a collection in a namespace.
pub fn path(namespace: &str, plural: &str) -> String {
    let group = match plural {
        "tfjobs" | "pytorchjobs" => "apis/kubeflow.org/v1",
        "leases" => "apis/coordination.k8s.io/v1",
        "poddisruptionbudgets" => "apis/policy/v1",
        "horizontalpodautoscalers" => "apis/autoscaling/v2",
        "podgroups.scheduling.volcano.sh" => "apis/scheduling.volcano.sh/v1beta1",
        "podgroups.scheduling.x-k8s.io" => "apis/scheduling.x-k8s.io/v1alpha1",
        _ => "api/v1",
    };
    format!("/{group}/namespaces/{namespace}/{}", plural.split('.').next().unwrap_or(plural))
}

impl Api {
    pub fn from_kubeconfig(file: &Path) -> Self {
        let (file, options) = (Kubeconfig::read_from(file).unwrap(), KubeConfigOptions::default());
        Self::new(RUNTIME.block_on(kube::Config::from_custom_kubeconfig(file, &options)).unwrap())
    }

    pub fn new(config: kube::Config) -> Self {
        let _runtime = RUNTIME.enter();
        Self(config.try_into().unwrap())
    }

    /// The error is the server's message.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Result<String, String> {
        let content_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = http::Request::builder().method(method).uri(path).header("content-type", content_type);
        let request = request.body(if body.is_null() { Vec::new() } else { body.to_string().into() }).unwrap();
        RUNTIME.block_on(self.0.request_text(request)).map_err(|error| match error {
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

    /// Null if the object does not exist, or the server is away.
    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, &Value::Null).map_or(Value::Null, |text| serde_json::from_str(&text).unwrap())
    }
}
