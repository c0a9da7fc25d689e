//! Prints stacks and samples.

use crate::screen;
use std::io;
use tfjob_stacks::{Frame, Group, Origin, Report, SampleReport, SampledRank};

const MAX_ROWS: usize = 20;
/// Unless all are asked for, the stacks of this many groups are printed.
const MAX_STACKS: usize = 3;

/// Prints a line for each group, and says which ranks are missing.
pub fn table(report: &Report, most: usize) -> io::Result<()> {
    let (shown, others) = report.groups.split_at(most.min(report.groups.len()));
    screen::table(shown.iter().map(Group::cells))?;
    let elsewhere = others
        .iter()
        .map(|group| group.count)
        .fold(report.ranks_elsewhere, usize::saturating_add);
    if elsewhere > 0 {
        screen::print(&format!(
            "and {} in other places",
            screen::count(elsewhere as u64, "rank")
        ))?;
    }
    report
        .notes()
        .iter()
        .try_for_each(|note| screen::print(&format!("note: {note}")))
}

pub fn report(report: &Report, shows_all: bool) -> io::Result<()> {
    table(report, if shows_all { usize::MAX } else { MAX_ROWS })?;
    let has_odd = report.culprit().is_some();
    let readable = report.groups.iter().filter(|group| group.place.is_some());
    let chosen = readable.filter(|group| shows_all || group.is_odd || !has_odd);
    for group in chosen.take(if shows_all { usize::MAX } else { MAX_STACKS }) {
        let owner = if group.count > 1 && group.members.iter().all(|member| member.rank.is_some()) {
            "ranks "
        } else {
            ""
        };
        screen::heading(&tfjob_api::text::head(
            &format!("The stack of {owner}{}, innermost call first", group.ranks),
            400,
        ))?;
        frames(&group.stacks.frames)?;
        for helper in &group.stacks.helpers {
            screen::print(&format!("and of {}", helper.title()))?;
            frames(&helper.frames)?;
        }
    }
    Ok(())
}

/// The user's own frames are marked.
fn frames(frames: &[Frame]) -> io::Result<()> {
    if frames.is_empty() {
        return Ok(());
    }
    screen::table(frames.iter().map(|frame| {
        let mark = if frame.origin == Origin::User { ">" } else { "" };
        vec![mark.into(), frame.function.clone(), frame.to_string()]
    }))
}

pub fn sample(report: &SampleReport) -> io::Result<()> {
    let titles = Vec::from_iter(["RANK", "POD", "NODE", "WAITING", "OTHERWISE MOSTLY IN"].map(String::from));
    screen::table([titles].into_iter().chain(report.ranks.iter().map(sample_row)))?;
    report
        .note()
        .iter()
        .try_for_each(|note| screen::print(&format!("note: {note}")))?;
    let mut summary = report.summary();
    summary[..1].make_ascii_uppercase();
    screen::print(&format!("\n{summary}."))
}

fn sample_row(sampled: &SampledRank) -> Vec<String> {
    let rank = &sampled.rank;
    let busiest = sampled
        .busiest
        .as_ref()
        .map(|place| format!("{} at {}", place.function, place.line));
    vec![
        rank.rank.map_or("-".into(), |number| number.to_string()),
        rank.location.pod.to_string(),
        rank.location.node.to_string(),
        sampled
            .waiting_share
            .map_or("-".into(), |share| format!("{:.0}%", 100. * share)),
        sampled.unreadable.clone().or(busiest).unwrap_or("-".into()),
    ]
}
