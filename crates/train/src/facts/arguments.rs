//! Finds the arguments in which runs differ. They are read from each job's spec, so they are the ones that it ran with.

use super::summary::Summary;
use crate::job::StoredJob;
use serde_json::Value;
use std::collections::{BTreeSet, HashMap};
use tfjob_api::json::items;
use tfjob_api::{Job, labels, text};

const MAX_ARGUMENTS: usize = 200;
const MAX_TEXT: usize = 100;

/// The names and values of a program's arguments, in their order.
#[derive(Default)]
pub struct Arguments(Vec<(Box<str>, Box<str>)>);

impl Arguments {
    /// Environment variables may hold secrets, so only those that a sweep has varied are read.
    pub fn of(stored: &StoredJob, job: &Job) -> Self {
        let role = job.deciding_role();
        let main = role.and_then(|role| job.template(role).container(&role.main));
        let main = main.unwrap_or(&Value::Null);
        let mut arguments = Self::default();
        for list in ["command", "args"] {
            let words = Vec::from_iter(items(&main[list]).iter().filter_map(Value::as_str));
            arguments.read(&words, list == "args");
        }
        let swept = stored.annotation(labels::SWEPT_VARIABLES).unwrap_or_default();
        for variable in items(&main["env"]) {
            if let Some(name) = swept.split(',').find(|name| variable["name"] == *name) {
                arguments.set(name, variable["value"].as_str().unwrap_or_default());
            }
        }
        arguments
    }

    /// Reads `--name=value`, `--name value`, `name=value` and `--flag`. Other words are named by their position.
    fn read(&mut self, words: &[&str], keeps_other_words: bool) {
        let is_option = |word: &str| word.starts_with('-') && word.parse::<f64>().is_err();
        let mut words = words.iter().peekable();
        let mut position = 0;
        while let Some(word) = words.next() {
            match word
                .split_once('=')
                .filter(|(name, _)| !name.contains(char::is_whitespace))
            {
                Some((name, value)) => self.set(name.trim_start_matches('-'), value),
                None if is_option(word) => {
                    let value = words.next_if(|next| !is_option(next)).unwrap_or(&"true");
                    // An inline script is no setting.
                    if !value.contains('\n') && *word != "-c" {
                        self.set(word.trim_start_matches('-'), value);
                    }
                }
                None if keeps_other_words => {
                    position += 1;
                    self.set(&format!("#{position}"), word);
                }
                None => {}
            }
        }
    }

    /// As in most programs, the last value of a name counts.
    fn set(&mut self, name: &str, value: &str) {
        let (name, value) = (text::head(name, MAX_TEXT).into(), text::tail(value, MAX_TEXT).into());
        self.0.retain(|(known, _)| *known != name);
        if self.0.len() < MAX_ARGUMENTS {
            self.0.push((name, value));
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let found = self.0.iter().find(|(known, _)| **known == *name);
        found.map(|(_, value)| &**value)
    }

    pub fn has(&self, lower_case_text: &str) -> bool {
        let mut pairs = self.0.iter().map(|(name, value)| format!("{name}={value}"));
        pairs.any(|pair| pair.to_lowercase().contains(lower_case_text))
    }

    /// These arguments in one line, such as `lr=1e-3 batch=32`.
    pub fn line(&self, names: &BTreeSet<&str>) -> String {
        let shown = self.0.iter().filter(|(name, _)| names.contains(&**name));
        Vec::from_iter(shown.map(|(name, value)| format!("{name}={value}"))).join(" ")
    }
}

/// The names of the arguments that do not have the same value in all of these jobs.
pub fn differing<'a>(jobs: &[&'a Summary]) -> BTreeSet<&'a str> {
    let mut counts = HashMap::<_, usize>::new();
    for (name, value) in jobs.iter().flat_map(|job| &job.arguments.0) {
        *counts.entry((&**name, &**value)).or_default() += 1;
    }
    let unshared = counts.into_iter().filter(|(_, count)| *count < jobs.len());
    unshared.map(|((name, _), _)| name).collect()
}

/// For each of the `shown` jobs, the arguments that set it apart from its family among `all`.
pub fn lines<'a>(shown: &[&Summary], all: impl Iterator<Item = &'a Summary>) -> Vec<String> {
    let mut families = HashMap::<_, _>::from_iter(shown.iter().map(|job| (job.family(), Vec::new())));
    for job in all {
        if let Some(family) = families.get_mut(&job.family()) {
            family.push(job);
        }
    }
    let names = HashMap::<_, _>::from_iter(families.iter().map(|(family, jobs)| (*family, differing(jobs))));
    shown
        .iter()
        .map(|job| job.arguments.line(&names[&job.family()]))
        .collect()
}
