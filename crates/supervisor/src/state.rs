//! How a supervisor responds to orders and to its program. This does no I/O, so the controller's simulation runs it too.

use crate::protocol::{Exit, Order, Program, Report};

/// The code of a program that SIGTERM has ended.
const TERMINATED: u8 = 143;

#[derive(Clone, Debug)]
pub struct State {
    report: Report,
    /// Whether the container is to end as soon as no program runs.
    is_leaving: bool,
    last_exit: Option<Exit>,
}

/// What the supervisor must do next.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Start,
    Stop,
    /// End the container with the code of a program that was left to end by itself.
    Exit(u8),
    /// End the container, and say that this code is no program's result. The message is that of the last program.
    ExitBetweenAttempts(Exit),
}

impl State {
    /// Unless the supervisor `awaits_order`, its program is to be started at once.
    pub fn new(attempt: u32, awaits_order: bool) -> Self {
        let program = if awaits_order {
            Program::Ready(None)
        } else {
            Program::Running
        };
        Self {
            report: Report {
                attempt,
                program,
                is_stuck: false,
                is_signalled: false,
            },
            is_leaving: false,
            last_exit: None,
        }
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn has_program(&self) -> bool {
        matches!(self.report.program, Program::Running | Program::Stopping)
    }

    /// An order that is repeated, or that comes after a later one, has no effect.
    pub fn obey(&mut self, order: Order) -> Option<Effect> {
        let report = &mut self.report;
        match order {
            Order::Prepare(attempt) if attempt > report.attempt => {
                report.attempt = attempt;
                let was_running = report.program == Program::Running;
                report.program = match report.program {
                    Program::Running | Program::Stopping => Program::Stopping,
                    Program::Ready(_) | Program::Exited(_) => Program::Ready(None),
                };
                was_running.then_some(Effect::Stop)
            }
            Order::Start(attempt)
                if attempt == report.attempt && matches!(report.program, Program::Ready(_)) && !report.is_stuck =>
            {
                report.program = Program::Running;
                Some(Effect::Start)
            }
            Order::Release => self.leave(),
            Order::Prepare(_) | Order::Start(_) => None,
        }
    }

    /// Has the container end along with the program, so that the pod's own status says how the program ended.
    pub fn leave(&mut self) -> Option<Effect> {
        self.is_leaving = true;
        (!self.has_program()).then(|| self.exit())
    }

    /// The kubelet may be stopping the pod, and only the pod's status can say whether it is, and why.
    pub fn note_signal(&mut self) -> Option<Effect> {
        self.report.is_signalled = true;
        self.leave()
    }

    /// Records that the program has ended. `is_stuck` means that some process could not be killed.
    pub fn note_end(&mut self, exit: Exit, is_stuck: bool) -> Option<Effect> {
        self.last_exit = Some(exit.clone());
        self.report.is_stuck = is_stuck;
        self.report.program = match self.report.program {
            Program::Running => Program::Exited(exit),
            _ => Program::Ready(Some(exit)),
        };
        self.is_leaving.then(|| self.exit())
    }

    fn exit(&self) -> Effect {
        if let Program::Exited(exit) = &self.report.program {
            return Effect::Exit(exit.code);
        }
        // A pod whose work is not done must never look as if it had succeeded.
        let last = self.last_exit.clone();
        let code = last.as_ref().map(|exit| exit.code).filter(|code| *code != 0);
        Effect::ExitBetweenAttempts(Exit {
            code: code.unwrap_or(TERMINATED),
            message: last.map(|exit| exit.message).unwrap_or_default(),
        })
    }
}
