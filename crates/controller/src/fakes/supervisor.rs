//! A pod's supervisor. It has the real one's [`State`], and a connection whose messages wait until they are delivered.

use super::FakePod;
use crate::cache::Cache;
use crate::time::{Moment, When};
use serde_json::Value;
use std::collections::VecDeque;
use std::time::Duration;
use tfjob_api::json::items;
use tfjob_api::labels;
use tfjob_supervisor::protocol::{Exit, MAX_SILENCE, Order, Program};
use tfjob_supervisor::{Effect, Settings, State, markers};

const OUT_OF_MEMORY: i32 = 137;

#[derive(Clone, Debug)]
pub struct FakeSupervisor {
    settings: Settings,
    /// This is None until the container starts.
    state: Option<State>,
    /// When the state last changed.
    since: Option<Moment>,
    /// When the controller last heard anything on the present connection.
    connection: Option<Moment>,
    /// Whether the network drops all that it sends and is sent.
    pub is_cut_off: bool,
    pub orders: VecDeque<Order>,
    pub past_orders: Vec<Order>,
}

impl FakeSupervisor {
    pub(super) fn of(built: &Value) -> Option<Self> {
        let mut variables = items(&built["spec"]["containers"])
            .iter()
            .flat_map(|container| items(&container["env"]));
        let variable = variables.find(|variable| variable["name"] == Settings::VARIABLE)?;
        let settings: Settings = serde_json::from_str(variable["value"].as_str()?).unwrap();
        settings.takes_orders.then_some(Self {
            settings,
            state: None,
            since: None,
            connection: None,
            is_cut_off: false,
            orders: VecDeque::new(),
            past_orders: Vec::new(),
        })
    }

    pub fn is_connected(&self) -> bool {
        self.connection.is_some()
    }

    pub fn receive(&mut self, order: Order) {
        self.orders.push_back(order);
        self.past_orders.push(order);
    }

    /// The controller has died. The orders that it has sent may still arrive.
    pub fn lose_controller(&mut self) {
        self.connection = None;
    }
}

impl FakePod {
    pub(super) fn start_supervisor(&mut self) {
        if let Some(FakeSupervisor { settings, state, .. }) = &mut self.supervisor {
            state.get_or_insert(State::new(settings.attempt, settings.awaits_order));
        }
    }

    fn state(&self) -> Option<&State> {
        self.supervisor.as_ref()?.state.as_ref()
    }

    pub fn has_program(&self) -> bool {
        self.is_running() && self.state().is_none_or(State::has_program)
    }

    /// Whether its supervisor has told the program to stop.
    pub fn is_stopping(&self) -> bool {
        self.is_running()
            && self
                .state()
                .is_some_and(|state| state.report().program == Program::Stopping)
    }

    pub fn is_working(&self) -> bool {
        self.has_program() && !self.is_stopping()
    }

    /// The attempt that its program belongs to, or that it waits for.
    pub fn program_attempt(&self) -> u32 {
        let joined = self.object["metadata"]["annotations"][labels::JOINED_ATTEMPT].as_str();
        let created_for = joined.map_or(self.attempt(), |attempt| attempt.parse().unwrap());
        self.state().map_or(created_for, |state| {
            state.report().attempt - u32::from(self.is_stopping())
        })
    }

    pub(super) fn exit_under_supervisor(&mut self, code: i32, now: Moment) {
        let must_leave = self.is_deleting() || code == OUT_OF_MEMORY;
        self.change_state(now, |state| {
            let leaving = must_leave.then(|| state.leave()).flatten();
            let exit = Exit {
                code: code as u8,
                message: "last\nwords".into(),
            };
            if state.has_program() {
                state.note_end(exit, false)
            } else {
                leaving
            }
        });
    }

    /// The supervisor stops waiting for a process that SIGKILL does not end.
    pub fn get_stuck(&mut self, now: Moment) {
        self.change_state(now, |state| {
            state.note_end(
                Exit {
                    code: 137,
                    message: String::new(),
                },
                true,
            )
        });
    }

    /// The supervisor has run out of patience with a controller that does not answer.
    pub fn give_up(&mut self, now: Moment) {
        let since = self
            .supervisor
            .as_ref()
            .and_then(|supervisor| supervisor.since)
            .unwrap_or(now);
        if let Some(Effect::Exit(_)) = self.change_state(now, State::leave) {
            let held = markers::held_for(Duration::from_secs((now - since) as u64));
            self.main()["state"]["terminated"]["message"] = format!("last\nwords\n{held}").into();
        }
    }

    pub fn signal(&mut self, now: Moment) {
        self.change_state(now, State::note_signal);
    }

    pub fn has_ended_between_attempts(&self) -> bool {
        self.object["status"]["containerStatuses"][0]["state"]["terminated"]["message"] == markers::BETWEEN_ATTEMPTS
    }

    pub fn can_be_reached(&self) -> bool {
        self.is_running()
            && self
                .supervisor
                .as_ref()
                .is_some_and(|supervisor| !supervisor.is_cut_off)
    }

    /// Whether its program runs, and any supervisor that it has could say so.
    pub fn is_heard_working(&self) -> bool {
        self.is_working() && (self.supervisor.is_none() || self.can_be_reached())
    }

    pub fn has_order(&self) -> bool {
        self.can_be_reached()
            && self
                .supervisor
                .as_ref()
                .is_some_and(|supervisor| !supervisor.orders.is_empty())
    }

    pub fn obey_next_order(&mut self, now: Moment) -> Option<Effect> {
        let order = self.supervisor.as_mut()?.orders.pop_front()?;
        self.change_state(now, |state| state.obey(order))
    }

    /// Connects if need be, and gives the cache any new report. `has_power` is false on a dead node, whose connections
    /// only time out. Returns whether the job is woken.
    pub fn talk_to(&mut self, cache: &mut Cache, has_power: bool, now: Moment) -> bool {
        let (is_reachable, has_hung_up) = (has_power && self.can_be_reached(), has_power && !self.is_running());
        let Some(supervisor) = &mut self.supervisor else {
            return false;
        };
        let Some(state) = supervisor.state.as_ref().filter(|_| is_reachable) else {
            let is_over = |heard: Moment| has_hung_up || now - heard >= MAX_SILENCE.as_secs() as i64;
            return supervisor.connection.is_some_and(is_over) && self.hang_up(cache);
        };
        if supervisor.connection.is_none() && cache.disconnect_supervisor(&self.uid).is_err() {
            return false;
        }
        let since = *supervisor.since.get_or_insert(now);
        let time = When {
            by_server: since,
            by_node: Some(since + self.skew),
        };
        supervisor.connection = Some(now);
        cache
            .record_report(&self.uid, state.report(), time)
            .is_ok_and(|job| job.is_some())
    }

    /// The connection breaks, and the orders on their way are lost. Returns whether the job is woken.
    pub fn hang_up(&mut self, cache: &mut Cache) -> bool {
        let Some(supervisor) = &mut self.supervisor else {
            return false;
        };
        supervisor.orders.clear();
        supervisor.connection.take().is_some() && cache.disconnect_supervisor(&self.uid).is_ok()
    }

    fn change_state(&mut self, now: Moment, change: impl FnOnce(&mut State) -> Option<Effect>) -> Option<Effect> {
        let supervisor = self.supervisor.as_mut()?;
        let state = supervisor.state.as_mut()?;
        let before = state.report().clone();
        let effect = change(state);
        if *state.report() != before {
            supervisor.since = Some(now);
        }
        match &effect {
            Some(Effect::Exit(code)) => self.end_container((*code).into(), now),
            Some(Effect::ExitBetweenAttempts(exit)) => {
                self.end_container(exit.code.into(), now);
                self.main()["state"]["terminated"]["message"] = markers::BETWEEN_ATTEMPTS.into();
            }
            _ => {}
        }
        effect
    }
}
