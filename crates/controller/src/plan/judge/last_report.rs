//! A job's outcome waits for the program's last progress report, so that the two are stored together.
//!
//! Any replica of the controller may be holding that report until its next write is due. It holds none if nothing has
//! been written for longer than that, and none after a report of 100%.

use crate::plan::follow_up::{FollowUp, MustAsk};
use crate::plan::pass::Pass;
use crate::plan::sort::Members;
use crate::time::{REPORTING_SECONDS, moment};
use tfjob_api::progress::WRITE_SECONDS;

pub fn wait_for_it(pass: &Pass, members: &Members) -> Result<(), MustAsk> {
    let stored = pass
        .observed
        .status
        .trainer_status
        .as_ref()
        .filter(|report| report.progress_percentage != Some(100));
    let written = stored.and_then(|report| report.last_updated_time.as_ref()).map(moment);
    let last_exit = members.iter().filter_map(|member| member.pod.first_seen().exit).max();
    // A report that was written after the exit is the last. So the wait is bounded, whatever the writer's clock says.
    let earlier = written.filter(|written| Some(*written) <= last_exit);
    match earlier.map(|written| written + WRITE_SECONDS + REPORTING_SECONDS) {
        Some(due) if pass.now < due => Err(MustAsk(FollowUp::waking_at([due]))),
        _ => Ok(()),
    }
}
