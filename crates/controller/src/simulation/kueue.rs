//! Models what Kueue does with a Workload, and checks that the controller keeps the rules on quota.

use super::model::Model;
use crate::fakes::{FakePod, holds};
use crate::gang::kueue::WORKLOAD;
use crate::resource::Resource;
use crate::time::stamp;
use serde_json::{Value, json};
use tfjob_api::labels;

fn has_quota(workload: &Value) -> bool {
    workload["status"]["admission"].is_object() && !holds(workload, "Finished")
}

impl Model {
    fn workload(&self) -> Option<(String, Value)> {
        let mut workloads = self
            .child_objects
            .iter()
            .filter(|((resource, _), _)| *resource == WORKLOAD);
        workloads
            .next()
            .map(|((_, name), (_, workload))| (name.clone(), workload.clone()))
    }

    fn set_conditions(&mut self, name: &str, change: Value, conditions: &[(&str, &str)]) {
        let Some((_, workload)) = self.child_objects.get_mut(&(WORKLOAD, name.into())) else {
            return;
        };
        let mut all = workload["status"]["conditions"].as_array().cloned().unwrap_or_default();
        for (type_, status) in conditions {
            all.retain(|condition| condition["type"] != *type_);
            all.push(json!({"type": type_, "status": status, "reason": "Preempted", "message": "", "lastTransitionTime": stamp(self.now)}));
        }
        json_patch::merge(&mut workload["status"], &change);
        workload["status"]["conditions"] = all.into();
        self.publish(WORKLOAD, name);
    }

    pub fn admit_workload(&mut self) {
        let Some((name, workload)) = self
            .workload()
            .filter(|(_, workload)| !has_quota(workload) && !holds(workload, "Finished"))
        else {
            return;
        };
        // The pods that a deleted Workload left without quota are gone, so the rules on quota hold again.
        self.has_lost_workload &= !self.pods.is_empty();
        let sets = workload["spec"]["podSets"].as_array().into_iter().flatten();
        let assignments = Value::from_iter(sets.map(|set| json!({"name": set["name"], "flavors": {"cpu": "spot"}})));
        let admission = json!({"admission": {"clusterQueue": "all", "podSetAssignments": assignments}});
        self.set_conditions(
            &name,
            admission,
            &[("QuotaReserved", "True"), ("Admitted", "True"), ("Evicted", "False")],
        );
    }

    pub fn preempt_workload(&mut self) {
        if let Some((name, _)) = self.workload().filter(|(_, workload)| has_quota(workload)) {
            self.oracle.was_edited = true;
            self.set_conditions(&name, json!({}), &[("Evicted", "True")]);
        }
    }

    pub fn delete_workload(&mut self) {
        if let Some((name, _)) = self.workload() {
            self.oracle.was_edited = true;
            self.has_lost_workload = true;
            self.remove(WORKLOAD, &name);
        }
    }

    /// Changes the job's queue label, but only once the ledger records the queue. The controller cannot know of a label
    /// that was removed before it saw it. The chart's admission policy covers that case.
    pub fn relabel(&mut self, queue: Option<&str>) {
        if self.oracle.status.ledger.queue.is_some() {
            self.oracle.was_edited |= queue.is_some_and(|queue| !queue.is_empty());
            self.job["metadata"]["labels"] = queue.map_or(json!({}), |queue| json!({labels::KUEUE_QUEUE: queue}));
            self.publish(Resource::job(self.kind), "j");
        }
    }

    /// Removes the Workload's labels, but only once the ledger records its UID. Before that, an unlabelled Workload
    /// looks like someone else's, and still keeps the job from running.
    pub fn unlabel_workload(&mut self) {
        let record = self.oracle.status.ledger.queue.as_ref();
        let recorded = record.and_then(|record| record.workload_uid.as_ref());
        let found = self
            .child_objects
            .iter_mut()
            .find(|(_, (uid, _))| Some(uid) == recorded);
        if let Some(((_, name), (_, workload))) = found {
            workload["metadata"]["labels"] = json!({});
            let name = name.clone();
            self.publish(WORKLOAD, &name);
        }
    }

    /// Checks, after each request, that no pod runs without quota. This cannot be promised once someone else has
    /// deleted the Workload.
    pub fn check_quota(&mut self) {
        let is_stuck = |pod: &FakePod| pod.is_deleting() && self.pods_that_lost_power.contains(&pod.uid);
        let any_works = self.pods.values().any(|pod| pod.is_running() && !is_stuck(pod));
        let is_covered = self.workload().is_some_and(|(_, workload)| has_quota(&workload));
        self.oracle.require(
            !self.is_queued || !any_works || is_covered || self.has_lost_workload,
            "no pod works without quota",
        );
    }

    pub fn check_new_pod(&mut self, pod: &FakePod) {
        let is_covered = self.workload().is_some_and(|(_, workload)| has_quota(&workload)) || self.has_lost_workload;
        let is_placed = pod.object["spec"]["nodeSelector"]["pool"] == "spot";
        self.oracle.require(
            !self.is_queued || (is_covered && is_placed),
            "a pod is made only under an admission, and by its flavor",
        );
    }

    /// Whether a settled job holds quota if, and only if, it runs or has left pods running.
    pub fn is_quota_right(&self, is_running: bool) -> bool {
        let workload = self.workload().filter(|(_, workload)| has_quota(workload));
        let is_used = |workload| match is_running {
            true => holds(&workload, "PodsReady"),
            false => self.pods.values().any(|pod| !pod.has_stopped()),
        };
        !self.is_queued || workload.map_or(!is_running, |(_, workload)| is_used(workload))
    }
}
