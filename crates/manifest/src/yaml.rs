//! Parses YAML, and so JSON, in kubectl's dialect and within fixed limits.

use super::lines::Lines;
use super::problem::{Problem, hint};
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{
    DuplicateKeyPolicy, Error, MergeKeyPolicy, MessageFormatter, NonFiniteFloatPolicy, Options, UserMessageFormatter,
};
use std::collections::HashMap;
use tfjob_api::size::{MAX_DEPTH, MAX_VALUES, TooLarge};

/// This limit leaves room for a thousand jobs.
const MAX_FILE_VALUES: usize = 10 * MAX_VALUES;
/// The most bytes that expanding aliases may add to a file.
const MAX_ALIASED_BYTES: usize = tfjob_api::size::MAX_BYTES;

pub fn documents(text: &str) -> Result<Vec<(Value, Lines)>, Problem> {
    // Files that were joined with `cat` have a byte-order mark at the start of each.
    let text = &text.replace("\n\u{feff}", "\n");
    let joined = join_json_objects(text);
    let text = joined.as_deref().unwrap_or(text);
    let explain = |error| explain(text, &error);

    // This pass sees every key as it was written.
    let mut literal = options(text);
    literal.duplicate_keys = DuplicateKeyPolicy::PassThrough;
    literal.merge_keys = MergeKeyPolicy::AsOrdinary;
    let lines: Vec<Lines> = serde_saphyr::from_multiple_with_options(text, literal).map_err(explain)?;

    let mut values: Vec<Value> = serde_saphyr::from_multiple_with_options(text, options(text)).map_err(explain)?;
    values.iter_mut().for_each(floats_to_integers);
    Ok(values.into_iter().zip(lines).collect())
}

fn options(text: &str) -> Options {
    serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        legacy_octal_numbers: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        emit_comments: false,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: MAX_FILE_VALUES,
            max_events: usize::MAX,
            max_documents: MAX_FILE_VALUES,
            max_depth: MAX_DEPTH,
            max_total_scalar_bytes: text.len() + MAX_ALIASED_BYTES,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_VALUES },
    }
}

/// Joins consecutive JSON objects into one List, and keeps their line numbers. kubectl accepts such a stream, which is
/// what `jq` prints. Returns None for any other text.
fn join_json_objects(text: &str) -> Option<String> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<HashMap<String, IgnoredAny>>();
    let mut objects = Vec::new();
    let mut start = 0;
    while let Some(object) = stream.next() {
        object.ok()?;
        objects.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    Some(format!("{{kind: List, items: [{}]}}", objects.join(",")))
}

/// Turns numbers such as `2.0` into integers, as kubectl does when it converts YAML to JSON.
fn floats_to_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(floats_to_integers),
        Value::Object(fields) => fields.values_mut().for_each(floats_to_integers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number
                .as_f64()
                .filter(|number| number.fract() == 0. && number.abs() < 1e18)
            {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}

fn explain(text: &str, error: &Error) -> Problem {
    let line = error.location().map(|location| location.line() as usize);
    let message = match error {
        Error::AliasError { error, .. } => explain(text, error).message,
        Error::AliasReplayLimitExceeded { .. }
        | Error::Budget {
            breach: BudgetBreach::ScalarBytes { .. },
            ..
        } => {
            format!(
                "aliases expand to more than the limit of {MAX_VALUES} values or {} MiB",
                MAX_ALIASED_BYTES >> 20
            )
        }
        Error::Budget {
            breach: BudgetBreach::Nodes { .. },
            ..
        } => {
            format!(
                "the file has over {MAX_FILE_VALUES} values, which is the limit, and aliases count in full; split it"
            )
        }
        Error::Budget {
            breach: BudgetBreach::Depth { .. },
            ..
        } => format!("the document {}", TooLarge::Depth),
        Error::RecursiveReferencesRequireWeakTypes { .. } | Error::UnknownAnchor { .. } => {
            "this alias must follow its anchor's whole value, in the same document".into()
        }
        _ => {
            // The parser may report an error one line late.
            let nearby = text
                .lines()
                .take(line.unwrap_or(0))
                .skip(line.unwrap_or(0).saturating_sub(2));
            let advice = nearby
                .filter_map(hint)
                .last()
                .map(|advice| format!("; {advice}"))
                .unwrap_or_default();
            format!(
                "this is not valid YAML: {}{advice}",
                UserMessageFormatter.format_message(error)
            )
        }
    };
    Problem { line, message }
}
