//! Reads each rank's stack many times, to learn how much of its time it spends waiting for the others.

use super::python::Interpreter;
use super::{in_thread, read_processes};
use std::collections::BTreeMap;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};
use tfjob_stacks::{PodSample, RankSample, Stacks, find_ranks};
use tfjob_supervisor::protocol::STACKS_LIMIT;

/// The pauses between reads vary, so that they cannot fall in step with the training loop.
const PAUSE_MILLISECONDS: std::ops::Range<u64> = 20..60;

/// Returns a [`PodSample`] as JSON.
pub async fn sample(duration: Duration) -> Vec<u8> {
    in_thread(move || serde_json::to_vec(&sample_ranks(duration)).unwrap_or_default()).await
}

fn sample_ranks(duration: Duration) -> PodSample {
    let processes = read_processes();
    let end = Instant::now() + duration;
    let mut awaited = Vec::new();
    for (id, Stacks { unreadable, .. }) in find_ranks(&processes) {
        let (sender, result) = mpsc::channel();
        let is_mpi = processes
            .iter()
            .any(|process| process.pid == id.pid && process.launch.is_mpi);
        let empty = RankSample {
            id,
            unreadable,
            ..RankSample::default()
        };
        if empty.unreadable.is_none() {
            let empty = empty.clone();
            let _ = thread::Builder::new().spawn(move || sender.send(sample_rank(empty, is_mpi, end)?).ok());
        }
        awaited.push((empty, result));
    }
    let ranks = awaited.into_iter().map(|(empty, result)| {
        let patience = (end + STACKS_LIMIT).saturating_duration_since(Instant::now());
        result.recv_timeout(patience).unwrap_or(empty)
    });
    PodSample { ranks: ranks.collect() }
}

fn sample_rank(mut sample: RankSample, is_mpi: bool, end: Instant) -> Option<RankSample> {
    let mut interpreter = Interpreter::find(sample.id.pid, is_mpi).ok()?;
    let mut busy = BTreeMap::<_, u32>::new();
    while Instant::now() < end {
        thread::sleep(Duration::from_millis(fastrand::u64(PAUSE_MILLISECONDS)));
        let Some(frames) = interpreter
            .threads()
            .ok()
            .and_then(|threads| threads.into_iter().next())
        else {
            continue;
        };
        let Some(place) = Stacks::of_thread(frames).place() else {
            continue;
        };
        sample.samples += 1;
        if place.is_waiting {
            sample.waiting += 1;
        } else {
            *busy.entry(place).or_default() += 1;
        }
    }
    sample.busiest = busy.into_iter().max_by_key(|(_, count)| *count).map(|(place, _)| place);
    Some(sample)
}
