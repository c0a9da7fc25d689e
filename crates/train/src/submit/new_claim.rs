//! Sees a new claim through, until it is bound and has the job's code.

use super::script::{Layout, PREPARE};
use super::storage::{Binding, NoStorage, Watch};
use crate::cluster::{self, CONFLICT, plain, resource};
use crate::job::StoredJob;
use crate::outputs::helper::{self, Helper, QUIET_WAIT};
use crate::screen;
use crate::transaction::Transaction;
use anyhow::Context;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use serde_json::Value;
use std::time::{Duration, Instant};
use tfjob_api::json::items;
use tfjob_api::labels;
use tfjob_folder::Archive;

const TOO_MANY_REQUESTS: u16 = 429;
/// A quota goes on counting a deleted claim for a moment.
const QUOTA_TIMEOUT: Duration = Duration::from_secs(8);
/// This is long enough for an autoscaler to add a node for a helper pod.
const HELPER_TIMEOUT: Duration = Duration::from_secs(300);
/// How long a job's pod may go unplaced before it is taken to be waiting for room, and not for its volume.
const PLACEMENT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long errors are retried while the job still needs its code.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(60);

pub struct NewClaim<'a> {
    transaction: &'a Transaction<'a>,
    watch: Watch<'a>,
    /// The code that has yet to reach the volume.
    upload: Option<Archive>,
}

#[derive(PartialEq)]
enum Start {
    /// It is not yet known whether the job can have its volume, or the job lacks its code.
    Uncertain,
    /// The job needs nothing more from here, or has no node yet, so that nothing more can be known.
    Expected,
    Begun,
}

fn no_storage(error: anyhow::Error) -> anyhow::Error {
    NoStorage(format!("{error:#}")).into()
}

impl<'a> NewClaim<'a> {
    /// Creates the claim. If it can be bound before the job exists, it is, and the code to upload is uploaded.
    pub async fn create(
        transaction: &'a Transaction<'a>,
        claim: Value,
        layout: Layout,
        image: &str,
        upload: Option<Archive>,
    ) -> anyhow::Result<Self> {
        let began = Instant::now();
        while let Err(error) = transaction
            .create(&resource::<PersistentVolumeClaim>(), claim.clone())
            .await
        {
            let (code, error) = (cluster::code(&error), plain(error));
            let may_pass = matches!(code, Some(CONFLICT | TOO_MANY_REQUESTS))
                || (transaction.has_undone() && error.to_string().contains("exceeded quota"));
            if !may_pass || began.elapsed() > QUOTA_TIMEOUT {
                return Err(if code.is_some_and(|code| code < 500) {
                    no_storage(error)
                } else {
                    error
                });
            }
            tokio::time::sleep(helper::POLL * 3).await;
        }
        let watch = Watch::new(
            transaction.cluster,
            claim["metadata"]["name"].as_str().unwrap_or_default(),
        );
        let mut new = Self {
            transaction,
            watch,
            upload,
        };
        new.watch.await_answer().await?;
        // A helper would tie a volume of one node to a node where the job's own pod may not fit.
        let needs_helper = match new.watch.binding {
            Binding::Bound => new.upload.is_some(),
            _ => layout == Layout::Shared,
        };
        if needs_helper {
            new.use_helper(image).await?;
        }
        Ok(new)
    }

    /// Binds the claim by placing a helper pod, which shows whether the class can make a shared volume, and uploads.
    async fn use_helper(&mut self, image: &str) -> anyhow::Result<()> {
        let helper = match Helper::create(self.transaction, &self.watch.name, image, None).await {
            Ok(helper) => helper,
            // The job's first pod can take the code instead.
            Err(_) if self.watch.binding == Binding::Bound => return Ok(()),
            Err(error) => return Err(no_storage(error)),
        };
        let began = Instant::now();
        loop {
            let pod = helper.look().await?;
            self.watch.refresh(&pod).await?;
            let is_queued = !items(&pod["spec"]["schedulingGates"]).is_empty() && began.elapsed() > QUIET_WAIT;
            match self.watch.binding {
                Binding::Bound => break,
                Binding::AwaitsPod if is_queued || began.elapsed() > HELPER_TIMEOUT => {
                    return Err(NoStorage(format!(
                        "pod {} could not be scheduled, so the volume could not be tested",
                        helper.name
                    ))
                    .into());
                }
                _ if began.elapsed() > QUIET_WAIT => screen::eprint_once("Waiting for a volume for the job's outputs"),
                _ => {}
            }
            tokio::time::sleep(helper::poll_interval(began)).await;
        }
        if let Some(code) = self.upload.take() {
            helper.await_running().await.map_err(no_storage)?;
            helper
                .session(move |session| session.store(&code, true))
                .await
                .context("cannot upload the code")?;
        }
        helper.delete().await
    }

    /// Watches the claim and the job's first pod until the program can start, or if `detach` is set, until that is
    /// expected. `on_expected` is called then.
    ///
    /// The transaction is committed as soon as the job can start without this process. After that, the only error is
    /// [`NoStorage`], and it comes only while nothing can have been written.
    pub async fn await_start(
        mut self,
        job: &StoredJob,
        first_pod: &str,
        detach: bool,
        on_expected: impl Fn(),
    ) -> anyhow::Result<()> {
        let (began, mut failing_since) = (Instant::now(), None);
        loop {
            if self.upload.is_none() {
                self.transaction.commit();
            }
            match self.advance(job, first_pod, began).await {
                Err(error) if error.is::<NoStorage>() => return Err(error),
                Err(_) if self.upload.is_none() => return Ok(()),
                Err(error) if failing_since.get_or_insert_with(Instant::now).elapsed() > OUTAGE_TIMEOUT => {
                    return Err(error);
                }
                Err(_) => {}
                Ok(Start::Uncertain) => failing_since = None,
                Ok(start) => {
                    self.transaction.commit();
                    on_expected();
                    if detach || start == Start::Begun {
                        return Ok(());
                    }
                }
            }
            tokio::time::sleep(helper::poll_interval(began)).await;
        }
    }

    async fn advance(&mut self, job: &StoredJob, first_pod: &str, began: Instant) -> anyhow::Result<Start> {
        let cluster = self.transaction.cluster;
        let current = cluster
            .get(&job.kind.resource(), job.name())
            .await?
            .map(|object| StoredJob::new(job.kind, object));
        let Some(current) = current.filter(|current| current.uid() == job.uid() && !current.has_ended()) else {
            return Ok(Start::Begun);
        };
        let pod = cluster.get(&resource::<Pod>(), first_pod).await?;
        let pod = pod
            .filter(|pod| pod["metadata"]["ownerReferences"][0]["uid"] == job.uid())
            .unwrap_or_default();
        self.watch.refresh(&pod).await?;
        let prepare = helper::init_status(&pod, PREPARE);
        if pod["metadata"]["labels"][labels::ATTEMPT] == "0" {
            helper::ensure_image_is_pulled(prepare).map_err(no_storage)?;
        }
        let is_preparing = prepare["state"]["running"].is_object();
        if let Some(code) = self.upload.as_ref().filter(|_| is_preparing).cloned() {
            let storing = helper::session(cluster, first_pod, PREPARE, move |session| session.store(&code, false));
            storing.await.context("cannot upload the code")?;
            self.upload = None;
        }
        // The container may have exited with the code before its answer was read.
        self.upload.take_if(|_| prepare["state"]["terminated"]["exitCode"] == 0);
        let waits_for_room =
            began.elapsed() > PLACEMENT_TIMEOUT || current.status.reason.is_some_and(|reason| !reason.is_start_up());
        Ok(match self.watch.binding {
            _ if self.upload.is_some() => {
                if waits_for_room {
                    screen::eprint_once(
                        "The code is uploaded once the job's first pod has a node, so keep this running until then",
                    );
                }
                Start::Uncertain
            }
            _ if is_preparing || prepare["state"]["terminated"].is_object() => Start::Begun,
            Binding::Bound => Start::Expected,
            Binding::AwaitsPod if waits_for_room => Start::Expected,
            _ => Start::Uncertain,
        })
    }
}
