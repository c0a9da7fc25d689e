//! In an episode, one fault hits a settled job and runs its course. The outcome and counts must be exactly as expected.

use super::expectation::TrueEnding;
use super::history::{Fault, NODES, Step};
use super::run::Run;
use crate::fakes::FakePod;
use crate::resource::Resource;

const REFUSAL_SECONDS: i64 = 300;
/// This many requests are enough to restart a job, and to retry a creation every 30 s.
const MAX_REQUESTS_WHILE_REFUSED: u32 = 100;

impl Run {
    /// Unless `is_watched`, no controller runs until the fault has run its course.
    pub fn play_episode(&mut self, pod: u8, fault: Fault, is_watched: bool, are_peers_first: bool) {
        let chosen = self.model().choose_working(pod);
        let Some(name) = chosen else { return };
        if self.expectation.is_over() {
            return;
        }
        self.have_peers_crashed = false;
        let endings = self.strike(&name, fault, is_watched, are_peers_first);
        self.crash_peers(is_watched);
        self.expect(&endings);
        if !is_watched {
            self.step(Step::Restart);
        }
        self.calm_down();
        let oracle = &mut self.controller.cluster.lock().oracle;
        let is_met = self.expectation.is_met_by(&oracle.status);
        oracle.require(
            is_met,
            &format!("after {fault:?} of {name}, the status is {:?}", self.expectation),
        );
    }

    fn expect(&mut self, endings: &[(String, TrueEnding)]) {
        let model = self.controller.cluster.lock();
        for (name, truth) in endings {
            self.expectation.learn(model.kind, &model.job, name, *truth);
        }
        self.expectation.has_lost_peers = self.have_peers_crashed;
        // Without logs, a crash that follows another may be the same bug in a second shard.
        let is_disruption = endings.iter().any(|(_, truth)| *truth == TrueEnding::Disrupted);
        if self.have_peers_crashed && (is_disruption || self.controller.settings.reads_logs) {
            self.expectation
                .learn_of_coupling(model.kind, &model.job, self.controller.settings.reads_logs);
        }
        if self.expectation.is_whole(model.kind, &model.job) {
            self.expectation.uncertain_disruptions = (endings.len() as i32 - 1).max(0);
        }
    }

    fn pause(&mut self, seconds: u16, is_watched: bool) {
        for step in [Step::Work, Step::Wait(seconds), Step::Work] {
            if is_watched || matches!(step, Step::Wait(_)) {
                self.step(step);
            }
        }
    }

    /// Crashes the ranks that have lost a peer, one by one, unless the operator has stopped them first.
    fn crash_peers(&mut self, is_watched: bool) {
        self.step(Step::Wait(1));
        while self.model().crash_stranded(0) {
            self.have_peers_crashed = true;
            self.pause(0, is_watched);
        }
    }

    /// Injects the fault. Returns the endings that the job's status must account for.
    fn strike(
        &mut self,
        name: &str,
        fault: Fault,
        is_watched: bool,
        are_peers_first: bool,
    ) -> Vec<(String, TrueEnding)> {
        // Without logs, only timestamps show which exit came first, and the nodes' clocks may be off.
        let lead = if self.controller.settings.reads_logs { 1 } else { 2 };
        let truth = match fault {
            Fault::Exit(code) => {
                self.model().tell(name, TrueEnding::Exited(code));
                // Only logs can show that such crashes came second. An MPI launcher's retry does not wait for them.
                if are_peers_first && self.controller.settings.reads_logs && !self.model().is_host(name) {
                    self.crash_peers(is_watched);
                }
                self.model().report_exit(name, code, false);
                self.pause(lead, is_watched);
                TrueEnding::Exited(code)
            }
            Fault::ExceedLimit(code) if self.model().has_limit => {
                self.model().exceed_limit(name, code);
                self.pause(2, is_watched);
                TrueEnding::Killed(code)
            }
            Fault::Pressure | Fault::ExceedLimit(_) => {
                self.model().relieve_pressure(name);
                if are_peers_first {
                    self.crash_peers(is_watched);
                }
                self.pause(2, is_watched);
                self.model().report_eviction(name);
                TrueEnding::Disrupted
            }
            Fault::Evict { code } | Fault::Delete { code } => {
                self.disrupt(name, matches!(fault, Fault::Evict { .. }));
                self.pause(3, is_watched);
                self.model().stop(name, code, true);
                TrueEnding::Disrupted
            }
            Fault::Vanish => {
                self.model().tell(name, TrueEnding::Disrupted);
                self.model().remove(Resource::POD, name);
                TrueEnding::Disrupted
            }
            Fault::Unlabel => {
                self.model().unlabel(name);
                return Vec::new();
            }
            Fault::SidecarCrash => {
                self.model().crash_sidecar(name);
                return Vec::new();
            }
            Fault::PowerCut { seconds } => return self.cut_power(name, seconds, is_watched),
            Fault::Refusal { resource, code } => {
                self.model().refusing = Some((resource, code));
                self.disrupt(name, true);
                self.crash_peers(true);
                self.endure_refusal();
                self.model().refusing = None;
                TrueEnding::Disrupted
            }
        };
        vec![(name.into(), truth)]
    }

    fn endure_refusal(&mut self) {
        let (end, requests) = {
            let model = self.model();
            (model.now + REFUSAL_SECONDS, model.requests)
        };
        while self.model().now < end {
            while let Some(name) = self.choose(0, FakePod::is_deleting) {
                self.model().stop(&name, 143, false);
            }
            while self.model().finish_stopping(0, 143) {}
            self.pause(10, true);
        }
        let model = &mut *self.model();
        let is_quiet = model.requests - requests <= MAX_REQUESTS_WHILE_REFUSED;
        model.oracle.require(is_quiet, "a job that is refused waits quietly");
    }

    fn cut_power(&mut self, name: &str, seconds: u16, is_watched: bool) -> Vec<(String, TrueEnding)> {
        let node = NODES
            .into_iter()
            .find(|node| *node == self.model().pods[name].node())
            .unwrap();
        if node == NODES[0] {
            return Vec::new();
        }
        let mut victims = self.model().pods_on(node);
        victims.retain(|name| self.model().pods[name].is_working());
        self.model().power_off(node);
        self.crash_peers(is_watched);
        self.pause(seconds.min(45), is_watched);
        if seconds > 45 {
            self.model().notice(node);
            self.pause(seconds - 45, is_watched);
        }
        self.model().power_on(node);
        victims.into_iter().map(|name| (name, TrueEnding::Disrupted)).collect()
    }
}
