//! A history is a job and the steps that happen to it. This module generates and shrinks histories.

use super::expectation::{Scope, scope};
use super::specs::{self, pick};
use crate::children;
use crate::fakes;
use crate::gang::kueue::WORKLOAD;
use crate::resource::Resource;
use fastrand::Rng;
use serde_json::Value;
use std::fmt;
use tfjob_api::Kind;

/// The first node never loses power.
pub const NODES: [&str; 3] = ["node-0", "node-1", "node-2"];

/// What a program does when it loses a peer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ranks {
    /// Each rank works on a shard of its own, and carries on.
    Independent,
    /// The rank crashes, as it does under Gloo.
    Crash,
    /// The rank hangs, as it does under NCCL.
    Hang,
}

#[derive(Clone)]
pub struct History {
    pub kind: Kind,
    pub job: Value,
    pub ranks: Ranks,
    /// How far each node's clock is ahead of the API server's.
    pub skews: [i64; 3],
    /// How far the controller's clock is ahead of the API server's.
    pub controller_skew: i64,
    /// Whether the controller may watch nodes and read logs, as it may by default.
    pub has_all_rights: bool,
    /// Whether the job goes through Kueue.
    pub is_queued: bool,
    pub steps: Vec<Step>,
}

/// One step of a history. A pod's number picks among the pods that the step can apply to.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// One pass runs on whatever the cache holds. With `watching`, watches deliver between its requests.
    Pass {
        trouble: Option<(u8, Trouble)>,
        watching: bool,
    },
    /// One pass runs, but its creations, and any that are already waiting, are left until a later step.
    PassWithSlowBatch,
    /// The watches catch up, and the controller works until it has nothing to do now.
    Work,
    Deliver(Resource, u8),
    /// A watch expires, and its events are lost.
    Relist(Resource),
    Restart,
    Wait(u16),
    StartAll,
    /// With `is_final`, the kubelet reports the pod's phase along with the exit.
    Exit {
        pod: u8,
        code: i32,
        is_final: bool,
    },
    /// A rank that has lost a peer crashes.
    PeerCrash(u8),
    /// Every creation of this resource is rejected, until the next `Refuse` step.
    Refuse(Option<Resource>),
    Evict(u8),
    Delete(u8),
    /// A terminating pod's program exits with this code. The pod is then removed, unless it has a finalizer.
    Stop {
        pod: u8,
        code: i32,
        has_finalizer: bool,
    },
    Vanish(u8),
    ExceedLimit {
        pod: u8,
        code: i32,
    },
    Pressure(u8),
    Reject(u8),
    SidecarCrash(u8),
    PowerOff(&'static str),
    /// The control plane notices that a node is silent.
    Notice(&'static str),
    PowerOn(&'static str),
    EditTemplate,
    Admit,
    Preempt,
    DeleteWorkload,
    /// The job's queue label is set to this queue, or is removed.
    Relabel(Option<&'static str>),
    UnlabelWorkload,
    Suspend(bool),
    Scale(u8),
    /// Someone else writes to the job.
    Touch,
    Supervisor(u8, Mishap),
    Episode {
        pod: u8,
        fault: Fault,
        is_watched: bool,
        /// Whether the peers' crashes are reported before the fault that caused them, if that is possible.
        are_peers_first: bool,
    },
}

/// What happens to one pod's supervisor.
#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    /// It alone gets its orders and is heard, while the others' messages stay on their way.
    IsQuick,
    /// Its connection breaks, and the orders on their way are lost.
    Disconnects,
    IsCutOff(bool),
    /// It gets an order again that it was sent earlier.
    GetsOldOrder(u8),
    /// Its program, which it has told to stop, exits with this code.
    Stops(i32),
    /// It has no program and no connection, and exits.
    GivesUp,
}

/// The fault in an episode. Except in `Refusal`, a code is the program's exit code.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Exit(i32),
    ExceedLimit(i32),
    Pressure,
    Evict {
        code: i32,
    },
    Delete {
        code: i32,
    },
    Vanish,
    Unlabel,
    SidecarCrash,
    PowerCut {
        seconds: u16,
    },
    /// A pod is evicted while creations of this resource are rejected for minutes, with this HTTP status code.
    Refusal {
        resource: Resource,
        code: u16,
    },
}

/// What goes wrong with one request of a pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    Refused,
    /// The request takes effect, but the answer is an error.
    AnswerLost,
    /// The controller dies before it sends the request.
    Crash,
}

impl History {
    pub fn generate(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let kind = if rng.bool() {
            pick(rng, &Kind::defaults())
        } else {
            pick(rng, Kind::ALL)
        };
        let has_episodes = rng.u8(..3) == 0;
        // Between episodes, time passes until no timer is left.
        let has_deadlines = !has_episodes && rng.u8(..8) == 0;
        let job = specs::generate(rng, kind, has_deadlines);
        // Ranks hang only if the whole job restarts. Otherwise, only a crash shows the operator that they are coupled.
        let all_ranks = [Ranks::Independent, Ranks::Crash, Ranks::Crash, Ranks::Hang];
        let ranks = pick(rng, &all_ranks[..if scope(kind, &job) == Scope::Job { 4 } else { 3 }]);
        let mut steps = Vec::new();
        if has_episodes {
            steps.extend((0..rng.u8(1..6)).map(|_| Step::episode(rng)));
        } else {
            let edits = rng.bool();
            steps.extend(
                [Step::Work, Step::Admit, Step::Work, Step::StartAll]
                    .into_iter()
                    .take(rng.usize(..8)),
            );
            steps.extend((0..rng.u8(5..50)).map(|_| Step::generate(rng, kind, edits)));
        }
        let is_queued = rng.u8(..4) == 0;
        if is_queued && !matches!(steps.first(), Some(Step::Episode { .. })) {
            for _ in 0..rng.u8(..12) {
                let step = pick(
                    rng,
                    &[
                        Step::Admit,
                        Step::Admit,
                        Step::Admit,
                        Step::Preempt,
                        Step::Preempt,
                        Step::DeleteWorkload,
                        Step::Deliver(WORKLOAD, 1),
                        Step::Relist(WORKLOAD),
                    ],
                );
                steps.insert(rng.usize(..=steps.len()), step);
            }
        }
        let skews = [(); 3].map(|()| pick(rng, &[0, 0, -3, 3, -600, 600]));
        let controller_skew = pick(rng, &[0, 0, -3, 3, -600, 600]);
        let has_all_rights = rng.u8(..4) > 0;
        if is_queued && !has_episodes && rng.bool() {
            let edits = [None, None, Some(""), Some("team"), Some("other")].map(Step::Relabel);
            for _ in 0..rng.u8(1..5) {
                let step = if rng.u8(..3) == 0 {
                    Step::UnlabelWorkload
                } else {
                    pick(rng, &edits)
                };
                steps.insert(rng.usize(..=steps.len()), step);
            }
        }
        Self {
            kind,
            job,
            ranks,
            skews,
            controller_skew,
            has_all_rights,
            is_queued,
            steps,
        }
    }

    /// The same history for a supervised job, with mishaps between its random steps.
    pub fn supervised(mut self, seed: u64) -> Self {
        let rng = &mut Rng::with_seed(!seed);
        fakes::supervise(self.kind, &mut self.job["spec"]);
        if !self.kind.profile().has_hosts() && rng.u8(..4) > 0 {
            self.job["spec"]["runPolicy"]["restartScope"] = "Job".into();
        }
        if !matches!(self.steps.first(), Some(Step::Episode { .. })) {
            for _ in 0..rng.u8(..40) {
                let step = Step::under_supervisors(rng);
                self.steps.insert(rng.usize(..=self.steps.len()), step);
            }
            if rng.u8(..4) > 0 {
                self.steps
                    .splice(..0, [Step::Work, Step::Admit, Step::Work, Step::StartAll]);
            }
        }
        self
    }

    /// Drops steps for as long as the history still fails.
    pub fn shrink(mut self, fails: impl Fn(&Self) -> bool) -> Self {
        let without = |history: &Self, position| {
            let mut shorter = history.clone();
            shorter.steps.remove(position);
            shorter
        };
        while let Some(shorter) = (0..self.steps.len())
            .rev()
            .map(|position| without(&self, position))
            .find(&fails)
        {
            self = shorter;
        }
        self
    }
}

/// Picks the resource whose creations are rejected. Pods are picked most often.
fn refused_resource(rng: &mut Rng) -> Resource {
    let others = Vec::from_iter(children::types().map(|type_| type_.resource));
    if rng.bool() { Resource::POD } else { pick(rng, &others) }
}

impl Step {
    fn under_supervisors(rng: &mut Rng) -> Self {
        let mishap = match rng.u8(..20) {
            0..4 => return Self::Work,
            4..6 => {
                return Self::Exit {
                    pod: rng.u8(..6),
                    code: pick(rng, &[0, 1, 143]),
                    is_final: true,
                };
            }
            6 => return Self::Wait(pick(rng, &[3, 20])),
            7..10 => Mishap::IsQuick,
            10 => Mishap::Disconnects,
            11..13 => Mishap::IsCutOff(rng.bool()),
            13 => Mishap::GetsOldOrder(rng.u8(..)),
            14 => Mishap::GivesUp,
            _ => Mishap::Stops(pick(rng, &[0, 143])),
        };
        Self::Supervisor(rng.u8(..6), mishap)
    }

    fn episode(rng: &mut Rng) -> Self {
        let code = pick(rng, &[0, 0, 1, 143]);
        let fault = match rng.u8(..15) {
            0..4 => Fault::Exit(pick(rng, &[0, 0, 1, 42, 137, 143])),
            4..6 => Fault::ExceedLimit(code),
            6 => Fault::Pressure,
            7 => Fault::Evict { code },
            8 => Fault::Delete { code },
            9 => Fault::Vanish,
            10 => Fault::Unlabel,
            11 => Fault::SidecarCrash,
            12 => Fault::Refusal {
                resource: refused_resource(rng),
                code: pick(rng, &[403, 422]),
            },
            _ => Fault::PowerCut {
                seconds: pick(rng, &[10, 50, 120]),
            },
        };
        Self::Episode {
            pod: rng.u8(..6),
            fault,
            is_watched: rng.bool(),
            are_peers_first: rng.bool(),
        }
    }

    fn generate(rng: &mut Rng, kind: Kind, edits: bool) -> Self {
        let pod = rng.u8(..6);
        let watched = [
            Resource::POD,
            Resource::POD,
            Resource::SERVICE,
            Resource::NODE,
            Resource::job(kind),
        ];
        match rng.u8(..if edits { 63 } else { 56 }) {
            0..2 => Self::PassWithSlowBatch,
            2..4 => Self::Pass {
                trouble: None,
                watching: rng.bool(),
            },
            4..10 => {
                let trouble = pick(rng, &[Trouble::Refused, Trouble::AnswerLost, Trouble::Crash]);
                Self::Pass {
                    trouble: Some((pick(rng, &[0, 0, 1, 1, 2, 3, 4, 6]), trouble)),
                    watching: rng.bool(),
                }
            }
            10..14 => Self::Work,
            14..21 => Self::Deliver(pick(rng, &watched), pick(rng, &[1, 2, 99])),
            21 => Self::Relist(pick(rng, &watched)),
            22 => Self::Restart,
            23..27 => Self::Wait(pick(rng, &[1, 2, 3, 10, 700])),
            27..30 => Self::StartAll,
            30..35 => Self::Exit {
                pod,
                code: pick(rng, &[0, 0, 0, 1, 42, 137, 137, 137]),
                is_final: rng.u8(..4) > 0,
            },
            35 => Self::Evict(pod),
            36 => Self::Delete(pod),
            37..41 => Self::Stop {
                pod,
                code: pick(rng, &[0, 143]),
                has_finalizer: rng.u8(..4) == 0,
            },
            41 => Self::Vanish(pod),
            42 => Self::Admit,
            43 => Self::Touch,
            44 => Self::ExceedLimit {
                pod,
                code: pick(rng, &[0, 143]),
            },
            45 => pick(rng, &[Self::Pressure(pod), Self::Reject(pod), Self::SidecarCrash(pod)]),
            46..48 => Self::PowerOff(pick(rng, &NODES[1..])),
            48..50 => Self::Notice(pick(rng, &NODES[1..])),
            50 => Self::PowerOn(pick(rng, &NODES[1..])),
            51..55 => Self::PeerCrash(pod),
            55 => Self::Refuse(rng.bool().then(|| refused_resource(rng))),
            56..60 => Self::Suspend(rng.bool()),
            60 => Self::EditTemplate,
            _ => Self::Scale(rng.u8(1..5)),
        }
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}", self.kind, self.job)?;
        writeln!(
            f,
            "ranks: {:?}, skews {:?} and {}, all rights: {}, queued: {}",
            self.ranks, self.skews, self.controller_skew, self.has_all_rights, self.is_queued
        )?;
        self.steps.iter().try_for_each(|step| writeln!(f, "  {step:?}"))
    }
}
