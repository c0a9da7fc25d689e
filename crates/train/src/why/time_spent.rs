//! Says where a job's time went.

use crate::job::{StoredJob, seconds_since};
use tfjob_api::status::{JobPhase, TimeSpent};
use tfjob_api::text;

pub fn describe(job: &StoredJob) -> Option<String> {
    let spent = job.status.time_spent.as_ref()?;
    let so_far = spent.since.as_ref().map_or(0, |since| seconds_since(since.0));
    let phases = [
        (JobPhase::Queued, spent.queued_seconds),
        (JobPhase::Starting, spent.starting_seconds),
        (JobPhase::Running, spent.running_seconds),
        (JobPhase::Recovering, spent.recovering_seconds),
    ];
    let parts = phases.map(|(phase, seconds)| {
        let present = if spent.phase.as_ref() == Some(&phase) {
            so_far
        } else {
            0
        };
        format!(
            "{} {}",
            phase.to_string().to_lowercase(),
            text::duration(seconds.saturating_add(present))
        )
    });
    let note = what_recovering_covers(spent).map_or(String::new(), |note| format!("\n{note}"));
    Some(parts.join(", ") + &note)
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
