//! Checks whether a token belongs to one of a job's own pods.

use crate::JobRef;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::time::{Duration, Instant};
use tfjob_api::progress;
use tfjob_serving::{Allowance, Peer};
use tokio::sync::Semaphore;

/// How long a valid token is remembered, and so how long the token of a deleted pod may go on working.
const TTL: Duration = Duration::from_secs(60);
const MAX_REMEMBERED: usize = 10_000;
const PARALLEL: usize = 8;
/// The limit for each client address. A TokenReview is a request to the API server, and any client can cause one.
const REVIEWS_A_SECOND: usize = 50;

pub enum Verdict {
    /// The token is valid for the job with this UID.
    Job(String),
    Invalid,
    /// The sender has caused too many TokenReviews, and must wait until this time.
    Unchecked(tokio::time::Instant),
}

pub struct Tokens {
    client: kube::Client,
    /// The UID of the job for which each token was found valid, and when it was checked.
    known: Mutex<HashMap<(JobRef, String), (String, Instant)>>,
    allowance: Allowance<Peer>,
    reviews: Semaphore,
}

impl Tokens {
    pub fn new(client: kube::Client) -> Self {
        Self {
            client,
            known: Mutex::default(),
            allowance: Allowance::new(REVIEWS_A_SECOND),
            reviews: Semaphore::new(PARALLEL),
        }
    }

    pub async fn check(&self, job_ref: &JobRef, peer: Peer, token: &str) -> anyhow::Result<Verdict> {
        let key = (job_ref.clone(), token.to_owned());
        if let Some((uid, _)) = self.known.lock().get(&key).filter(|(_, time)| time.elapsed() < TTL) {
            return Ok(Verdict::Job(uid.clone()));
        }
        if let Err(renewal) = self.allowance.spend(peer, 1) {
            return Ok(Verdict::Unchecked(renewal));
        }
        let _turn = self.reviews.acquire().await;
        let Some(uid) = self.review(job_ref, token).await? else {
            return Ok(Verdict::Invalid);
        };
        let mut known = self.known.lock();
        known.retain(|_, (_, time)| time.elapsed() < TTL);
        if known.len() < MAX_REMEMBERED {
            known.insert(key, (uid.clone(), Instant::now()));
        }
        Ok(Verdict::Job(uid))
    }

    /// Returns the job's UID if the token is valid for that job. Any pod can ask for a token with any audience, so the
    /// pod that the token is bound to must belong to the job too.
    async fn review(&self, job_ref: &JobRef, token: &str) -> anyhow::Result<Option<String>> {
        let audience = progress::audience(job_ref.kind, &job_ref.namespace, &job_ref.name);
        let bound = tfjob_trust::review(&self.client, token, &audience).await?;
        let Some(bound) = bound.filter(|bound| bound.namespace == job_ref.namespace) else {
            return Ok(None);
        };

        let pods = Api::<Pod>::namespaced(self.client.clone(), &job_ref.namespace);
        let pod = pods.get_metadata_opt(&bound.name).await?.map(|pod| pod.metadata);
        let owners = pod
            .filter(|pod| pod.uid.as_ref() == Some(&bound.uid))
            .and_then(|pod| pod.owner_references);
        let job = owners.into_iter().flatten().find(|owner| {
            owner.controller == Some(true) && owner.kind == job_ref.kind.profile().kind && owner.name == job_ref.name
        });
        Ok(job.map(|job| job.uid))
    }
}
