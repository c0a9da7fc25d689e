//! Sets how long a replacement pod, or a restart in place, waits.

use crate::gang;
use crate::observe::Pod;
use crate::plan::pass::Pass;
use crate::time::{moment, stamp};
use tfjob_api::status::Backoff;

const MAX_SECONDS: i64 = 300;

pub fn delay_replacement(pass: &mut Pass, pod: &Pod) {
    // Draining a pool evicts the original pods one by one. Only a replacement that fails shows a loop.
    let is_original = |last: &Backoff| pod.created <= moment(&last.since) && pass.ledger().restarts_in_place == 0;
    let is_loop = pass.recent_backoff().is_some_and(|last| !is_original(last));
    delay(pass, is_loop);
}

/// The first restart of a series is not delayed at all, since it costs the API server and the scheduler next to nothing.
pub fn delay_restart_in_place(pass: &mut Pass) {
    if pass.recent_backoff().is_some() {
        return delay(pass, true);
    }
    let now = stamp(pass.now);
    pass.record.ledger.backoff = Some(Backoff {
        since: now.clone(),
        until: now,
        seconds: 1,
    });
}

fn delay(pass: &mut Pass, is_loop: bool) {
    // Pods that fail together are replaced together.
    if pass.running_backoff().is_some() {
        return;
    }
    // A gang scheduler's limit does not apply to a restart of the whole job, which leaves no gang to evict.
    let gang = gang::of(pass.job).filter(|_| !pass.restarts_as_whole());
    let most = gang.and_then(|gang| gang.max_backoff_seconds).unwrap_or(MAX_SECONDS);
    let (since, seconds) = match pass.recent_backoff() {
        None => (pass.now, 1),
        Some(last) if is_loop => (moment(&last.since), last.seconds.saturating_mul(2)),
        Some(last) => (moment(&last.since), last.seconds),
    };
    let seconds = seconds.clamp(1, most);
    // `now` was rounded down, so the extra second makes the delay a minimum.
    pass.record.ledger.backoff = Some(Backoff {
        since: stamp(since),
        until: stamp(pass.now + seconds + 1),
        seconds,
    });
}
