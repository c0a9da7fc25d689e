//! An admission webhook for one resource in one namespace, that takes each call and never answers.

use crate::eventually;
use crate::space::Space;
use serde_json::{Value, json};
use std::net::TcpListener;

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";

/// The webhook, which stays registered until this value is dropped.
pub struct Stall<'a> {
    space: &'a Space,
    _listener: TcpListener,
}

impl<'a> Stall<'a> {
    pub fn new(space: &'a Space) -> Self {
        Self::of(space, "pods", "run probe --image a")
    }

    /// Stalls the creation of a resource. `creation` is a kubectl command that creates one.
    pub fn of(space: &'a Space, resource: &str, creation: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let webhook = json!({
            "name": "silent.tfjob.test",
            "clientConfig": {"url": format!("https://{}/", listener.local_addr().unwrap())},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": [resource], "operations": ["CREATE"]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": space.name}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
        });
        space.api.write(
            "POST",
            CONFIGURATIONS,
            &json!({"metadata": {"name": space.name}, "webhooks": [webhook]}),
        );
        // The probe uses kubectl, since `Api` would retry the server's timeout for minutes.
        let probe = format!(
            "kubectl -n {} {creation} --dry-run=server --request-timeout 2s",
            space.name
        );
        eventually("the webhook is called", || space.shell.try_with(&probe, "").is_err());
        Self {
            space,
            _listener: listener,
        }
    }
}

impl Drop for Stall<'_> {
    fn drop(&mut self) {
        let _ = self
            .space
            .api
            .send("DELETE", &format!("{CONFIGURATIONS}/{}", self.space.name), &Value::Null);
    }
}
