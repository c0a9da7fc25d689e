//! A job's outcome waits for the program's last progress report, so that the two are stored together.
//!
//! Any replica of the controller may hold that report back, until its next write is due. It holds none if nothing has
//! been written for longer than that, and none after a report of 100%.

use crate::plan::{Members, Pass};
use crate::time::{REPORTING_SECONDS, moment};
use tfjob_api::progress::WRITE_SECONDS;

pub fn is_awaited(pass: &Pass, members: &Members) -> bool {
    let stored = pass
        .observed
        .status
        .trainer_status
        .as_ref()
        .filter(|report| report.progress_percentage != Some(100));
    let written = stored.and_then(|report| report.last_updated_time.as_ref()).map(moment);
    let last_exit = members
        .all
        .iter()
        .filter_map(|member| member.pod.first_seen().exit)
        .max();
    // A report that was written after the exit is the last. So the wait is bounded, whatever the writer's clock says.
    written.zip(last_exit).is_some_and(|(written, exit)| {
        written <= exit && !pass.has_reached(written + WRITE_SECONDS + REPORTING_SECONDS)
    })
}
