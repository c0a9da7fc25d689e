//! One call in a Python stack. A stack is a list of these, with the innermost first.

use serde::{Deserialize, Serialize};
use std::fmt;
use tfjob_api::text;

const MAX_FUNCTION_BYTES: usize = 64;
const MAX_FILE_BYTES: usize = 120;
/// Of a deeper stack, only the user's own frames are kept beyond these.
const INNERMOST_FRAMES: usize = 48;
const MAX_FRAMES: usize = 64;

/// Files that frameworks generate. Their names differ from one process to the next.
const GENERATED: [&str; 2] = ["__autograph_generated_file", "torchinductor_"];

pub(crate) const TENSORFLOW_SERVER: &str = "tensorflow/python/training/server_lib.py";

/// A rank waits for its peers if its innermost frame, apart from the standard library's, is in one of these files.
/// Some of them also compute, as a backward pass does, but a rank that hangs there is nearly always waiting.
const COLLECTIVES: [&str; 17] = [
    "deepspeed/comm/",
    "horovod/",
    "jax/_src/api.py",
    "jax/_src/array.py",
    "jax/_src/distributed.py",
    "jax/_src/interpreters/pxla.py",
    "jax/experimental/multihost_utils.py",
    "mpi4py/MPI",
    "paddle/distributed/",
    "tensorflow/python/eager/",
    "tensorflow/python/ops/gen_collective_ops.py",
    TENSORFLOW_SERVER,
    "torch/autograd/",
    "torch/cuda/__init__.py",
    "torch/distributed/",
    "torch/nn/parallel/distributed.py",
    "xgboost/collective.py",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    /// The path within the working folder, the installed packages or the standard library. Any other path is whole.
    pub file: String,
    pub line: u32,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    User,
    Package,
    StandardLibrary,
}

impl Frame {
    pub fn new(function: &str, path: &str, line: u32, working_folder: &str) -> Self {
        let (origin, file) = classify(path, working_folder);
        Self {
            function: function.into(),
            file: file.into(),
            line,
            origin,
        }
    }

    pub(crate) fn is_users(&self) -> bool {
        self.origin == Origin::User
    }

    /// Whether this is in a library's file whose path begins with `start`.
    pub(crate) fn is_in(&self, start: &str) -> bool {
        !self.is_users() && self.file.starts_with(start)
    }

    pub(crate) fn is_collective(&self) -> bool {
        COLLECTIVES.iter().any(|start| self.is_in(start))
    }
}

/// The file and the line, such as `data.py:21`.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}", self.file),
            line => write!(f, "{}:{line}", self.file),
        }
    }
}

fn classify<'a>(path: &'a str, working_folder: &str) -> (Origin, &'a str) {
    let after = |markers: [&str; 2]| markers.iter().find_map(|marker| Some(path.rsplit_once(marker)?.1));
    let in_standard_library = after(["/lib/python", "/lib64/python"])
        .and_then(|rest| rest.split_once('/'))
        .filter(|(version, _)| version.starts_with(|c: char| c.is_ascii_digit()));
    if let Some(file) = after(["/site-packages/", "/dist-packages/"]) {
        (Origin::Package, file)
    } else if let Some((_, file)) = in_standard_library {
        (Origin::StandardLibrary, file)
    } else if path.starts_with("<frozen ") {
        (Origin::StandardLibrary, path)
    } else if GENERATED.iter().any(|name| path.contains(name)) {
        (Origin::Package, "<generated>")
    } else if path.starts_with('<') && !["<string>", "<stdin>"].contains(&path) {
        (Origin::Package, path)
    } else {
        let relative = path
            .strip_prefix(working_folder)
            .and_then(|rest| rest.strip_prefix('/'));
        (Origin::User, relative.unwrap_or(path).trim_start_matches("./"))
    }
}

/// Cuts a stack and its names to their limits, and strips control characters from the names.
pub(crate) fn bound(frames: &mut Vec<Frame>) {
    let mut depth = 0;
    frames.retain(|frame| {
        depth += 1;
        depth <= INNERMOST_FRAMES || frame.is_users()
    });
    frames.truncate(MAX_FRAMES);
    for frame in frames {
        frame.function = text::head(&frame.function, MAX_FUNCTION_BYTES);
        frame.file = text::tail(&frame.file, MAX_FILE_BYTES);
    }
}

/// Leaves out the standard library's innermost frames, which keep changing while a program polls a queue or a socket.
pub(crate) fn steady_part(frames: &[Frame]) -> &[Frame] {
    let start = frames.iter().position(|frame| frame.origin != Origin::StandardLibrary);
    &frames[start.unwrap_or(0)..]
}
