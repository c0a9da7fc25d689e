//! The planner does no I/O and has no clock of its own, so its rules return the questions and timers that they need.

use super::action::Question;
use crate::time::Moment;

#[derive(Default)]
#[must_use]
pub struct FollowUp {
    pub questions: Vec<Question>,
    /// The job is planned again at the earliest of these. One that has passed is ignored.
    pub timers: Vec<Moment>,
    /// Whether the next pass needs the answers to earlier lookups.
    pub uses_lookups: bool,
}

/// The job cannot be planned until these questions are answered, or a timer has fired. Nothing else happens meanwhile.
pub struct MustAsk(pub FollowUp);

/// Ends the pass if there is any question to ask.
pub fn ask_first(questions: impl IntoIterator<Item = Question>) -> Result<(), MustAsk> {
    let follow_up = FollowUp::asking(questions);
    if follow_up.questions.is_empty() {
        Ok(())
    } else {
        Err(MustAsk(follow_up))
    }
}

impl FollowUp {
    pub fn asking(questions: impl IntoIterator<Item = Question>) -> Self {
        Self {
            questions: questions.into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn waking_at(timers: impl IntoIterator<Item = Moment>) -> Self {
        Self {
            timers: timers.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Asks the question if it is due, and otherwise has the job planned again when it is.
    pub fn asking_at(due: Moment, now: Moment, question: Question) -> Self {
        if now >= due {
            Self::asking([question])
        } else {
            Self::waking_at([due])
        }
    }

    pub fn add(&mut self, other: Self) {
        self.questions.extend(other.questions);
        self.timers.extend(other.timers);
        self.uses_lookups |= other.uses_lookups;
    }
}

impl FromIterator<FollowUp> for FollowUp {
    fn from_iter<T: IntoIterator<Item = FollowUp>>(parts: T) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.add(part));
        all
    }
}
