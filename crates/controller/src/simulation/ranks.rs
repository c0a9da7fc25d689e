//! Models what the programs do when they lose a peer.

use super::expectation::{TrueEnding, is_trainer};
use super::history::Ranks;
use super::model::Model;
use crate::fakes::FakePod;

impl Model {
    /// Whether the pod is a host: an MPIJob's worker, which only idles.
    pub fn is_host(&self, name: &str) -> bool {
        self.kind.profile().has_hosts() && name.contains("-worker-")
    }

    /// Marks the other running trainers as stranded: without this pod, they cannot finish.
    pub fn strand_peers(&mut self, name: &str) {
        if self.ranks == Ranks::Independent || !is_trainer(name) || !self.pods[name].is_working() {
            return;
        }
        let is_peer = |pod: &&FakePod| {
            pod.name() != name && is_trainer(pod.name()) && !self.is_host(pod.name()) && pod.is_working()
        };
        let peers = Vec::from_iter(self.pods.values().filter(is_peer).map(|pod| pod.uid.clone()));
        self.stranded.extend(peers);
    }

    pub fn is_stranded(&self, pod: &FakePod) -> bool {
        self.stranded.contains(&pod.uid) && pod.is_working() && !pod.is_deleting()
    }

    /// Lets every program that can finish do so. The controller must have caught up first.
    pub fn finish_work(&mut self) {
        let trainers = self.pods.keys().filter(|name| is_trainer(name)).count()
            + self
                .oracle
                .status
                .ledger
                .succeeded
                .values()
                .map(|indices| indices.0.len())
                .sum::<usize>();
        self.oracle.on_rest(trainers as i32);
        // A job that was scaled down to one trainer no longer restarts as a whole.
        let is_hung = self.pods.values().any(|pod| self.is_stranded(pod)) && !self.oracle.was_edited;
        self.oracle
            .require(!is_hung, "no rank is left hanging for a peer that has gone");
        while let Some(name) = self.choose(0, |pod| {
            pod.is_working() && !pod.name().contains("-ps-") && !self.is_host(pod.name())
        }) {
            self.exit(&name, 0, true);
        }
    }

    /// Checks that no container of an ended job is about to restart. It is called when the controller has caught up,
    /// just before the kubelets start the waiting containers.
    pub fn check_restarts_after_end(&mut self) {
        let awaits_restart = |pod: &FakePod| {
            pod.is_waiting()
                && !pod.is_deleting()
                && pod.object["status"]["containerStatuses"][0]["lastState"].is_object()
        };
        let holds = self.oracle.status.completion_time.is_none() || !self.pods.values().any(awaits_restart);
        self.oracle
            .require(holds, "once a job has ended, no program of it starts again");
    }

    /// Crashes one of the ranks that have lost a peer. Returns whether there was such a rank.
    pub fn crash_stranded(&mut self, number: u8) -> bool {
        let chosen = self.choose(number, |pod| self.ranks == Ranks::Crash && self.is_stranded(pod));
        if let Some(name) = &chosen {
            self.tell(name, TrueEnding::LostPeer);
            self.change(name, |pod, now| _ = (pod.exit(1, now), pod.conclude()));
        }
        chosen.is_some()
    }
}
