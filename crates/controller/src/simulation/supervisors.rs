//! Carries messages between the controller and the pods' supervisors, and lets those messages go astray.

use super::expectation::TrueEnding;
use super::history::Mishap;
use super::model::Model;
use super::run::Run;
use crate::fakes::FakePod;
use tfjob_supervisor::Effect;

impl Model {
    /// Checks a program that has just started.
    pub fn check_start(&mut self, name: &str) {
        let started = &self.pods[name];
        let mut alive = self
            .pods
            .values()
            .filter(|pod| pod.has_program() && !self.pods_that_lost_power.contains(&pod.uid));
        let holds = !started.has_program() || alive.all(|pod| pod.program_attempt() == started.program_attempt());
        self.oracle
            .require(holds, "programs of two attempts never run together");
    }

    fn obey_orders(&mut self, name: &str) {
        while self.pods[name].has_order() && !self.dead_nodes.contains(self.pods[name].node()) {
            let mut effect = None;
            self.change(name, |pod, now| effect = pod.obey_next_order(now));
            match effect {
                Some(Effect::Start) => self.check_start(name),
                Some(Effect::Stop) => _ = self.stranded.remove(&self.pods[name].uid),
                Some(Effect::ExitBetweenAttempts(_)) => self.tell(name, TrueEnding::Disrupted),
                Some(Effect::Exit(_)) | None => {}
            }
        }
    }

    /// Ends one of the programs that supervisors have told to stop. Returns whether there was one.
    pub fn finish_stopping(&mut self, number: u8, code: i32) -> bool {
        let chosen = self.choose(number, FakePod::is_stopping);
        chosen.map(|name| self.report_exit(&name, code, true)).is_some()
    }
}

impl Run {
    /// Delivers all messages, in both directions. Returns whether the job was woken.
    pub fn exchange_all(&self) -> bool {
        let model = self.model();
        let names = Vec::from_iter(
            model
                .pods
                .iter()
                .filter(|(_, pod)| pod.supervisor.is_some())
                .map(|(name, _)| name.clone()),
        );
        drop(model);
        names.iter().filter(|name| self.exchange(name)).count() > 0
    }

    fn exchange(&self, name: &str) -> bool {
        let model = &mut *self.model();
        model.obey_orders(name);
        let pod = model.pods.get_mut(name).unwrap();
        let has_power = !model.dead_nodes.contains(pod.node());
        pod.talk_to(&mut self.controller.cache.lock(), has_power, model.now)
    }

    /// Returns whether the job was woken.
    pub fn befall(&self, number: u8, mishap: Mishap) -> bool {
        let Some(name) = self.choose(number, |pod| pod.supervisor.is_some() && pod.is_running()) else {
            return false;
        };
        if let Mishap::IsQuick = mishap {
            return self.exchange(&name);
        }
        let model = &mut *self.model();
        let pod = model.pods.get_mut(&name).unwrap();
        let is_idle = !pod.has_program();
        let supervisor = pod.supervisor.as_mut().unwrap();
        match mishap {
            Mishap::Disconnects => return pod.hang_up(&mut self.controller.cache.lock()),
            Mishap::IsCutOff(is_cut_off) => supervisor.is_cut_off = is_cut_off,
            Mishap::GetsOldOrder(choice) => {
                let chosen = usize::from(choice).checked_rem(supervisor.past_orders.len());
                supervisor
                    .orders
                    .extend(chosen.map(|position| supervisor.past_orders[position]));
            }
            Mishap::Stops(code) => _ = model.finish_stopping(number, code),
            Mishap::GivesUp if is_idle && !supervisor.is_connected() => {
                model.change(&name, |pod, now| _ = (pod.give_up(now), pod.conclude()));
                if model.pods[&name].has_ended_between_attempts() {
                    model.tell(&name, TrueEnding::Disrupted);
                }
            }
            Mishap::GivesUp | Mishap::IsQuick => {}
        }
        false
    }
}
