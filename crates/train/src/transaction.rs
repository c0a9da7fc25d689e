//! Creates several objects so that either all of them stay or none does.

use crate::cluster::{Cluster, NOT_FOUND, code};
use crate::{screen, signals};
use futures::future::join_all;
use kube::api::{ApiResource, DeleteParams, Preconditions};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::time::Duration;

/// An annotation that tells an object of ours from one that had its name before.
pub const ANNOTATION: &str = "training.kubeflow.org/submission";
/// The API server may still carry out a request for a moment after its sender has hung up.
const SETTLING: Duration = Duration::from_millis(300);
const UNDO_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Transaction<'a> {
    pub cluster: &'a Cluster,
    id: String,
    /// Every object that may exist. One is listed before it is requested, in case the answer never comes.
    begun: RefCell<Vec<(ApiResource, String)>>,
    is_committed: Cell<bool>,
    has_undone: Cell<bool>,
}

/// Five random characters, for the end of an object's name.
pub fn random_suffix() -> String {
    std::iter::repeat_with(fastrand::lowercase).take(5).collect()
}

impl<'a> Transaction<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        signals::catch();
        Self {
            cluster,
            id: format!("{:016x}", fastrand::u64(..)),
            begun: RefCell::default(),
            is_committed: Cell::new(false),
            has_undone: Cell::new(false),
        }
    }

    /// Runs `work` until it ends or a signal comes, and then deletes what it created, unless it has committed.
    pub async fn run<T>(&self, work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
        let result = tokio::select! {
            biased;
            interrupted = signals::caught() => Err(interrupted.into()),
            result = work => result,
        };
        if !self.is_committed() {
            if result.as_ref().is_err_and(anyhow::Error::is::<signals::Interrupted>) {
                tokio::time::sleep(SETTLING).await;
            }
            self.undo().await;
        }
        result
    }

    pub async fn create(&self, resource: &ApiResource, mut object: Value) -> kube::Result<Value> {
        let name = object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        if let Some(annotations @ (Value::Null | Value::Object(_))) = Some(&mut object["metadata"]["annotations"]) {
            annotations[ANNOTATION] = self.id.as_str().into();
        }
        self.begun.borrow_mut().push((resource.clone(), name));
        let created = self.cluster.create(resource, &object).await;
        if created
            .as_ref()
            .is_err_and(|error| code(error).is_some_and(|code| code < 500))
        {
            self.begun.borrow_mut().pop();
        }
        created
    }

    pub fn commit(&self) {
        self.is_committed.set(true);
    }

    pub fn is_committed(&self) -> bool {
        self.is_committed.get()
    }

    /// Whether an earlier try has created objects and deleted them again.
    pub fn has_undone(&self) -> bool {
        self.has_undone.get()
    }

    /// Deletes everything that was created, and names whatever could not be deleted.
    pub async fn undo(&self) {
        self.is_committed.set(false);
        let begun = self.begun.borrow().clone();
        join_all(begun.iter().map(async |(resource, name)| {
            if !matches!(
                tokio::time::timeout(UNDO_TIMEOUT, self.delete(resource, name)).await,
                Ok(Ok(()))
            ) {
                let kind = resource.kind.to_lowercase();
                screen::eprint(&format!(
                    "warning: {kind}/{name} may be left behind; `kubectl delete {kind}/{name}` deletes it"
                ));
            }
        }))
        .await;
        self.has_undone.set(!self.begun.take().is_empty());
    }

    /// Deletes one object, if this transaction created it.
    pub async fn delete(&self, resource: &ApiResource, name: &str) -> kube::Result<()> {
        let api = self.cluster.objects(resource);
        let Some(found) = api.get_opt(name).await? else {
            return Ok(());
        };
        if found.metadata.annotations.unwrap_or_default().get(ANNOTATION) != Some(&self.id) {
            return Ok(());
        }
        let same = Preconditions {
            uid: found.metadata.uid,
            resource_version: None,
        };
        match api.delete(name, &DeleteParams::background().preconditions(same)).await {
            Err(error) if code(&error) != Some(NOT_FOUND) => Err(error),
            _ => Ok(()),
        }
    }
}
