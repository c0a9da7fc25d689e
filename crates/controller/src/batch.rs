//! A batch of one plan's creations. Only a batch needs the whole job, so it decodes the job and then drops it.

use crate::apply::Executor;
use crate::cache::{Cache, Key, RawJob, SpecSize};
use crate::child_type::{Additions, Blueprint};
use crate::children::{self, Child};
use crate::cluster::{Cluster, LinePosition, Request};
use crate::error::ApiError;
use crate::observe::JobMeta;
use crate::plan::PARALLEL;
use crate::resource::Resource;
use crate::time::Moment;
use parking_lot::Mutex;
use std::sync::Arc;
use tfjob_api::Settings;
use tfjob_api::status::Ledger;
use tokio_util::sync::CancellationToken;

const MIB: usize = 1 << 20;
/// The memory that one job's requests in flight may take.
const IN_FLIGHT_BYTES: usize = 12 * MIB;
/// An object is held in memory several times: as it is sent, as its answer arrives, and as that answer is decoded.
const COPIES: usize = 4;

pub struct CreateBatch {
    pub key: Key,
    pub meta: Arc<JobMeta>,
    /// The job's undecoded spec, or None if the job must be read again from the API server.
    pub raw: Option<Arc<RawJob>>,
    pub size: SpecSize,
    pub ledger: Ledger,
    pub additions: Additions,
    pub children: Vec<Child>,
    pub position: LinePosition,
    /// This is cancelled when the batch is no longer wanted, so that it stops waiting for its turn.
    pub cancelled: CancellationToken,
}

impl CreateBatch {
    fn parallel(&self) -> usize {
        let of_type = |resource| {
            self.children
                .iter()
                .filter(|child| child.resource() == resource)
                .count()
        };
        let widest = children::types()
            .map(|type_| of_type(type_.resource))
            .max()
            .unwrap_or(1);
        (IN_FLIGHT_BYTES / (COPIES * self.size.text).max(1))
            .clamp(1, PARALLEL)
            .min(widest)
    }

    /// The batch's requests in flight, plus the MiB of memory that it takes. Large objects are thus sent fewer at a
    /// time. Otherwise the API server falls behind in passing them to its watchers, and drops those watchers, which
    /// must then list every pod again.
    pub fn weight(&self) -> usize {
        let bytes = self.size.decoded + self.parallel() * COPIES * self.size.text;
        self.parallel() + bytes / MIB
    }

    pub async fn run(
        &self,
        cluster: &impl Cluster,
        cache: &Mutex<Cache>,
        settings: &Settings,
        now: Moment,
    ) -> Result<(), ApiError> {
        let raw = match &self.raw {
            Some(raw) => raw.clone(),
            None => self.fetch(cluster).await?.into(),
        };
        let Some(job) = raw.read(settings) else {
            return Ok(());
        };
        // Labels change without a new generation, so the labels in a cached `RawJob` may be old.
        let owner = JobMeta {
            queue_labels: self.meta.queue_labels.clone(),
            ..raw.meta.clone()
        };
        let blueprint = Blueprint {
            job: &job,
            owner: &owner,
            ledger: &self.ledger,
            additions: &self.additions,
        };
        let executor = Executor {
            cluster,
            cache,
            key: &self.key,
            job: &job,
            owner: &owner,
            now,
        };
        executor.create_all(&self.children, &blueprint, self.parallel()).await;
        Ok(())
    }

    async fn fetch(&self, cluster: &impl Cluster) -> Result<RawJob, ApiError> {
        let meta = &self.meta;
        let request = Request::Get { name: &meta.name };
        let object = cluster.send(Resource::job(meta.kind), &meta.namespace, request).await?;
        if object.metadata.uid != meta.uid || object.metadata.generation != meta.generation {
            return Err(ApiError::new(
                ApiError::CONFLICT,
                "the job has changed since it was planned",
            ));
        }
        Ok(RawJob::new(meta.kind, object))
    }
}
