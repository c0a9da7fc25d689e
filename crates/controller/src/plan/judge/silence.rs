//! Notices a supervised job that has long been silent, and takes its stacks. This only reports, and stops nothing.

use super::watched::Watched;
use crate::children::saved_logs;
use crate::observe::SaveState;
use crate::plan::action::Question;
use crate::plan::follow_up::{FollowUp, MustAsk, ask_first};
use crate::plan::pass::Pass;
use crate::plan::sort::Members;
use crate::time::stamp;
use tfjob_api::Supervision;
use tfjob_api::status::Silence;

/// How soon status shows that a silent job has written something again.
const RECHECK_SECONDS: i64 = 10;

pub fn judge<'a>(pass: &Pass<'a>, members: &Members<'a>) -> Result<(Option<Silence>, FollowUp), MustAsk> {
    let timeout = pass.job.policy.stall_timeout_seconds;
    // A job with a long timeout has said that long silences are normal for it.
    let threshold = pass.job.silence_seconds.max(timeout.unwrap_or(0) / 2);
    let is_watched =
        matches!(pass.job.supervision, Supervision::On { .. }) && timeout.is_none_or(|timeout| threshold < timeout);
    let Some(watched) = is_watched.then(|| Watched::of(pass, members)).flatten() else {
        return Ok((None, FollowUp::default()));
    };
    // A new leader takes the programs to have only just started, so that alone must not end a silence.
    let stored = pass.observed.status.silence.clone();
    let silence = match stored.filter(|_| watched.is_supervised && pass.now - watched.last_sign >= threshold) {
        None if watched.is_known_silent_for(threshold) => Some(notice(pass, &watched)?),
        stored => stored,
    };
    let due = match (&silence, watched.activity) {
        // While a supervisor is out of reach, no silence can be known.
        (None, Some(activity)) if activity.unheard_since.is_some() => activity.time + threshold / 2,
        (None, _) => watched.quiet_since.saturating_add(threshold),
        (Some(_), activity) => activity.map_or(0, |activity| activity.time + RECHECK_SECONDS.min(threshold / 2)),
    };
    Ok((silence, watched.read_activity_at(due, pass.now)))
}

fn notice(pass: &Pass, watched: &Watched) -> Result<Silence, MustAsk> {
    ask_first(watched.take_stacks(pass))?;
    let stacks = pass.observed.stacks.as_deref();
    let key = match stacks.map(|stacks| (&stacks.report, &stacks.save_state)) {
        Some((report, SaveState::Untried)) => {
            let texts = [(saved_logs::SILENCE_KEY.into(), report.to_kept_json())];
            let config_map = saved_logs::with(pass.job, &pass.observed.meta, texts);
            return Err(MustAsk(FollowUp::asking([Question::SaveStacks { config_map }])));
        }
        Some((_, SaveState::Saved(key))) => Some(key.clone()),
        Some((_, SaveState::Failed)) | None => None,
    };
    Ok(Silence {
        since: Some(stamp(watched.quiet_since)),
        ranks: stacks.map(|stacks| stacks.report.summary()),
        stacks: key,
    })
}
