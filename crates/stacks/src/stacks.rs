//! The stacks of one rank, and the place in the user's code that they show.

use crate::frame::{self, Frame, TENSORFLOW_SERVER, steady_part};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tfjob_api::text;

const MAX_HELPERS: usize = 8;
pub(crate) const MAX_REASON_BYTES: usize = 160;

/// A rank whose innermost frame is in the first file may be waiting for user code that the second runs in a helper.
const DATA_LOADERS: [(&str, &str); 2] = [
    ("torch/utils/data/", "torch/utils/data/_utils/worker.py"),
    ("tensorflow/", "tensorflow/python/ops/script_ops.py"),
];

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Stacks {
    /// The main thread's stack.
    pub frames: Vec<Frame>,
    /// Why there is no stack, such as `trainer is not Python`.
    pub unreadable: Option<String>,
    /// Whether a signal such as SIGSTOP has stopped the process.
    pub is_stopped: bool,
    pub helpers: Vec<Helper>,
}

/// Some of a rank's other threads or child processes, which have equal stacks.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Helper {
    pub kind: HelperKind,
    pub count: u32,
    pub frames: Vec<Frame>,
    pub unreadable: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum HelperKind {
    Thread,
    Process,
}

/// Where a rank is, in short.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    /// The collective that the rank waits in, or else the innermost function outside the standard library.
    pub function: String,
    /// The innermost line of the user's own code, such as `data.py:21`. If there is none, it is that function's line.
    pub line: String,
    /// Whether the rank waits for its peers.
    pub is_waiting: bool,
}

/// What two ranks must have in common to be in one group.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Likeness {
    frames: Vec<Frame>,
    unreadable: Option<String>,
    is_stopped: bool,
}

impl Helper {
    /// For example, `4 child processes: `, followed by why they cannot be read if that is so.
    pub fn title(&self) -> String {
        let noun = match (self.kind, self.count) {
            (HelperKind::Thread, 1) => "another thread".into(),
            (HelperKind::Thread, count) => format!("{count} other threads"),
            (HelperKind::Process, 1) => "a child process".into(),
            (HelperKind::Process, count) => format!("{count} child processes"),
        };
        format!("{noun}: {}", self.unreadable.as_deref().unwrap_or_default())
    }
}

impl Stacks {
    pub fn of_thread(frames: Vec<Frame>) -> Self {
        let mut stacks = Self {
            frames,
            ..Self::default()
        };
        stacks.bound();
        stacks
    }

    /// Returns None if the rank could not be read.
    pub fn place(&self) -> Option<Place> {
        let frames = self.whole_stack();
        let innermost = *frames.first()?;
        let line = frames.iter().find(|frame| frame.is_users()).unwrap_or(&innermost);
        let function = match innermost.function.as_str() {
            _ if innermost.is_in("torch/autograd/") => "backward",
            function => function,
        };
        Some(Place {
            function: function.into(),
            line: line.to_string(),
            is_waiting: innermost.is_collective() && !self.is_stopped,
        })
    }

    /// Whether it is a parameter server or the like, which is in the same place whether or not the job hangs.
    pub(crate) fn only_serves(&self) -> bool {
        self.frames.first().is_some_and(|frame| frame.is_in(TENSORFLOW_SERVER))
    }

    pub(crate) fn likeness(&self) -> Likeness {
        Likeness {
            frames: self.whole_stack().into_iter().cloned().collect(),
            unreadable: self.unreadable.clone(),
            is_stopped: self.is_stopped,
        }
    }

    /// The main thread's stack, continued into the data loader that it waits for.
    fn whole_stack(&self) -> Vec<&Frame> {
        let loader = self.helpers.iter().find(|helper| self.waits_for(helper));
        let inner = loader.map_or(&[][..], |loader| steady_part(&loader.frames));
        inner.iter().chain(steady_part(&self.frames)).collect()
    }

    fn waits_for(&self, helper: &Helper) -> bool {
        let innermost = steady_part(&self.frames).first();
        DATA_LOADERS.iter().any(|(waiter, worker)| {
            innermost.is_some_and(|frame| frame.is_in(waiter))
                && helper.frames.iter().any(|frame| frame.is_in(worker))
                && helper.frames.iter().any(Frame::is_users)
        })
    }

    pub(crate) fn add_helper(&mut self, kind: HelperKind, frames: &[Frame], unreadable: Option<&String>) {
        let is_alike = |helper: &&mut Helper| {
            (helper.kind, helper.unreadable.as_ref()) == (kind, unreadable)
                && steady_part(&helper.frames) == steady_part(frames)
        };
        match self.helpers.iter_mut().find(is_alike) {
            Some(helper) => helper.count += 1,
            None => self.helpers.push(Helper {
                kind,
                count: 1,
                frames: frames.into(),
                unreadable: unreadable.cloned(),
            }),
        }
    }

    /// Cuts everything to its limit. The helpers that stay are those that say most about the user's code.
    pub(crate) fn bound(&mut self) {
        let mut helpers = std::mem::take(&mut self.helpers);
        helpers.sort_by_key(|helper| (!self.waits_for(helper), !helper.frames.iter().any(Frame::is_users)));
        helpers.truncate(MAX_HELPERS);
        self.helpers = helpers;
        let helpers = self.helpers.iter_mut();
        let all = helpers.map(|helper| (&mut helper.frames, &mut helper.unreadable));
        for (frames, unreadable) in all.chain([(&mut self.frames, &mut self.unreadable)]) {
            frame::bound(frames);
            *unreadable = unreadable.as_ref().map(|reason| text::head(reason, MAX_REASON_BYTES));
        }
    }

    /// Keeps only the frames that [`Self::place`] needs.
    pub(crate) fn abridge(&mut self) {
        let frames = self.whole_stack();
        let users = frames.iter().find(|frame| frame.is_users());
        let mut kept = Vec::from_iter(frames.first().into_iter().chain(users).map(|frame| (*frame).clone()));
        kept.dedup();
        (self.frames, self.helpers) = (kept, Vec::new());
    }
}
