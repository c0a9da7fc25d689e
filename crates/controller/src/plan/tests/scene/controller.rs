//! Runs the real cache, planner and executor against the scene.

use super::Scene;
use super::api_server::JOB_UID;
use crate::cache::{Cache, JobEntry, Key};
use crate::fakes::{self, FakePod};
use crate::gang::kueue::WORKLOAD;
use crate::metrics::Metrics;
use crate::object::Object;
use crate::observe::Rival;
use crate::plan::{self, Plan};
use crate::reconcile::Reconciler;
use crate::resource::Resource;
use crate::time::stamp;
use futures::FutureExt;
use parking_lot::Mutex;
use serde_json::json;
use std::sync::{Arc, LazyLock};
use tfjob_api::labels;

static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics::new(&Default::default()).unwrap());

fn key() -> Key {
    Key::new("ml", JOB_UID)
}

impl Scene {
    /// Returns the next plan, and does not carry it out.
    pub fn plan(&mut self) -> Plan {
        let now = self.now;
        let (job, observed) = self.with_controller(|controller| controller.observe(&key(), now).unwrap());
        plan::plan(&job, &observed, now)
    }

    /// Runs one pass and its batch of creations. Returns whether another pass is due at once.
    pub fn reconcile(&mut self) -> bool {
        let (now, hangs) = (stamp(self.now).0, self.do_creations_hang);
        let (next, has_created) = self.with_controller(|controller| {
            let mut next = controller.reconcile(&key(), now).now_or_never().unwrap();
            let batch = next.batch.take().filter(|_| !hangs);
            if let Some(batch) = &batch {
                controller.run_batch(batch, now).now_or_never().unwrap().unwrap();
                controller.end_batch(&key());
            }
            (next, batch.is_some())
        });
        self.wake_at = next.at.map(|time| time.as_second());
        has_created || !self.watch_events.is_empty() || next.at == Some(now)
    }

    /// What the controller remembers of the job.
    pub fn cached(&mut self) -> &mut JobEntry {
        self.deliver_watch_events();
        self.cache.entry(&key()).unwrap()
    }

    /// Adds another job to the namespace, which also waits for a quota or a name.
    pub fn add_rival(&mut self, rival: Rival) {
        self.deliver_watch_events();
        let job = fakes::read(&json!({"metadata": {"namespace": "ml"}}), &rival.uid, 1);
        self.cache.listed(Resource::job(self.kind), job);
        self.cache.set_rival(&Key::new("ml", &rival.uid), Some(rival));
    }

    /// A new controller starts, and lists what is in the cluster.
    pub fn restart_controller(&mut self) {
        self.running_settings = Some(Arc::new(self.settings.clone()));
        self.cache = Cache::new(self.running_settings.clone().unwrap());
        self.watch_events.clear();
        for supervisor in self.pods.values_mut().flat_map(|pod| &mut pod.supervisor) {
            supervisor.lose_controller();
        }
        self.publish_job();
        let is_labelled = |pod: &&FakePod| pod.object["metadata"]["labels"][labels::OPERATOR_NAME].is_string();
        let pods = self
            .pods
            .values()
            .filter(is_labelled)
            .map(|pod| (Resource::POD, pod.name().to_owned()));
        for (resource, name) in Vec::from_iter(pods.chain(self.child_objects.keys().cloned())) {
            if resource != WORKLOAD || self.can_list_workloads {
                self.publish(resource, &name, false);
            }
        }
        if self.can_list_workloads {
            self.cache.list_ended(WORKLOAD, &Default::default(), Some(0));
        }
        if self.watches_nodes {
            self.cache.list_ended(Resource::NODE, &Default::default(), Some(0));
            Vec::from_iter(self.lost_nodes.keys().copied())
                .into_iter()
                .for_each(|node| self.publish_lost_node(node));
        }
    }

    pub(super) fn publish_lost_node(&mut self, node: &str) {
        let condition =
            json!({"type": "Ready", "status": "Unknown", "lastTransitionTime": stamp(self.lost_nodes[node])});
        let object = json!({"metadata": {"name": node}, "status": {"conditions": [condition]}});
        self.watch_events
            .push((Resource::NODE, fakes::read(&object, node, 1), false));
    }

    pub(super) fn publish_job(&mut self) -> Object {
        if self.spec != self.published_job["spec"] {
            self.metadata["generation"] = (self.metadata["generation"].as_i64().unwrap_or(0) + 1).into();
        }
        self.published_job = self.job_object();
        self.publish(Resource::job(self.kind), "j", false)
    }

    /// Tests edit the job and the settings in place. This publishes the edits, and restarts the controller if the
    /// settings have changed.
    fn deliver_watch_events(&mut self) {
        if self.running_settings.as_deref() != Some(&self.settings) {
            self.restart_controller();
        } else if self.job_object() != self.published_job {
            self.publish_job();
        }
        while self.pods.values().any(FakePod::has_order) {
            self.each(FakePod::has_order, |scene, name| {
                scene.change(name, |pod, now| _ = (pod.obey_next_order(now), pod.conclude()))
            });
        }
        for (resource, object, is_deleted) in self.watch_events.drain(..) {
            self.cache.watched(resource, object, is_deleted);
        }
        for pod in self.pods.values_mut().filter(|pod| pod.supervisor.is_some()) {
            let has_power = !self.lost_nodes.contains_key(pod.node());
            pod.talk_to(&mut self.cache, has_power, self.now - self.skew);
        }
    }

    fn with_controller<T>(&mut self, act: impl FnOnce(&Reconciler<Mutex<&mut Self>>) -> T) -> T {
        self.deliver_watch_events();
        let controller = Reconciler {
            cache: std::mem::take(&mut self.cache).into(),
            settings: self.running_settings.clone().unwrap(),
            metrics: METRICS.clone(),
            cluster: Mutex::new(&mut *self),
        };
        let result = act(&controller);
        self.cache = controller.cache.into_inner();
        result
    }
}
