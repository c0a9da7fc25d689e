//! Parses the values of flags.

use jiff::{Span, SpanRelativeTo};
use std::{collections::BTreeSet, num::NonZeroU32, time::Duration};
use tfjob_api::{Kind, Quantity};

#[derive(Clone)]
pub struct Volume {
    pub claim: String,
    /// A folder of the volume to mount, in place of all of it.
    pub sub_path: Option<String>,
    pub path: String,
    pub is_read_only: bool,
}

/// One name of a sweep, and the values that it takes.
#[derive(Clone)]
pub struct Axis {
    pub name: String,
    pub values: Vec<String>,
}

pub fn axis(text: &str) -> Result<Axis, &'static str> {
    let (name, values) = text.split_once('=').unwrap_or_default();
    let name = name.trim().trim_start_matches('-');
    let values = Vec::from_iter(values.split(',').map(|value| value.trim().to_owned()));
    if name.is_empty() || name.contains(char::is_whitespace) || values.iter().any(String::is_empty) {
        return Err("write a name and its values, with commas and no spaces between them, such as lr=1e-4,1e-3");
    }
    let is_cut = |value: &String| value.matches(['[', '(', '{']).count() != value.matches([']', ')', '}']).count();
    if values.iter().any(is_cut) {
        return Err("a value cannot contain a comma");
    }
    if values.iter().any(|value| value.contains('=')) && !values[0].contains('=') {
        return Err("give each name a --sweep of its own");
    }
    if BTreeSet::from_iter(&values).len() < values.len() {
        return Err("a value is there twice; to repeat a run, sweep its seed");
    }
    Ok(Axis {
        name: name.into(),
        values,
    })
}

/// Parses a kind from a name that kubectl accepts, or from the name of its framework.
pub fn kind(text: &str) -> Result<Kind, String> {
    let name = text.to_lowercase();
    let name = name.trim_end_matches(Kind::GROUP).trim_end_matches('.');
    let named = Kind::all().find(|kind| [kind.profile().plural, kind.profile().framework].contains(&name));
    named.map_or_else(|| name.parse(), Ok)
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    if let Ok(seconds) = text.parse() {
        return Ok(Duration::from_secs(seconds));
    }
    let duration = text
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
        .ok()
        .and_then(|duration| duration.try_into().ok());
    duration.ok_or("write a time such as 90s, 20m or 2h30m")
}

/// A bare number would be seconds, which nobody means here.
pub fn since(text: &str) -> Result<Duration, &'static str> {
    let has_unit = text.ends_with(char::is_alphabetic);
    duration(text)
        .ok()
        .filter(|_| has_unit)
        .ok_or("write a time with its unit, such as 30m, 12h or 7d")
}

pub fn sample_time(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(5)..=tfjob_stacks::PodSample::MAX_DURATION;
    Some(duration(text)?)
        .filter(|time| allowed.contains(time))
        .ok_or("write a time from 5s to 5m")
}

pub fn quantity(text: &str) -> Result<String, String> {
    Quantity::from_json(&text.into())
        .map(|_| text.into())
        .map_err(|error| format!("it {error}"))
}

pub fn variable(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some(("", _)) => Err("write NAME=VALUE".into()),
        Some((name, value)) => Ok((name.into(), value.into())),
        None => Ok((
            text.into(),
            std::env::var(text).map_err(|_| format!("{text} is not set here; write {text}=VALUE"))?,
        )),
    }
}

pub fn volume(text: &str) -> Result<Volume, &'static str> {
    const ADVICE: &str =
        "write a PersistentVolumeClaim and where to mount it, such as data:/data or data/imagenet:/data";
    let mount = text.strip_suffix(":ro");
    let (source, path) = mount.unwrap_or(text).split_once(':').ok_or(ADVICE)?;
    let (claim, sub_path) = source.split_once('/').unwrap_or((source, ""));
    let is_local_path = claim.is_empty() || claim.starts_with(['.', '~']);
    if is_local_path || sub_path.split('/').any(|part| part == "..") || !path.starts_with('/') || path.contains(':') {
        return Err(ADVICE);
    }
    Ok(Volume {
        claim: claim.into(),
        sub_path: Some(sub_path.trim_matches('/').to_owned()).filter(|sub_path| !sub_path.is_empty()),
        path: path.into(),
        is_read_only: mount.is_some(),
    })
}

/// Parses a size of storage. With no unit it would be bytes, which nobody means.
pub fn size(text: &str) -> Result<String, &'static str> {
    let has_unit = text.trim_end_matches('i').ends_with(['M', 'G', 'T', 'P']);
    let is_positive = Quantity::from_json(&text.into()).is_ok_and(|size| size > Quantity::default());
    (has_unit && is_positive)
        .then(|| text.into())
        .ok_or("write a size such as 500Mi or 100Gi")
}

/// Parses an amount of memory. `16` would be 16 bytes, and `512m` half of one.
pub fn memory(text: &str) -> Result<String, &'static str> {
    let is_plausible = Quantity::from_json(&text.into()).is_ok_and(|amount| amount.whole_units() >= 1_000_000);
    is_plausible
        .then(|| text.into())
        .ok_or("write a size such as 512Mi or 16Gi")
}

/// Parses a time that must have a unit, since Slurm's users would mean minutes by a bare number.
pub fn time_limit(text: &str) -> Result<Duration, &'static str> {
    text.parse::<u64>()
        .map_or_else(|_| duration(text), |_| Err("give it a unit, as in 90m or 12h"))
}

pub fn count(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().map_err(|_| "write a whole number, from 1 up")
}

pub fn gpus(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .map_err(|_| "write a whole number; --node-selector chooses the model")
}

pub fn label(text: &str) -> Result<(String, String), &'static str> {
    let is_word = |word: &str| {
        word.len() <= 63
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            && word.trim_matches(['-', '_', '.']) == word
    };
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE")?;
    if !key.splitn(2, '/').all(|part| !part.is_empty() && is_word(part)) || !is_word(value) {
        return Err("a label's key and value have up to 63 letters, digits, and inner '-', '_' or '.'");
    }
    Ok((key.into(), value.into()))
}

/// The words of a command.
#[derive(Clone)]
pub struct Words(pub Vec<String>);

/// Splits a command as a shell would, but runs no shell.
pub fn command(text: &str) -> Result<Words, &'static str> {
    let words = shlex::split(text).ok_or("a quote is not closed")?;
    let is_shell_syntax = |word: &String| ["&&", "||", "|", ";", "&", ">", ">>", "<", "2>&1"].contains(&word.as_str());
    match words.first() {
        None => Err("it is empty"),
        Some(first) if first.contains('=') => Err("set variables with -e NAME=VALUE"),
        _ if words.iter().any(is_shell_syntax) => {
            Err("it is not run by a shell; put it in a script, and name that with --entry")
        }
        _ => Ok(Words(words)),
    }
}

#[test]
fn a_number_that_lacks_its_unit_is_refused() {
    assert_eq!(
        ["16", "512m", "16GB", "16Gi", "17179869184"].map(|text| memory(text).is_ok()),
        [false, false, false, true, true]
    );
    assert_eq!(
        ["50", "50m", "0Gi", "50G", "1Ti"].map(|text| size(text).is_ok()),
        [false, false, false, true, true]
    );
    assert_eq!(
        ["12", "12m"].map(|text| time_limit(text).ok()),
        [None, Some(Duration::from_secs(720))]
    );
}
