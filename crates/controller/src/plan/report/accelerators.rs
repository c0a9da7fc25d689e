//! Writes `status.accelerators`. A rise joins a write that is due anyway, and only a release can cost a request.

use crate::plan::pass::Pass;
use crate::time::{moment, stamp};
use tfjob_api::status::{AcceleratorUse, JobStatus};

pub fn update(pass: &Pass, status: &mut JobStatus) {
    let held = pass.observed.held_accelerators();
    let earlier = status.accelerators.clone().unwrap_or_default();
    // A release is written even alone, or a job that has ended could seem to hold its accelerators for ever.
    if held == earlier.held || (held > earlier.held && *status == pass.observed.status) {
        return;
    }
    let since = earlier.since.as_ref().map(|since| moment(since).min(pass.now));
    // What the job has gained may have been waiting for this write, as during a long pull of an image.
    let holders = pass.observed.pods.iter().filter(|pod| pod.holds_resources());
    let gained_at = holders.filter_map(|pod| pod.placed).max().max(since);
    let gained = (held - earlier.held).max(0) * gained_at.map_or(0, |time| (pass.now - time).max(0));
    status.accelerators = Some(AcceleratorUse {
        seconds: earlier.seconds_at(pass.now).saturating_add(gained),
        held,
        since: (held > 0).then(|| stamp(pass.now)),
    });
}
