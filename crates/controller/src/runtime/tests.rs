//! Tests the watch and the Lease against a real API server. `make test` starts one, and runs these with `--ignored`.

use super::client::ApiClient;
use super::lease::{Election, Lease};
use super::watch::Watch;
use crate::cache::Key;
use crate::cluster::{Cluster, Request};
use crate::metrics::Metrics;
use crate::reconcile::Reconciler;
use crate::resource::Resource;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use std::{path::PathBuf, sync::Arc, time::Duration};
use tfjob_api::{Kind, Settings, labels};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

const PATIENCE: Duration = Duration::from_secs(60);
const NAMESPACE: Resource = Resource::new("v1", "Namespace", "namespaces");
const CRD: Resource = Resource::new(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    "customresourcedefinitions",
);
const LEASE: Resource = Resource::new("coordination.k8s.io/v1", "Lease", "leases");

/// One test's namespace, on the throwaway cluster.
struct Space {
    name: &'static str,
    config: kube::Config,
    reconciler: Arc<Reconciler<ApiClient>>,
}

impl Space {
    async fn new(name: &'static str) -> Self {
        let state =
            PathBuf::from(std::env::var_os("TFJOB_CLUSTER_STATE").expect("this test needs a cluster: run `make test`"));
        let file = Kubeconfig::read_from(state.join("admin.kubeconfig")).unwrap();
        let config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default())
            .await
            .unwrap();
        let metrics = Metrics::new(&prometheus::Registry::new()).unwrap();
        let cluster = ApiClient::new(config.clone(), None, metrics.clone()).unwrap().0;
        let namespace = json!({"metadata": {"name": name}}).to_string().into();
        let create = super::requests::collection(NAMESPACE, None).create(&Default::default(), namespace);
        cluster.call::<Value>(NAMESPACE, create).await.unwrap();
        let reconciler = Reconciler::new(cluster, Settings::default(), metrics);
        Self {
            name,
            config,
            reconciler: reconciler.into(),
        }
    }

    /// Returns the object's UID.
    async fn send(&self, resource: Resource, request: Request<'_>) -> String {
        self.reconciler
            .cluster
            .send(resource, self.name, request)
            .await
            .unwrap()
            .metadata
            .uid
    }

    /// The garbage collector does not know the owner's API version, and so leaves the Service alone.
    async fn create_service(&self, name: &str) -> String {
        let owner =
            json!({"apiVersion": "unserved.test/v1", "kind": "TFJob", "name": "j", "uid": "job", "controller": true});
        let metadata =
            json!({"name": name, "labels": {labels::OPERATOR_NAME: "tfjob-controller"}, "ownerReferences": [owner]});
        self.send(
            Resource::SERVICE,
            Request::Create(json!({"metadata": metadata, "spec": {"clusterIP": "None"}})),
        )
        .await
    }

    fn watch(&self, resource: Resource) -> (Watch, mpsc::UnboundedReceiver<Key>) {
        self.watch_with(resource, true)
    }

    fn watch_with(&self, resource: Resource, is_working: bool) -> (Watch, mpsc::UnboundedReceiver<Key>) {
        let (changed, changes) = mpsc::unbounded_channel();
        let health = super::Health::new(self.reconciler.metrics.watch_contact.clone());
        let context = super::watch::Context {
            reconciler: self.reconciler.clone(),
            changed,
            health,
            is_one_of_several: false,
            is_working: Arc::new(is_working.into()),
        };
        (Watch::new(context, resource, &[Kind::TFJob], Some(self.name)), changes)
    }

    fn cached(&self) -> Vec<String> {
        let mut cache = self.reconciler.cache.lock();
        let entry = cache.entry(&Key::new(self.name, "job"));
        let mut names = Vec::from_iter(
            entry
                .iter()
                .flat_map(|entry| entry.child_objects.values())
                .map(|other| other.name.clone()),
        );
        names.sort();
        names
    }

    /// Waits until the cache holds `expected`. It checks again only when the job is woken.
    async fn await_cached(&self, changes: &mut mpsc::UnboundedReceiver<Key>, expected: &[&str]) {
        while self.cached() != expected {
            let woken = timeout(PATIENCE, changes.recv()).await;
            assert_eq!(
                woken,
                Ok(Some(Key::new(self.name, "job"))),
                "the cache holds {:?}",
                self.cached()
            );
        }
    }

    fn candidate(&self, identity: &str) -> Lease {
        let election = Election {
            namespace: self.name.into(),
            lease_name: "leader".into(),
            identity: identity.into(),
        };
        Lease::new(self.config.clone(), &election).unwrap()
    }
}

#[tokio::test]
#[ignore = "needs an API server"]
async fn the_first_list_takes_every_page_and_wakes_no_job_before_the_work_has_started() {
    let space = Space::new("watch-pages").await;
    let names = Vec::from_iter((0..260).map(|number| format!("s{number:03}")));
    for name in &names {
        space.create_service(name).await;
    }
    let (mut watch, changes) = space.watch_with(Resource::SERVICE, false);
    watch.fill().await.unwrap();
    assert_eq!(space.cached(), names);
    assert!(changes.is_empty());
}

#[tokio::test]
#[ignore = "needs an API server"]
async fn a_watch_follows_creations_deletions_and_lost_labels() {
    let space = Space::new("watch-changes").await;
    let (mut watch, mut changes) = space.watch(Resource::SERVICE);
    watch.fill().await.unwrap();
    tokio::spawn(watch.follow());
    let uid = space.create_service("a").await;
    space.create_service("b").await;
    space.await_cached(&mut changes, &["a", "b"]).await;
    space
        .send(
            Resource::SERVICE,
            Request::Delete {
                name: "a",
                uid: &uid,
                force: false,
            },
        )
        .await;
    space.await_cached(&mut changes, &["b"]).await;
    let patch = &json!({"metadata": {"labels": null}});
    space.send(Resource::SERVICE, Request::Merge { name: "b", patch }).await;
    space.await_cached(&mut changes, &[]).await;
}

#[tokio::test]
#[ignore = "needs an API server"]
async fn a_watch_whose_version_has_expired_lists_again_and_finds_what_it_missed() {
    let space = Space::new("watch-expired").await;
    // The server can replay Services from version 1. Its history of a custom resource begins only with the CRD.
    let widgets = Resource::new("expiry.test/v1", "Widget", "widgets");
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let names = json!({"kind": "Widget", "plural": "widgets"});
    let spec = json!({"group": "expiry.test", "scope": "Namespaced", "names": names, "versions": [version]});
    let crd = json!({"metadata": {"name": "widgets.expiry.test"}, "spec": spec});
    let create = super::requests::collection(CRD, None).create(&Default::default(), crd.to_string().into());
    space.reconciler.cluster.call::<Value>(CRD, create).await.unwrap();
    let (mut watch, mut changes) = space.watch(widgets);
    timeout(PATIENCE, watch.fill()).await.unwrap().unwrap();

    let owner =
        json!({"apiVersion": "unserved.test/v1", "kind": "TFJob", "name": "j", "uid": "job", "controller": true});
    let widget = |name| {
        let metadata = json!({"name": name, "namespace": space.name, "ownerReferences": [owner]});
        json!({"apiVersion": widgets.api_version, "kind": widgets.kind, "metadata": metadata})
    };
    space.send(widgets, Request::Create(widget("new"))).await;
    // No replay of events would remove this one, because the server never had it. Only a new list does.
    let missed = crate::fakes::read(&widget("missed"), "missed", 1);
    space.reconciler.cache.lock().listed(widgets, missed);
    assert_eq!(space.cached(), ["missed"]);

    watch.version = Some("1".into());
    tokio::spawn(watch.follow());
    space.await_cached(&mut changes, &["new"]).await;
}

#[tokio::test]
#[ignore = "needs an API server"]
async fn a_list_notices_versions_that_have_gone_back() {
    let space = Space::new("watch-back").await;
    space.create_service("a").await;
    let get = async || {
        space
            .reconciler
            .cluster
            .send(Resource::SERVICE, space.name, Request::Get { name: "a" })
            .await
            .unwrap()
    };
    let later = space.reconciler.cluster.send(
        LEASE,
        space.name,
        Request::Create(json!({"metadata": {"name": "later"}})),
    );
    // The server has overtaken the first of these versions again, and not the second.
    for lost_version in [later.await.unwrap().metadata.version(), u64::MAX / 2] {
        *space.reconciler.cache.lock() = Default::default();
        let mut lost = get().await;
        lost.metadata.resource_version = lost_version.to_string();
        space.reconciler.cache.lock().answered(Resource::SERVICE, lost);
        assert!(space.watch(Resource::SERVICE).0.fill().await.is_err(), "{lost_version}");
    }
}

#[tokio::test]
#[ignore = "needs an API server"]
async fn a_schedulers_missing_crd_does_not_hold_up_the_start() {
    let space = Space::new("watch-no-crd").await;
    let (mut watch, _changes) = space.watch(crate::gang::volcano::POD_GROUP);
    timeout(PATIENCE, watch.fill()).await.unwrap().unwrap();
    assert_eq!(watch.version, None);
}

#[tokio::test]
#[ignore = "needs an API server"]
async fn one_candidate_holds_the_lease_until_it_releases_it() {
    let space = Space::new("lease-release").await;
    let mut first = space.candidate("first");
    let mut second = space.candidate("second");
    assert!(first.claim().await.unwrap());
    assert!(!second.claim().await.unwrap());
    second.release().await.unwrap();
    assert!(!second.claim().await.unwrap(), "only its holder can release it");
    first.release().await.unwrap();
    assert!(second.claim().await.unwrap());
    assert_eq!(
        timeout(PATIENCE, first.keep()).await.unwrap().to_string(),
        "another controller holds the Lease"
    );
}

#[tokio::test]
#[ignore = "needs an API server"]
async fn a_lease_expires_by_the_watchers_own_clock_even_if_it_is_deleted() {
    let space = Space::new("lease-expiry").await;
    // By its holder's clock, this Lease expired long ago.
    let spec =
        json!({"holderIdentity": "other", "leaseDurationSeconds": 3600, "renewTime": "2001-01-01T00:00:00.000000Z"});
    let uid = space
        .send(
            LEASE,
            Request::Create(json!({"metadata": {"name": "leader"}, "spec": spec})),
        )
        .await;
    let mut candidate = space.candidate("me");
    assert!(!candidate.claim().await.unwrap());
    space
        .send(
            LEASE,
            Request::Delete {
                name: "leader",
                uid: &uid,
                force: false,
            },
        )
        .await;
    assert!(
        !candidate.claim().await.unwrap(),
        "its holder does not know of the deletion"
    );

    tokio::time::pause();
    sleep(Duration::from_secs(3600)).await;
    tokio::time::resume();
    assert!(candidate.claim().await.unwrap());
}
