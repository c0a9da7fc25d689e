//! Reads a Python process's stacks from its memory, with py-spy. It reads no variable's value.

use py_spy::config::LockingStrategy;
use py_spy::{Config, PythonSpy, StackTrace};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use tfjob_stacks::{Frame, Origin};

/// The process runs on while it is read, so a read may find a stack in mid-change.
const TRIES: u64 = 3;
const MAX_SOURCE_BYTES: u64 = 1 << 20;
/// The methods of mpi4py that wait for other ranks, in lower case.
const MPI_CALLS: &str = "allgather allgatherv allreduce alltoall alltoallv barrier bcast gatherv reduce_scatter scatterv \
    sendrecv waitall waitany";
/// Other libraries have methods of these names too.
const COMMON_CALLS: &str = "gather recv reduce scatter send wait";

pub struct Interpreter {
    spy: PythonSpy,
    working_folder: String,
    /// For a rank of an MPI job, the call of mpi4py that is on each line that has been looked at, if there is one.
    mpi_calls: Option<HashMap<(String, i32), Option<String>>>,
}

impl Interpreter {
    pub fn find(pid: u32, is_mpi: bool) -> anyhow::Result<Self> {
        let config = Config {
            blocking: LockingStrategy::NonBlocking,
            collect_thread_names: false,
            full_filenames: true,
            ..Config::default()
        };
        let working_folder = fs::read_link(format!("/proc/{pid}/cwd")).unwrap_or_default();
        Ok(Self {
            spy: PythonSpy::retry_new(pid.try_into()?, &config, TRIES)?,
            working_folder: working_folder.to_string_lossy().into(),
            mpi_calls: is_mpi.then(HashMap::new),
        })
    }

    /// Returns each thread's stack, with the main thread's first.
    pub fn threads(&mut self) -> anyhow::Result<Vec<Vec<Frame>>> {
        let first = self.spy.get_stack_traces();
        let mut traces = (1..TRIES).fold(first, |traces, _| traces.or_else(|_| self.spy.get_stack_traces()))?;
        // Python lists its newest thread first, and before 3.11 it does not know the kernel's ids of threads.
        traces.reverse();
        traces.sort_by_key(|trace| trace.os_thread_id != Some(trace.pid as u64));
        Ok(traces.iter().map(|trace| self.frames(trace)).collect())
    }

    fn frames(&mut self, trace: &StackTrace) -> Vec<Frame> {
        let call = trace.frames.first().and_then(|innermost| self.mpi_call(innermost));
        let frames = trace.frames.iter().map(|frame| {
            let line = frame.line.try_into().unwrap_or(0);
            Frame::new(&frame.name, &frame.filename, line, &self.working_folder)
        });
        call.into_iter().chain(frames).collect()
    }

    /// mpi4py is compiled, so its calls have no frames, and only the calling line shows one.
    fn mpi_call(&mut self, frame: &py_spy::Frame) -> Option<Frame> {
        let known = self.mpi_calls.as_mut()?.entry((frame.filename.clone(), frame.line));
        let function = known.or_insert_with(|| {
            let path = std::path::Path::new(&self.working_folder).join(&frame.filename);
            let source = BufReader::new(path.is_file().then(|| File::open(path))?.ok()?.take(MAX_SOURCE_BYTES));
            let line = source
                .lines()
                .nth(usize::try_from(frame.line).ok()?.checked_sub(1)?)?
                .ok()?;
            let mut methods = line.split('.').skip(1).filter_map(|rest| Some(rest.split_once('(')?.0));
            let call = methods.find(|method| is_mpi_call(method, &line));
            call.map(String::from)
        });
        Some(Frame {
            function: function.clone()?,
            file: "mpi4py/MPI".into(),
            line: 0,
            origin: Origin::Package,
        })
    }
}

fn is_mpi_call(method: &str, line: &str) -> bool {
    let is_among = |calls: &str| calls.split(' ').any(|call| call.eq_ignore_ascii_case(method));
    let looks_like_mpi = method.starts_with(char::is_uppercase) || line.to_lowercase().contains("comm");
    is_among(MPI_CALLS) || (is_among(COMMON_CALLS) && looks_like_mpi)
}
