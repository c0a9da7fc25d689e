//! Gets a sweep's values to the program, and refuses a sweep whose jobs would all train alike.

use super::Combination;
use crate::cli::{Changes, Submission};
use crate::screen;
use crate::submit::{Draft, changes};
use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tfjob_api::{json::items, labels};

/// A job annotation with its [`Routes`] as JSON, which a rerun builds on.
const ROUTES: &str = "training.kubeflow.org/sweep-values";

/// How the value of each swept name got to the program.
type Routes = BTreeMap<String, Route>;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Route {
    /// The value, if it was added as `--name=value`.
    added: Option<String>,
    /// Whether it replaced a placeholder.
    was_placed: bool,
}

pub fn placeholder(name: &str) -> String {
    format!("{{{name}}}")
}

/// A value replaces `{name}` in what was typed after `--` or `-e`. Unless that is a whole value, it is added as `--name=value`.
pub fn give_values(draft: &mut Draft, typed: &Changes, combination: &Combination) -> anyhow::Result<()> {
    let fill = |text: &String| {
        let replace = |text: String, (name, value): &(&str, &str)| text.replace(&placeholder(name), value);
        combination.iter().fold(text.clone(), replace)
    };
    let filled = Changes {
        args: typed.args.iter().map(fill).collect(),
        env: typed
            .env
            .iter()
            .map(|(name, value)| (name.clone(), fill(value)))
            .collect(),
        ..Changes::default()
    };
    changes::apply(draft.kind, &mut draft.job, &filled)?;
    let mut routes = routes_of(&draft.job);
    for (name, value) in combination {
        let wrong_case = texts(typed)
            .find(|text| takes_value(&text.to_lowercase(), &name.to_lowercase()) && !takes_value(text, name));
        if let Some(text) = wrong_case {
            bail!("the sweep's name is {name}, so {text} would not be replaced; write {{{name}}}");
        }
        let is_added = !texts(typed).any(|text| takes_value(text, name));
        if is_added {
            add_argument(draft, name, value).with_context(|| {
                format!("--{name} would not reach the program; write -e VARIABLE={{{name}}}, or put {{{name}}} in the arguments after --")
            })?;
        }
        let route = Route {
            added: is_added.then(|| (*value).into()),
            was_placed: has_placeholder(typed, name),
        };
        routes.insert((*name).into(), route);
    }
    record(&mut draft.job, &routes);
    Ok(())
}

/// Prepares the rerun of a sweep's job. The rerun leaves the sweep, so that deleting the sweep does not delete it.
pub fn inherit(draft: &mut Draft, submission: &Submission) -> anyhow::Result<()> {
    let typed = &submission.changes;
    if typed.label.iter().all(|(key, _)| key != labels::SWEEP) {
        changes::set_entry(&mut draft.job["metadata"], "labels", labels::SWEEP, None);
    }
    let mut routes = routes_of(&draft.job);
    for (name, route) in &mut routes {
        if submission.sweep.iter().any(|axis| axis.name == *name) {
            ensure!(
                !route.was_placed || has_placeholder(typed, name),
                "the old job has its value of {name} where {{{name}}} was written, so write that again, after -- or with -e"
            );
        } else if typed
            .args
            .iter()
            .any(|word| word.split('=').next() == Some(&format!("--{name}")))
        {
            route.added = None;
        } else if let Some(value) = route.added.as_ref().filter(|_| !typed.args.is_empty()) {
            // New arguments replace the old ones, but the user never typed this one.
            add_argument(draft, name, value)?;
            screen::eprint(&format!("Keeping --{name}={value} from the sweep"));
        }
    }
    record(&mut draft.job, &routes);
    Ok(())
}

fn routes_of(job: &Value) -> Routes {
    let text = job["metadata"]["annotations"][ROUTES].as_str();
    text.and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default()
}

fn record(job: &mut Value, routes: &Routes) {
    let text = (!routes.is_empty()).then(|| json!(routes).to_string());
    changes::set_entry(&mut job["metadata"], "annotations", ROUTES, text.as_deref());
}

/// What was typed after `--` and `-e`.
fn texts(typed: &Changes) -> impl Iterator<Item = &String> {
    typed.args.iter().chain(typed.env.iter().map(|(_, value)| value))
}

fn has_placeholder(typed: &Changes, name: &str) -> bool {
    texts(typed).any(|text| text.contains(&placeholder(name)))
}

/// Whether the placeholder is a whole value. Within a longer one, such as `out/{lr}`, it only names something.
fn takes_value(text: &str, name: &str) -> bool {
    let start = text.strip_suffix(&placeholder(name));
    start.is_some_and(|start| start.is_empty() || (start.ends_with('=') && start.matches('=').count() == 1))
}

fn add_argument(draft: &mut Draft, name: &str, value: &str) -> anyhow::Result<()> {
    if let Some(script) = draft
        .script
        .as_ref()
        .and_then(|script| script.shell_script_without_arguments())
    {
        bail!("{script} does not pass on \"$@\"");
    }
    changes::for_each_pod(draft.kind, &mut draft.job, |mut pod| {
        // A rerun has the value that the earlier sweep added.
        if let Some(Value::Array(arguments)) = pod.main().get_mut("args") {
            arguments.retain(|word| {
                !word
                    .as_str()
                    .is_some_and(|word| word.starts_with(&format!("--{name}=")))
            });
        }
        let main = &*pod.main();
        let variables = items(&main["env"]).iter().map(|variable| &variable["value"]);
        let words = items(&main["command"])
            .iter()
            .chain(items(&main["args"]))
            .chain(variables);
        let is_stray = words.filter_map(Value::as_str).any(|word| takes_value(word, name));
        ensure!(!is_stray, "{{{name}}} is not replaced in --command or in a manifest");
        Ok(())
    })?;
    changes::add_argument(draft.kind, &mut draft.job, &format!("--{name}={value}"))
}
