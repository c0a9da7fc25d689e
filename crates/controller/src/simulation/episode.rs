//! One fault strikes a job at rest, runs its course, and must leave exactly the expected outcome and counts.

use super::expectation::Truth;
use super::history::{Fault, Step};
use super::kubelet::NODES;
use super::run::Run;
use crate::fakes::FakePod;
use crate::resource::Resource;

impl Run {
    /// Unless `is_watched`, no controller runs until the fault has run its course.
    pub fn play_episode(&mut self, pod: u8, fault: Fault, is_watched: bool) {
        let chosen = self.model().choose_working(pod);
        let Some(name) = chosen else { return };
        if self.expectation.is_over() {
            return;
        }
        for (name, truth) in self.strike(&name, fault, is_watched) {
            let model = self.controller.cluster.lock();
            self.expectation.learn(model.kind, &model.job["spec"], &name, truth);
        }
        if !is_watched {
            self.step(Step::Restart);
        }
        self.calm_down();
        let oracle = &mut self.model().oracle;
        let is_met = self.expectation.is_met_by(&oracle.status);
        oracle.require(
            is_met,
            &format!("after {fault:?} of {name}, the status is {:?}", self.expectation),
        );
    }

    fn pause(&mut self, seconds: u16, is_watched: bool) {
        for step in [Step::Work, Step::Wait(seconds), Step::Work] {
            if is_watched || matches!(step, Step::Wait(_)) {
                self.step(step);
            }
        }
    }

    /// Returns the endings that the job must answer for.
    fn strike(&mut self, name: &str, fault: Fault, is_watched: bool) -> Vec<(String, Truth)> {
        let truth = match fault {
            Fault::Exit(code) => {
                self.model().exit(name, code, false);
                self.pause(1, is_watched);
                Truth::Exited(code)
            }
            Fault::PassLimit(code) if self.model().has_limit => {
                self.model().pass_limit(name, code);
                Truth::Killed(code)
            }
            Fault::Pressure | Fault::PassLimit(_) => {
                self.model().relieve_pressure(name);
                self.pause(2, is_watched);
                self.model().name_eviction(name);
                Truth::Disrupted
            }
            Fault::Evict { code } | Fault::Delete { code } => {
                self.disrupt(name, matches!(fault, Fault::Evict { .. }));
                self.pause(3, is_watched);
                self.model().stop(name, code, true);
                Truth::Disrupted
            }
            Fault::Vanish => {
                self.model().tell(name, Truth::Disrupted);
                self.model().remove(Resource::POD, name);
                Truth::Disrupted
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
        };
        vec![(name.into(), truth)]
    }

    fn cut_power(&mut self, name: &str, seconds: u16, is_watched: bool) -> Vec<(String, Truth)> {
        let node = NODES
            .into_iter()
            .find(|node| *node == self.model().pods[name].node())
            .unwrap();
        if node == NODES[0] {
            return Vec::new();
        }
        let mut victims = self.model().pods_on(node);
        self.model().power_off(node);
        if self.model().job["spec"]["runPolicy"]["restartScope"] == "Job" {
            // The peers lose their connections, and crash.
            victims.truncate(1);
            while let Some(peer) = self.choose(0, FakePod::is_running) {
                self.model().exit(&peer, 1, true);
            }
        }
        self.pause(seconds.min(45), is_watched);
        if seconds > 45 {
            self.model().notice(node);
            self.pause(seconds - 45, is_watched);
        }
        self.model().power_on(node);
        victims.into_iter().map(|name| (name, Truth::Disrupted)).collect()
    }
}
