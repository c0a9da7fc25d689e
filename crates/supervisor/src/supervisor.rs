//! Carries out what [`State`] asks for, until the container is to end.

use crate::container::Container;
use crate::link::{DatedReport, Link};
use crate::output::Output;
use crate::processes::{Processes, Swept};
use crate::socket;
use anyhow::anyhow;
use futures::stream::{self, LocalBoxStream, select_all};
use futures::{FutureExt, StreamExt};
use rustix::process::Signal;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::Command;
use std::time::Duration;
use tfjob_supervisor::protocol::{Exit, FromController, Program};
use tfjob_supervisor::{Effect, Settings, State, markers};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout};

/// An image may name any of these as its stop signal, and a user may send any with `kubectl exec`.
const FORWARDED: [Signal; 8] = [
    Signal::TERM,
    Signal::INT,
    Signal::QUIT,
    Signal::HUP,
    Signal::USR1,
    Signal::USR2,
    Signal::WINCH,
    Signal::POWER,
];
const KILLED: u8 = 137;
/// How long output is still passed on when a process that cannot be killed may be keeping the pipes open.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

enum Event {
    Signal(Signal),
    Message(FromController),
}

struct Supervisor<'a> {
    settings: Settings,
    command: &'a [OsString],
    state: State,
    container: Container,
    processes: Processes,
    output: Output,
    events: LocalBoxStream<'static, Event>,
    reports: watch::Sender<DatedReport>,
    started: Instant,
    last_answer: Option<Instant>,
    /// Whether the running program has had SIGTERM.
    is_terminating: bool,
}

/// Returns the container's exit code.
pub async fn supervise(settings: Settings, command: &[OsString]) -> anyhow::Result<u8> {
    let mut supervisor = Supervisor::new(settings, command)?;
    let mut effect = (!supervisor.settings.awaits_order).then_some(Effect::Start);
    loop {
        effect = match effect {
            Some(Effect::Start) => supervisor.run_program().await?,
            Some(Effect::Exit(code)) => return Ok(code),
            Some(Effect::ExitBetweenAttempts(exit)) => {
                supervisor.container.mark_end(&exit.message, markers::BETWEEN_ATTEMPTS);
                return Ok(exit.code);
            }
            Some(Effect::Stop) | None => supervisor.wait().await,
        };
    }
}

impl<'a> Supervisor<'a> {
    fn new(settings: Settings, command: &'a [OsString]) -> io::Result<Self> {
        let mut state = State::new(settings.attempt, settings.awaits_order);
        let (reports, output) = (watch::Sender::new(DatedReport::now(state.report())), Output::default());
        let (received, mut messages) = mpsc::unbounded_channel();
        let mut events = vec![
            stream::poll_fn(move |context| messages.poll_recv(context))
                .map(Event::Message)
                .boxed(),
        ];
        for forwarded in FORWARDED {
            let mut arrivals = signal(SignalKind::from_raw(forwarded.as_raw()))?;
            let arrivals = stream::poll_fn(move |context| arrivals.poll_recv(context));
            events.push(arrivals.map(move |()| Event::Signal(forwarded)).boxed());
        }
        let link = Link {
            controller: settings.controller.clone(),
            reports: reports.subscribe(),
            received,
            output: output.clone(),
        };
        tokio::spawn(async { link.keep().await.inspect_err(|error| say(&format!("{error:#}"))) });
        if let Err(error) = socket::serve(&settings.socket) {
            say(&format!("`kubectl train stacks` will not work: {error}"));
        }
        if !settings.takes_orders {
            state.leave();
        }
        Ok(Self {
            container: Container::new(&settings),
            processes: Processes::new()?,
            events: select_all(events).boxed_local(),
            started: Instant::now(),
            last_answer: None,
            is_terminating: false,
            settings,
            command,
            state,
            output,
            reports,
        })
    }

    /// Runs one attempt's program, until it and all of its descendants have ended.
    async fn run_program(&mut self) -> anyhow::Result<Option<Effect>> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env_remove(Settings::VARIABLE);
        let relays = self.output.attach(&mut command)?;
        let attempt = self.state.report().attempt;
        let is_restart_in_place = attempt > self.settings.attempt || self.settings.awaits_order;
        if is_restart_in_place {
            self.container.clear();
            command.env("JOB_ATTEMPT", attempt.to_string());
            let _ = io::stderr().write_all(markers::attempt_begins(attempt).as_bytes());
        }
        self.processes
            .spawn(command)
            .map_err(|error| cannot_start(&self.command[0].to_string_lossy(), &error))?;
        self.is_terminating = false;

        let code = self.await_exit().await;
        let limit = Duration::from_secs(self.settings.kill_seconds);
        let swept = timeout(limit, self.processes.sweep()).await;
        match swept {
            Ok(Swept::All) => _ = timeout(limit, relays.finish()).await,
            Ok(Swept::AllButAnotherUsers) => {
                let _ = timeout(LAST_OUTPUT, relays.finish()).await;
                self.state.leave();
            }
            Err(_) => {}
        }
        // A signal to all of the container's processes may have ended the program before the supervisor saw its own.
        while let Some(Some(event)) = self.events.next().now_or_never() {
            self.respond(event);
        }
        if self.container.has_run_out_of_memory() {
            self.state.leave();
        }
        let message = self.container.termination_message(code, &self.output);
        Ok(self.state.note_end(Exit { code, message }, swept.is_err()))
    }

    /// Returns the main process's exit code. If that process outlasts its grace, it is left for the sweep to kill.
    async fn await_exit(&mut self) -> u8 {
        let mut grace_ends = None;
        loop {
            self.publish();
            tokio::select! {
                code = self.processes.next_exit() => return code,
                () = sleep_until(grace_ends.unwrap_or(self.started)), if grace_ends.is_some() => return KILLED,
                Some(event) = self.events.next() => if self.respond(event) == Some(Effect::Stop) {
                    self.forward(Signal::TERM);
                    grace_ends = Instant::now().checked_add(Duration::from_secs(self.settings.grace_seconds));
                },
            }
        }
    }

    /// Waits, with no program running, until there is something to do.
    async fn wait(&mut self) -> Option<Effect> {
        let idle_since = Instant::now();
        loop {
            self.publish();
            // Where the network has never let the supervisor through, there is no reason to wait any longer.
            let silent_since = self.last_answer.map_or(self.started, |answer| answer.max(idle_since));
            tokio::select! {
                _ = self.processes.next_exit() => {}
                () = sleep_until(silent_since + Duration::from_secs(self.settings.patience_seconds)) => {
                    if let Program::Exited(exit) = &self.state.report().program {
                        self.container.mark_end(&exit.message, &markers::held_for(idle_since.elapsed()));
                    }
                    return self.state.leave();
                }
                Some(event) = self.events.next() => if let Some(effect) = self.respond(event) {
                    return Some(effect);
                },
            }
        }
    }

    fn respond(&mut self, event: Event) -> Option<Effect> {
        match event {
            Event::Signal(signal) => {
                self.forward(signal);
                self.state.note_signal()
            }
            Event::Message(message) => {
                self.last_answer = Some(Instant::now());
                let FromController::Order(order) = message else {
                    return None;
                };
                self.state.obey(order)
            }
        }
    }

    /// The kubelet and the controller may both ask for a stop. A second SIGTERM could cut a checkpoint short.
    fn forward(&mut self, signal: Signal) {
        if signal != Signal::TERM || !std::mem::replace(&mut self.is_terminating, true) {
            self.processes.signal(signal);
        }
    }

    fn publish(&self) {
        if self.reports.borrow().report != *self.state.report() {
            self.reports.send_replace(DatedReport::now(self.state.report()));
        }
    }
}

/// This has the words of a container runtime, which people and `kubectl train why` know.
fn cannot_start(program: &str, error: &io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::NotFound if !program.contains('/') => {
            anyhow!("exec: {program:?}: executable file not found in $PATH")
        }
        _ => anyhow!("exec {program}: {}", error.to_string().to_lowercase()),
    }
}

fn say(message: &str) {
    let _ = writeln!(io::stderr(), "tfjob-supervisor: {message}");
}
