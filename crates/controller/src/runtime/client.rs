//! Requests to a real API server.

use super::{Options, events, throttle::Throttle};
use crate::cluster::{ApiError, Cluster, Event, Request, Resource};
use crate::metrics::Metrics;
use crate::object::Object;
use crate::observed::Header;
use anyhow::Context;
use http::{Method, header::CONTENT_TYPE};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use std::time::Duration;
use tfjob_api::Kind;
use tokio::sync::{Notify, mpsc};

/// Covers kube's own retries of 429 and 503, which honour Retry-After. A job's turn is held meanwhile, which slows
/// the controller down as the server asks.
const TIMEOUT: Duration = Duration::from_secs(60);
const JSON: &str = "application/json";

pub struct ApiClient {
    pub kube: kube::Client,
    pub throttle: Throttle,
    /// Signalled when a PodGroup is created, which shows that its CRD has been installed.
    pub crd_appeared: Notify,
    events: mpsc::Sender<events::Pending>,
    metrics: Metrics,
}

/// The path of a resource's collection, in one namespace or in all.
pub fn collection(api_version: &str, plural: &str, namespace: Option<&str>) -> String {
    let root = if api_version == "v1" { "api" } else { "apis" };
    let scope = namespace.map(|namespace| format!("namespaces/{namespace}/")).unwrap_or_default();
    format!("/{root}/{api_version}/{scope}{plural}")
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self { code: status.code, message: status.message },
            other => Self::unanswered(format!("{:#}", anyhow::Error::from(other))),
        }
    }
}

impl ApiError {
    pub fn unanswered(message: impl ToString) -> Self {
        Self { code: 0, message: message.to_string() }
    }
}

impl ApiClient {
    pub fn new(
        config: kube::Config,
        options: &Options,
        metrics: Metrics,
    ) -> anyhow::Result<(Self, mpsc::Receiver<events::Pending>)> {
        let kube = kube::Client::try_from(config).context("cannot set up a Kubernetes client")?;
        let (events, pending) = mpsc::channel(events::BACKLOG);
        Ok((
            Self { kube, throttle: Throttle::new(options.rate_limit), crd_appeared: Notify::new(), events, metrics },
            pending,
        ))
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        plural: &str,
        path: String,
        body: Option<(&str, &Value)>,
    ) -> Result<T, ApiError> {
        let (content_type, body) =
            body.map_or((JSON, Vec::new()), |(content_type, body)| (content_type, body.to_string().into()));
        let request = http::Request::builder().method(&method).uri(path).header(CONTENT_TYPE, content_type);
        let request = request.body(body).map_err(ApiError::unanswered)?;
        let answer = tokio::time::timeout(TIMEOUT, self.kube.request_text(request)).await;
        let answer = answer
            .map_err(|_| ApiError::unanswered("the API server did not answer in time"))
            .and_then(|answer| Ok(answer?));
        let code = answer.as_ref().map_or_else(|error| error.code.to_string(), |_| "2xx".into());
        self.metrics.requests.with_label_values(&[method.as_str(), plural, &code]).inc();
        // Not kube's own decoding, which logs the whole body when it fails.
        serde_json::from_str(&answer?).map_err(ApiError::unanswered)
    }

    /// Waits for a kind to be served: on a first install, its CRD and roles arrive along with this process.
    pub async fn await_jobs(&self, kind: Kind, namespace: Option<&str>) -> anyhow::Result<()> {
        let plural = kind.profile().plural;
        let path = collection(Kind::API_VERSION, plural, namespace) + "?limit=1";
        let mut tries = 0;
        while let Err(error) = self.call::<IgnoredAny>(Method::GET, plural, path.clone(), None).await {
            tries += 1;
            if tries == 15 {
                let advice = "install its CRD and roles, or leave it out with --enable-scheme";
                return Err(error).with_context(|| format!("cannot list {kind}s ({advice})"));
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Ok(())
    }
}

impl Cluster for ApiClient {
    async fn send(&self, resource: Resource, namespace: &str, request: Request<'_>) -> Result<Object, ApiError> {
        let names = resource.names();
        let all = collection(names.api_version, names.plural, Some(namespace));
        let needs_answer = !matches!(request, Request::Delete { .. });
        let (method, path, content_type, body) = match request {
            Request::Create(object) => (Method::POST, all, JSON, Some(object)),
            Request::Get { name } => (Method::GET, format!("{all}/{name}"), JSON, None),
            Request::Merge { name, patch } => {
                (Method::PATCH, format!("{all}/{name}"), "application/merge-patch+json", Some(patch))
            }
            // Unlike a PUT, a patch need not carry the spec.
            Request::WriteStatus { name, version, status } => {
                let patch = json!([
                    {"op": "replace", "path": "/metadata/resourceVersion", "value": version.to_string()},
                    {"op": "add", "path": "/status", "value": status},
                ]);
                (Method::PATCH, format!("{all}/{name}/status"), "application/json-patch+json", Some(patch))
            }
            Request::Delete { name, uid, force } => {
                let options = json!({"preconditions": {"uid": uid}, "gracePeriodSeconds": force.then_some(0)});
                (Method::DELETE, format!("{all}/{name}"), JSON, Some(options))
            }
            // Without version 0 the server may read the whole namespace from etcd each time, and stalls when many jobs
            // end together. Without a body it takes that version for a precondition.
            Request::DeleteLabelled { label, value } => (
                Method::DELETE,
                format!("{all}?labelSelector={label}%3D{value}&resourceVersion=0"),
                JSON,
                Some(json!({})),
            ),
        };
        let body = body.as_ref().map(|body| (content_type, body));
        let _turn = self.throttle.turn().await;
        if !needs_answer {
            return self.call::<IgnoredAny>(method, names.plural, path, body).await.map(|_| Object::default());
        }
        let object = self.call(method, names.plural, path, body).await?;
        if resource.is_optional() {
            self.crd_appeared.notify_waiters();
        }
        Ok(object)
    }

    async fn latest_warning(&self, namespace: &str, pod_uid: &str) -> Result<Option<String>, ApiError> {
        let query = format!("?limit=100&fieldSelector=involvedObject.uid%3D{pod_uid},type%3DWarning,source%3Dkubelet");
        let _turn = self.throttle.turn().await;
        let events: Value =
            self.call(Method::GET, "events", collection("v1", "events", Some(namespace)) + &query, None).await?;
        let latest =
            events["items"].as_array().into_iter().flatten().max_by_key(|event| event["lastTimestamp"].as_str());
        Ok(latest.and_then(|event| event["message"].as_str()).map(str::to_owned))
    }

    fn announce(&self, job: &Header, event: Event) {
        if self.events.try_send(events::Pending::new(job, event)).is_err() {
            tracing::debug!("dropped an event, because too many are waiting");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::{BufRead, BufReader, Write};
    use std::time::Instant;

    #[tokio::test]
    async fn a_429_is_retried_no_sooner_than_the_server_asks() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let config = kube::Config::new(format!("http://{}", listener.local_addr().unwrap()).parse().unwrap());
        let server = std::thread::spawn(move || {
            ["429 Too Many Requests\r\nRetry-After: 1", "200 OK"].map(|status| {
                let stream = listener.accept().unwrap().0;
                BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
                let arrived = Instant::now();
                write!(&stream, "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 2\r\n\r\n{{}}").unwrap();
                arrived
            })
        });
        let metrics = Metrics::new(&prometheus::Registry::new()).unwrap();
        let client = ApiClient::new(config, &Options::default(), metrics).unwrap().0;
        client.send(Resource::Pod, "ml", Request::Get { name: "a" }).await.unwrap();
        let [refused, retried] = server.join().unwrap();
        assert!(retried - refused >= Duration::from_secs(1));
    }
}
