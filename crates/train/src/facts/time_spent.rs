//! Says where a job's time went.

use crate::job::{StoredJob, seconds_since};
use serde::Serialize;
use tfjob_api::status::{JobPhase, TimeSpent};
use tfjob_api::text;

#[derive(Serialize)]
pub struct Phases {
    pub phases: [Phase; 4],
    /// What the time of recovering covers.
    pub note: Option<String>,
}

#[derive(Serialize)]
pub struct Phase {
    pub name: String,
    pub seconds: i64,
    /// The same time in words, such as `1h20m`.
    pub length: String,
}

pub fn of(job: &StoredJob) -> Option<Phases> {
    let spent = job.status.time_spent.as_ref()?;
    let so_far = spent.since.as_ref().map_or(0, |since| seconds_since(since.0));
    let phases = [
        (JobPhase::Queued, spent.queued_seconds),
        (JobPhase::Starting, spent.starting_seconds),
        (JobPhase::Running, spent.running_seconds),
        (JobPhase::Recovering, spent.recovering_seconds),
    ];
    let phases = phases.map(|(phase, seconds)| {
        let is_present = spent.phase.as_ref() == Some(&phase);
        let seconds = seconds.saturating_add(if is_present { so_far } else { 0 });
        Phase {
            name: phase.to_string().to_lowercase(),
            seconds,
            length: text::duration(seconds),
        }
    });
    Some(Phases {
        phases,
        note: what_recovering_covers(spent),
    })
}

fn what_recovering_covers(spent: &TimeSpent) -> Option<String> {
    const SIGN: &str = "printed its loss or step, or reported progress";
    let (confirmed, all) = (spent.confirmed_recoveries, spent.recoveries);
    Some(match confirmed {
        _ if all == 0 && spent.recovering_seconds == 0 => return None,
        0 if spent.recovery_start.is_some() && all == 1 => {
            "Recovering counts only until the programs were started again, as they have not yet been seen to work."
                .into()
        }
        0 => "Recovering counts only until the programs were started again, and leaves out their own start-up.".into(),
        _ if confirmed >= all => format!("Recovering counts until the program next {SIGN}."),
        _ => format!(
            "Recovering counts until the program next {SIGN}, in {confirmed} of {all} recoveries. In the others it leaves out the program's own start-up."
        ),
    })
}
