//! A job, and what happens to it.

use crate::cluster::Resource;
use crate::fakes;
use fastrand::Rng;
use serde_json::{Value, json};
use std::fmt;
use tfjob_api::Kind;

#[derive(Clone)]
pub struct History {
    pub kind: Kind,
    pub spec: Value,
    pub steps: Vec<Step>,
}

/// A number picks among the pods that the step can apply to.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// One pass, from whatever the cache holds. `watching` lets watches deliver between its requests.
    Pass {
        trouble: Option<(u8, Trouble)>,
        watching: bool,
    },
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
    Evict(u8),
    Delete(u8),
    /// A terminating pod's program exits with this code, and the pod goes.
    Stop {
        pod: u8,
        code: i32,
    },
    Vanish(u8),
    Admit,
    Suspend(bool),
    Scale(u8),
    /// Someone else writes to the job.
    Touch,
}

/// What happens at a pass's nth request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    Refused,
    /// It takes effect, but the answer is an error.
    AnswerLost,
    /// The controller dies before sending it.
    Crash,
}

impl History {
    pub fn generate(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let kind = Kind::ALL[rng.usize(..2)];
        let whole_job = rng.u8(..3) == 0;
        let others: &[&str] = match kind {
            Kind::TFJob if whole_job => &["Chief", "PS"],
            Kind::TFJob => &["Chief", "PS", "Evaluator"],
            _ => &["Master"],
        };
        let mut roles = format!("Worker={}:{}", rng.u8(1..4), pick(rng, &["Never", "OnFailure", "ExitCode"]));
        for role in others {
            let policies: &[&str] =
                if *role == "PS" { &["Always", "Never"] } else { &["Never", "OnFailure", "ExitCode"] };
            if rng.u8(..5) < 2 {
                roles += &format!(" {role}=1:{}", pick(rng, policies));
            }
        }
        let rule = |action, code| json!({"action": action, "onExitCodes": {"operator": "In", "values": [code]}});
        let extra = json!({
            "successPolicy": pick(rng, &["", "ChiefWorker", "AllWorkers", "AllWorkers"]),
            "schedulerName": pick(rng, &["", "", "", "volcano", "kube-batchd"]),
            "elasticPolicy": (rng.u8(..4) == 0).then(|| json!({"metrics": [{}]})),
            "runPolicy": {
                "restartScope": if whole_job { "Job" } else { "Replica" },
                "backoffLimit": rng.bool().then(|| rng.u8(..4)),
                "cleanPodPolicy": pick(rng, &["Running", "All", "None"]),
                "cleanPodGraceSeconds": pick(rng, &[0, 60]),
                "services": pick(rng, &["PerReplica", "PerJob"]),
                "podFailurePolicy": (rng.u8(..4) == 0).then(|| json!({"rules": [rule("Count", 1), rule("FailJob", 42)]})),
            },
        });
        let edits = rng.bool();
        let opening = [Step::Work, Step::Admit, Step::Work, Step::StartAll].into_iter().take(rng.usize(..8));
        let steps = opening.chain((0..rng.u8(5..50)).map(|_| Step::generate(rng, edits))).collect();
        Self { kind, spec: fakes::spec(kind, &roles, extra), steps }
    }

    /// Drops steps for as long as the history still fails.
    pub fn shrink(mut self, fails: impl Fn(&Self) -> bool) -> Self {
        let without = |history: &Self, position| {
            let mut shorter = history.clone();
            shorter.steps.remove(position);
            shorter
        };
        while let Some(shorter) = (0..self.steps.len()).rev().map(|position| without(&self, position)).find(&fails) {
            self = shorter;
        }
        self
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Step {
    fn generate(rng: &mut Rng, edits: bool) -> Self {
        let pod = rng.u8(..6);
        let watched = [
            Resource::Pod,
            Resource::Pod,
            Resource::Service,
            Resource::Job(Kind::TFJob),
            Resource::Job(Kind::PyTorchJob),
        ];
        match rng.u8(..if edits { 50 } else { 44 }) {
            0..4 => Self::Pass { trouble: None, watching: rng.bool() },
            4..10 => {
                let trouble = pick(rng, &[Trouble::Refused, Trouble::AnswerLost, Trouble::Crash]);
                Self::Pass { trouble: Some((pick(rng, &[0, 0, 1, 1, 2, 3, 4, 6]), trouble)), watching: rng.bool() }
            }
            10..14 => Self::Work,
            14..21 => Self::Deliver(pick(rng, &watched), pick(rng, &[1, 2, 99])),
            21 => Self::Relist(pick(rng, &watched)),
            22 => Self::Restart,
            23..27 => Self::Wait(pick(rng, &[1, 2, 3, 10, 700])),
            27..30 => Self::StartAll,
            30..35 => Self::Exit { pod, code: pick(rng, &[0, 0, 0, 1, 42, 137, 137, 137]), is_final: rng.u8(..4) > 0 },
            35 => Self::Evict(pod),
            36 => Self::Delete(pod),
            37..41 => Self::Stop { pod, code: pick(rng, &[0, 143]) },
            41 => Self::Vanish(pod),
            42 => Self::Admit,
            43 => Self::Touch,
            44..48 => Self::Suspend(rng.bool()),
            _ => Self::Scale(rng.u8(1..5)),
        }
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}", self.kind, self.spec)?;
        self.steps.iter().try_for_each(|step| writeln!(f, "  {step:?}"))
    }
}
