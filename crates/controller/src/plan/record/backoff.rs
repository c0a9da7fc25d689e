//! How long a replacement waits.

use crate::gang;
use crate::observe::Pod;
use crate::plan::Pass;
use crate::time::{moment, stamp};
use tfjob_api::status::Backoff;

const MAX_SECONDS: i64 = 300;
/// A job that has run this long since its last replacement starts again from one second.
const HEALTHY_SECONDS: i64 = 600;

/// Delays the replacement of `pod`.
pub fn delay_replacement(pass: &mut Pass, pod: &Pod) {
    let now = pass.now;
    // After a restart of the whole job, no gang is left to lose.
    let gang = gang::of(pass.job).filter(|_| !pass.restarts_as_whole());
    let most = gang.and_then(|gang| gang.max_backoff_seconds).unwrap_or(MAX_SECONDS);
    let backoff = &mut pass.plan.status.ledger.backoff;
    let (since, seconds) = match backoff
        .as_ref()
        .filter(|last| now - moment(&last.until) < HEALTHY_SECONDS)
    {
        None => (now, 1),
        // Pods that fail together are replaced together.
        Some(last) if now < moment(&last.until) => return,
        // Draining a pool takes the original pods one by one; only a replacement that fails shows a loop.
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

/// Says why no pod may be created yet.
pub fn pending(pass: &Pass) -> Option<String> {
    let Backoff { until, seconds, .. } = pass.plan.status.ledger.backoff.clone()?;
    if pass.has_reached(moment(&until)) {
        return None;
    }
    Some(format!("the next try is at {}, after a delay of {seconds} s", until.0))
}
