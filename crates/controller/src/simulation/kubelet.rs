//! Models the nodes. Each ending is reported as a real kubelet would report it, and the oracle is told its true cause.

use super::expectation::{TrueEnding, role_of};
use super::history::NODES;
use super::model::Model;
use crate::fakes::FakePod;
use crate::resource::Resource;
use crate::time::{Moment, stamp};
use serde_json::json;

impl Model {
    /// Picks one of the pods that match `suits`, among those whose kubelet is alive.
    pub fn choose(&self, number: u8, suits: impl Fn(&FakePod) -> bool) -> Option<String> {
        let pods: Vec<_> = self
            .pods
            .values()
            .filter(|pod| !self.dead_nodes.contains(pod.node()) && suits(pod))
            .collect();
        Some(pods[usize::from(number).checked_rem(pods.len())?].name().to_owned())
    }

    pub fn choose_working(&self, number: u8) -> Option<String> {
        self.choose(number, |pod| pod.is_working() && !pod.is_deleting())
    }

    pub fn schedule(&self, pod: &mut FakePod) {
        let wanted = self.version as usize % NODES.len();
        let node = if self.dead_nodes.contains(NODES[wanted]) {
            0
        } else {
            wanted
        };
        pod.object["spec"]["nodeName"] = NODES[node].into();
        pod.skew = self.skews[node];
    }

    pub fn change(&mut self, name: &str, change: impl FnOnce(&mut FakePod, Moment)) {
        self.pods.get_mut(name).unwrap().change(self.now, change);
        self.publish(Resource::POD, name);
    }

    pub fn tell(&mut self, name: &str, truth: TrueEnding) {
        let serves = role_of(self.kind, &self.job["spec"], name)["restartPolicy"] == "Always";
        let pod = &self.pods[name];
        self.oracle.on_ending(pod, truth, serves, self.is_host(name));
        self.stranded.remove(&pod.uid);
        let last_words = match truth {
            TrueEnding::LostPeer => "RuntimeError: Connection closed by peer",
            TrueEnding::Exited(1) => "KeyError: 'label'",
            _ => "step 2",
        };
        self.last_words.insert(pod.uid.clone(), last_words);
        if truth != TrueEnding::LostPeer && (truth != TrueEnding::Exited(0) || serves) {
            self.strand_peers(name);
        }
    }

    /// With `is_final`, the pod's phase is reported along with the exit.
    pub fn exit(&mut self, name: &str, code: i32, is_final: bool) {
        self.tell(name, TrueEnding::Exited(code));
        self.report_exit(name, code, is_final);
    }

    pub fn report_exit(&mut self, name: &str, code: i32, is_final: bool) {
        self.change(name, |pod, now| {
            pod.exit(code, now);
            if is_final {
                pod.conclude();
            }
        });
    }

    pub fn exceed_limit(&mut self, name: &str, code: i32) {
        self.tell(name, TrueEnding::Killed(code));
        self.change(name, |pod, now| pod.exceed_limit(code, now));
    }

    /// The kubelet stops a program because of node pressure. [`Self::report_eviction`] reports the reason later.
    pub fn relieve_pressure(&mut self, name: &str) {
        self.tell(name, TrueEnding::Disrupted);
        self.change(name, |pod, now| {
            pod.add_event("Evicted", "The node was low on resource: memory.");
            pod.kill(0, now);
        });
    }

    pub fn report_eviction(&mut self, name: &str) {
        self.change(name, |pod, now| {
            pod.mark_disrupted("TerminationByKubelet", now);
            pod.conclude();
        });
    }

    pub fn reject(&mut self, name: &str) {
        self.tell(name, TrueEnding::Disrupted);
        self.change(name, |pod, _| {
            pod.reject("OutOfcpu", "Pod was rejected: Node didn't have enough resource")
        });
    }

    pub fn crash_sidecar(&mut self, name: &str) {
        self.change(name, |pod, _| {
            if let Some(sidecar) = pod.object["status"]["initContainerStatuses"]
                .get_mut(0)
                .filter(|init| init["name"] == "proxy")
            {
                sidecar["restartCount"] = (sidecar["restartCount"].as_i64().unwrap() + 1).into();
                sidecar["lastState"] = json!({"terminated": {"exitCode": 1}});
            }
        });
    }

    /// A terminating pod's program exits. If a finalizer keeps the pod, its `deletionTimestamp` is set again.
    pub fn stop(&mut self, name: &str, code: i32, has_finalizer: bool) {
        self.change(name, |pod, now| {
            if pod.is_running() {
                pod.exit(code, now);
            }
            pod.conclude();
        });
        if !has_finalizer {
            return self.remove(Resource::POD, name);
        }
        self.change(name, |pod, now| {
            pod.object["metadata"]["deletionTimestamp"] = json!(stamp(now + 1));
            pod.object["metadata"]["deletionGracePeriodSeconds"] = 0.into();
        });
    }

    /// The kubelet stops a pod whose deadline has passed.
    pub fn enforce_deadline(&mut self, name: &str) {
        self.change(name, |pod, now| {
            pod.kill(143, now);
            pod.reject(
                "DeadlineExceeded",
                "Pod was active on the node longer than the specified deadline",
            );
        });
    }

    pub fn pods_on(&self, node: &str) -> Vec<String> {
        let there = self
            .pods
            .values()
            .filter(|pod| pod.node() == node && !pod.has_stopped());
        there.map(|pod| pod.name().to_owned()).collect()
    }

    pub fn power_off(&mut self, node: &'static str) {
        let there = self.pods.values().filter(|pod| pod.node() == node);
        self.pods_that_lost_power.extend(there.map(|pod| pod.uid.clone()));
        if self.dead_nodes.insert(node) {
            for name in self.pods_on(node) {
                self.tell(&name, TrueEnding::Disrupted);
            }
        }
    }

    /// The control plane notices that a node is silent.
    pub fn notice(&mut self, node: &str) {
        if self.dead_nodes.contains(node) && self.report_node(node, "Unknown") {
            for name in self.pods_on(node) {
                self.change(&name, FakePod::mark_silent);
            }
        }
    }

    pub fn power_on(&mut self, node: &str) {
        if self.dead_nodes.remove(node) {
            self.report_node(node, "True");
            for name in self.pods_on(node) {
                if self.pods[&name].is_running() {
                    self.oracle.on_reboot(&self.pods[&name]);
                    self.stranded.remove(&self.pods[&name].uid);
                    self.change(&name, FakePod::reboot);
                }
            }
        }
    }

    /// Sets the node's Ready condition. Returns whether it changed.
    fn report_node(&mut self, node: &str, ready: &str) -> bool {
        let held = self.nodes.entry(node.into()).or_default();
        let is_news = held["status"]["conditions"][0]["status"] != ready;
        if is_news {
            let condition = json!({"type": "Ready", "status": ready, "lastTransitionTime": stamp(self.now)});
            *held = json!({"metadata": {"name": node}, "status": {"conditions": [condition]}});
            self.publish(Resource::NODE, node);
        }
        is_news
    }
}
