//! Finds slow ranks. All ranks of a job take equally long for a step, so the slow one is the one that seldom waits.

use crate::pod::{MAX_RANKS, RankId, UNREADABLE_ANSWER};
use crate::report::{self, Location, Rank, Unanswered};
use crate::stacks::Place;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::time::Duration;

/// A rank that was read fewer times than this is not compared.
const MIN_SAMPLES: u32 = 50;
/// A slow rank works at least this many times as long as the median rank.
const MIN_RATIO: f64 = 1.3;
/// Its share of waiting is also lower by at least this much, or else the others would gain little without it.
const MIN_GAP: f64 = 0.15;
/// The gap must be this many standard errors, so that chance does not single out one rank among thousands.
const MIN_STANDARD_ERRORS: f64 = 4.5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PodSample {
    pub ranks: Vec<RankSample>,
}

impl PodSample {
    pub const MAX_DURATION: Duration = Duration::from_secs(300);

    /// The error completes a sentence about the pod.
    pub fn from_json(json: &[u8]) -> Result<Self, String> {
        serde_json::from_slice(json).map_err(|_| UNREADABLE_ANSWER.into())
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RankSample {
    pub id: RankId,
    /// How many times the rank's stack was read.
    pub samples: u32,
    /// In how many of those it waited for its peers.
    pub waiting: u32,
    /// Where it was most often, when it did not wait.
    pub busiest: Option<Place>,
    pub unreadable: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct SampleReport {
    /// The ranks that wait least come first.
    pub ranks: Vec<SampledRank>,
    pub unanswered: Vec<Unanswered>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SampledRank {
    #[serde(flatten)]
    pub rank: Rank,
    pub samples: u32,
    /// The share of its time that the rank spent waiting, from 0 to 1. It is None if there were too few samples.
    pub waiting_share: Option<f64>,
    pub is_slow: bool,
    pub busiest: Option<Place>,
    pub unreadable: Option<String>,
}

impl SampleReport {
    /// [`crate::Comparison::new`] explains `has_hosts`.
    pub fn new(has_hosts: bool, answers: Vec<(Location, Result<PodSample, String>)>) -> Self {
        let (mut samples, mut unanswered) = (Vec::new(), Vec::new());
        for (location, answer) in answers {
            match answer {
                Ok(pod) => samples.extend(pod.ranks.into_iter().take(MAX_RANKS).map(|own| (own, location.clone()))),
                Err(reason) => unanswered.push(Unanswered::new(&location, &reason)),
            }
        }
        samples.retain(|(sample, _)| sample.id.has_launcher || !has_hosts);
        let has_launcher = samples.iter().any(|(sample, _)| sample.id.has_launcher);
        let mut ranks = Vec::from_iter(samples.into_iter().map(|(sample, location)| {
            SampledRank {
                rank: Rank::new(sample.id, location, has_launcher),
                samples: sample.samples,
                waiting_share: (sample.samples >= MIN_SAMPLES)
                    .then(|| f64::from(sample.waiting.min(sample.samples)) / f64::from(sample.samples)),
                is_slow: false,
                busiest: sample.busiest,
                unreadable: sample.unreadable,
            }
        }));
        ranks.sort_by(|one, other| {
            let share = |rank: &SampledRank| rank.waiting_share.unwrap_or(f64::INFINITY);
            share(one).total_cmp(&share(other)).then(one.rank.cmp(&other.rank))
        });
        let mut report = Self { ranks, unanswered };
        if let Some(usual) = report.median_share() {
            report.ranks.iter_mut().for_each(|rank| rank.is_slow = rank.lags(usual));
        }
        report
    }

    fn shares(&self) -> Vec<f64> {
        self.ranks.iter().filter_map(|rank| rank.waiting_share).collect()
    }

    fn median_share(&self) -> Option<f64> {
        let shares = self.shares();
        shares.get(shares.len() / 2).copied()
    }

    pub fn summary(&self) -> String {
        let slow = Vec::from_iter(self.ranks.iter().filter(|rank| rank.is_slow));
        let percent = |share: Option<f64>| format!("{:.0}%", 100. * share.unwrap_or(0.));
        match (&slow[..], &self.shares()[..]) {
            ([first, more @ ..], _) => format!(
                "the others wait for {}{}: it waits for {} of its time, and the median rank for {}",
                first.rank,
                if more.is_empty() {
                    String::new()
                } else {
                    format!(" and {} more", more.len())
                },
                percent(first.waiting_share),
                percent(self.median_share()),
            ),
            (_, [] | [_]) => "fewer than two ranks could be sampled, so there is nothing to compare".into(),
            (_, [.., most]) if *most == 0. => "no rank was seen waiting in a collective, so none can be named".into(),
            _ => "no rank is much slower than the others".into(),
        }
    }

    pub fn note(&self) -> Option<String> {
        report::unanswered_note(&self.unanswered, self.unanswered.len())
    }
}

impl SampledRank {
    fn lags(&self, usual: f64) -> bool {
        self.waiting_share.is_some_and(|own| {
            let variance = (own * (1. - own) + usual * (1. - usual)) / f64::from(self.samples);
            let least_gap = MIN_GAP.max(MIN_STANDARD_ERRORS * variance.sqrt());
            usual - own >= least_gap && 1. - own >= MIN_RATIO * (1. - usual)
        })
    }
}
