//! Requests to a real API server.

use super::events::PendingEvent;
use super::in_flight::InFlight;
use super::log_end;
use super::lookups::Lookups;
use super::requests::{self, HttpRequest, collection};
use super::shares::Shares;
use super::supervisors::Links;
use super::throttle::Throttle;
use crate::children;
use crate::cluster::{Cluster, LinePosition, LogQuery, Request};
use crate::error::ApiError;
use crate::event::Event;
use crate::gang::kueue;
use crate::metrics::Metrics;
use crate::object::Object;
use crate::observe::{JobMeta, PodEvent};
use crate::resource::Resource;
use anyhow::Context;
use futures::{AsyncReadExt, StreamExt};
use jiff::{SignedDuration, Timestamp};
use kube::api::ListParams;
use serde::de::{DeserializeOwned, IgnoredAny};
use std::sync::Arc;
use std::time::Duration;
use tfjob_api::Kind;
use tfjob_stacks::PodStacks;
use tfjob_supervisor::protocol::{Activity, FromController, Order};
use tokio::sync::{Notify, mpsc};

/// This covers kube's own retries of 429 and 503, which honour Retry-After. The job's pass keeps its slot meanwhile,
/// which slows the controller down as the server asks.
const TIMEOUT: Duration = Duration::from_secs(60);
/// The unit is requests plus MiB. One namespace gets half, which is twice what a job with a small spec may use. These
/// capacities also keep the API server's queue for this account short, and Lease renewals wait in that queue.
const BATCH_CAPACITY: usize = 64;
const REQUEST_CAPACITY: usize = 32;
/// Log reads mostly wait for kubelets, and take no place in the API server's queue.
const LOG_CAPACITY: usize = 64;
const MAX_LOOKUP_BYTES: usize = 4 << 20;
/// With this many requests in flight, events wait.
const BUSY: usize = 8;
/// Events beyond this many are dropped. A job's status is the record of what happened, so nothing depends on them.
const EVENT_BACKLOG: usize = 8192;
const MAX_EVENT_DELAY: SignedDuration = SignedDuration::from_secs(10);
const PARALLEL_EVENTS: usize = 4;

/// The controller's client for the API server. Its clones share every limit.
#[derive(Clone)]
pub struct ApiClient {
    pub kube: kube::Client,
    throttle: Arc<Throttle>,
    pub batches: Arc<Shares>,
    /// Limits all requests except creations, status writes and log reads.
    requests: Arc<Shares>,
    logs: Arc<Shares>,
    lookups: Arc<Lookups>,
    pub creations: Arc<InFlight>,
    /// Signalled when an answer shows that the CRD of a scheduler or of Kueue has been installed.
    pub crd_appeared: Arc<Notify>,
    pub supervisors: Arc<Links>,
    events: mpsc::Sender<PendingEvent>,
    metrics: Metrics,
}

impl ApiClient {
    /// Returns the client, and the receiver to pass to [`Self::deliver_events`].
    pub fn new(
        config: kube::Config,
        rate_limit: Option<(f64, u32)>,
        metrics: Metrics,
    ) -> anyhow::Result<(Self, mpsc::Receiver<PendingEvent>)> {
        let kube = kube::Client::try_from(config).context("cannot set up a Kubernetes client")?;
        let (events, pending) = mpsc::channel(EVENT_BACKLOG);
        let client = Self {
            kube,
            throttle: Throttle::new(rate_limit).into(),
            batches: Shares::new(BATCH_CAPACITY).into(),
            requests: Shares::new(REQUEST_CAPACITY).into(),
            logs: Shares::new(LOG_CAPACITY).into(),
            lookups: Arc::default(),
            creations: Arc::default(),
            crd_appeared: Arc::default(),
            supervisors: Arc::default(),
            events,
            metrics,
        };
        Ok((client, pending))
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        resource: Resource,
        request: Result<HttpRequest, kube::core::request::Error>,
    ) -> Result<T, ApiError> {
        let body = self.fetch(resource, request, usize::MAX).await?.unwrap_or_default();
        // This avoids kube's own decoding, which logs the whole body when it fails.
        serde_json::from_slice(&body).map_err(ApiError::unanswered)
    }

    /// The body of the answer, or None if it is longer than `limit`.
    pub async fn fetch(
        &self,
        resource: Resource,
        request: Result<HttpRequest, kube::core::request::Error>,
        limit: usize,
    ) -> Result<Option<Vec<u8>>, ApiError> {
        let request = request.map_err(ApiError::unanswered)?;
        let method = request.method().clone();
        let read = async {
            let mut body = Vec::new();
            let stream = self
                .kube
                .request_stream(request)
                .await?
                .take((limit as u64).saturating_add(1));
            std::pin::pin!(stream)
                .read_to_end(&mut body)
                .await
                .map_err(ApiError::unanswered)?;
            Ok((body.len() <= limit).then_some(body))
        };
        let answer = match tokio::time::timeout(TIMEOUT, read).await {
            Ok(answer) => answer,
            Err(_) => Err(ApiError::unanswered("the API server did not answer in time")),
        };
        self.count(&method, resource, &answer);
        answer
    }

    fn count<T>(&self, method: &http::Method, resource: Resource, answer: &Result<T, ApiError>) {
        let code = answer
            .as_ref()
            .map_or_else(|error| error.code.to_string(), |_| "2xx".into());
        self.metrics
            .requests
            .with_label_values(&[method.as_str(), resource.plural, &code])
            .inc();
    }

    /// Waits for a kind to be served: on a first install, its CRD and roles arrive along with this process.
    pub async fn await_jobs(&self, kind: Kind, namespace: Option<&str>) -> anyhow::Result<()> {
        let resource = Resource::job(kind);
        let list = || collection(resource, namespace).list(&ListParams::default().limit(1));
        let mut tries = 0;
        while let Err(error) = self.call::<IgnoredAny>(resource, list()).await {
            tries += 1;
            if tries == 15 {
                let advice = "install its CRD and roles, or leave it out with --enable-scheme";
                return Err(error).with_context(|| format!("cannot list {kind}s of {} ({advice})", kind.api_version()));
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Ok(())
    }

    /// Sends events for ever, at a lower priority than the requests that move jobs along.
    pub async fn deliver_events(&self, mut pending: mpsc::Receiver<PendingEvent>) {
        let events = futures::stream::poll_fn(move |context| pending.poll_recv(context));
        events
            .for_each_concurrent(PARALLEL_EVENTS, |event| self.deliver(event))
            .await;
    }

    /// Stuck requests do not count as load, because they must not hold up the events that report them.
    fn is_busy(&self) -> bool {
        self.batches.used() + self.requests.used() >= BUSY && self.creations.slow_namespaces().is_empty()
    }

    async fn deliver(&self, event: PendingEvent) {
        while self.is_busy() && event.time.duration_until(Timestamp::now()) < MAX_EVENT_DELAY {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        if let Err(error) = self
            .send(Resource::EVENT, &event.namespace, Request::Create(event.to_object()))
            .await
        {
            tracing::debug!(
                namespace = event.namespace,
                name = event.name,
                code = error.code,
                "cannot record an event"
            );
        }
    }
}

impl Cluster for ApiClient {
    async fn send_within(
        &self,
        limit: Duration,
        resource: Resource,
        namespace: &str,
        request: Request<'_>,
    ) -> Result<Object, ApiError> {
        let is_creation = matches!(request, Request::Create(_));
        let is_deletion = matches!(request, Request::Delete { .. });
        // A creation is already counted with its batch, and a status write with its pass.
        let _permit = match request {
            Request::Create(_) | Request::WriteStatus { .. } => None,
            _ => Some(self.requests.take(namespace, 1, LinePosition::Back).await),
        };
        let request = requests::build(resource, namespace, request);
        self.throttle.turn().await;
        if is_deletion {
            return within(limit, self.call::<IgnoredAny>(resource, request))
                .await
                .map(|_| Object::default());
        }
        let _in_flight = is_creation.then(|| self.creations.begin(namespace));
        let object = within(limit, self.call(resource, request)).await?;
        if children::type_of(resource).is_some_and(|type_| type_.is_third_party) {
            self.crd_appeared.notify_waiters();
        }
        Ok(object)
    }

    async fn pod_events(&self, namespace: &str, pod_uid: &str) -> Result<Vec<PodEvent>, ApiError> {
        #[derive(serde::Deserialize)]
        struct List {
            items: Vec<PodEvent>,
        }
        let params = ListParams::default().fields(&format!("involvedObject.uid={pod_uid}"));
        let _permit = self.requests.take(namespace, 1, LinePosition::Back).await;
        self.throttle.turn().await;
        let list: List = self
            .call(
                Resource::EVENT,
                collection(Resource::EVENT, Some(namespace)).list(&params),
            )
            .await?;
        Ok(list.items)
    }

    async fn read_shared(&self, resource: Resource, name: Option<&str>) -> Result<Arc<serde_json::Value>, ApiError> {
        let read = async {
            self.throttle.turn().await;
            let body = self
                .fetch(resource, requests::shared(resource, name), MAX_LOOKUP_BYTES)
                .await?;
            let body =
                body.ok_or_else(|| ApiError::unanswered(format!("the answer is over {} MiB", MAX_LOOKUP_BYTES >> 20)))?;
            if resource == kueue::DISCOVERY {
                self.crd_appeared.notify_waiters();
            }
            serde_json::from_slice(&body).map_err(ApiError::unanswered)
        };
        self.lookups.get((resource, name.map(String::from)), read).await
    }

    async fn read_log(&self, namespace: &str, query: LogQuery<'_>) -> Result<String, ApiError> {
        let request = requests::log(namespace, query).map_err(ApiError::unanswered)?;
        let _permit = self.logs.take(namespace, 1, query.position).await;
        self.throttle.turn().await;
        let read = async {
            let log = self.kube.request_stream(request).await?;
            log_end::read(log).await.map_err(ApiError::unanswered)
        };
        let answer = within(query.limit, read).await;
        self.count(&http::Method::GET, Resource::LOG, &answer);
        answer
    }

    async fn read_output(&self, pod_uid: &str) -> Option<String> {
        self.supervisors.read_output(pod_uid).await
    }

    fn last_activity(&self, pod_uid: &str) -> Option<(Activity, u32)> {
        let (activity, heard) = (*self.supervisors.get(pod_uid)?.activity.lock())?;
        Some((activity, heard.elapsed().as_secs() as u32))
    }

    async fn read_stacks(&self, pod_uid: &str) -> Result<PodStacks, String> {
        self.supervisors.read_stacks(pod_uid).await
    }

    fn send_order(&self, pod_uid: &str, order: Order) {
        if let Some(link) = self.supervisors.get(pod_uid) {
            link.send(FromController::Order(order));
        }
    }

    fn record_event(&self, job: &JobMeta, event: Event) {
        if self.events.try_send(PendingEvent::new(job, event)).is_err() {
            tracing::debug!("dropped an event, because too many are waiting");
        }
    }
}

async fn within<T>(limit: Duration, request: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
    let answer = tokio::time::timeout(limit, request).await;
    answer.unwrap_or_else(|_| Err(ApiError::timed_out()))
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
                BufReader::new(&stream)
                    .lines()
                    .find(|line| line.as_ref().unwrap().is_empty());
                let arrived = Instant::now();
                write!(
                    &stream,
                    "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 2\r\n\r\n{{}}"
                )
                .unwrap();
                arrived
            })
        });
        let metrics = Metrics::new(&prometheus::Registry::new()).unwrap();
        let client = ApiClient::new(config, None, metrics).unwrap().0;
        client
            .send(Resource::POD, "ml", Request::Get { name: "a" })
            .await
            .unwrap();
        let [refused, retried] = server.join().unwrap();
        assert!(retried - refused >= Duration::from_secs(1));
    }
}
