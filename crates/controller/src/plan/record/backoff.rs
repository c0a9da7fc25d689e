//! Sets how long a replacement pod waits.

use crate::gang;
use crate::observe::Pod;
use crate::plan::pass::Pass;
use crate::time::{moment, stamp};
use tfjob_api::status::Backoff;

const MAX_SECONDS: i64 = 300;
/// If a job has run this long since its last replacement, the delay starts again from one second.
const HEALTHY_SECONDS: i64 = 600;

pub fn delay_replacement(pass: &mut Pass, pod: &Pod) {
    let now = pass.now;
    // A gang scheduler's limit does not apply to a restart of the whole job, which leaves no gang to evict.
    let gang = gang::of(pass.job).filter(|_| !pass.restarts_as_whole());
    let most = gang.and_then(|gang| gang.max_backoff_seconds).unwrap_or(MAX_SECONDS);
    let backoff = &mut pass.record.ledger.backoff;
    let (since, seconds) = match backoff
        .as_ref()
        .filter(|last| now - moment(&last.until) < HEALTHY_SECONDS)
    {
        None => (now, 1),
        // Pods that fail together are replaced together.
        Some(last) if now < moment(&last.until) => return,
        // Draining a pool evicts the original pods one by one. Only a replacement that fails shows a loop.
        Some(last) if pod.created <= moment(&last.since) => (moment(&last.since), last.seconds),
        Some(last) => (moment(&last.since), last.seconds.saturating_mul(2)),
    };
    let seconds = seconds.clamp(1, most);
    // `now` was rounded down, so the extra second makes the delay a minimum.
    *backoff = Some(Backoff {
        since: stamp(since),
        until: stamp(now + seconds + 1),
        seconds,
    });
}
