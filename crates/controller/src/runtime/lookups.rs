//! Lets all jobs share the reads of objects that are not watched, such as priority classes.

use crate::error::ApiError;
use crate::resource::Resource;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::OnceCell;
use tokio::time::Instant;

/// How long an answer is given to every job that asks.
const TTL: Duration = Duration::from_secs(10);
/// Errors are remembered only briefly, because a missing object may be about to be installed.
const MEMORY_OF_ERRORS: Duration = Duration::from_secs(1);
/// A job's author can name any class. Beyond this many names, answers are not shared.
const MAX_REMEMBERED: usize = 256;

type Question = (Resource, Option<String>);
type Answer = Result<Arc<Value>, ApiError>;
/// When a question was asked, and its answer once that has come.
type CachedAnswer = (Instant, Arc<OnceCell<Answer>>);

#[derive(Default)]
pub struct Lookups {
    answers: Mutex<HashMap<Question, CachedAnswer>>,
}

impl Lookups {
    /// Returns a shared answer. When several jobs ask the same question at about the same time, only one `read` runs.
    pub async fn get(&self, question: Question, read: impl Future<Output = Result<Value, ApiError>>) -> Answer {
        let cell = {
            let mut answers = self.answers.lock();
            answers.retain(|_, (asked, cell)| match cell.get() {
                Some(Err(_)) => asked.elapsed() < MEMORY_OF_ERRORS,
                _ => asked.elapsed() < TTL,
            });
            if answers.len() < MAX_REMEMBERED || answers.contains_key(&question) {
                let entry = answers.entry(question).or_insert((Instant::now(), Arc::default()));
                entry.1.clone()
            } else {
                Arc::default()
            }
        };
        let answer = cell.get_or_init(async || read.await.map(|found| planning_fields(&found).into()));
        answer.await.clone()
    }
}

/// The fields of an object that planning reads. A list is reduced to its item that is the cluster's default.
fn planning_fields(found: &Value) -> Value {
    match found["items"].as_array() {
        Some(all) => all
            .iter()
            .find(|class| class["globalDefault"] == true)
            .map(planning_fields)
            .unwrap_or_default(),
        None => {
            json!({"metadata": {"name": found["metadata"]["name"]}, "value": found["value"], "spec": found["spec"], "overhead": found["overhead"]})
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures::future::join_all;
    use std::cell::Cell;

    #[tokio::test(start_paused = true)]
    async fn a_thousand_jobs_share_one_read_and_little_is_kept() {
        let lookups = Lookups::default();
        let reads = Cell::new(0);
        let ask = |name| {
            lookups.get((Resource::NODE, name), async {
                reads.set(reads.get() + 1);
                tokio::task::yield_now().await;
                Ok(json!({"items": [{"value": 1}, {"value": 2, "globalDefault": true, "description": "long"}]}))
            })
        };
        let answers = join_all((0..1000).map(|_| ask(None))).await;
        let default = json!({"metadata": {"name": null}, "value": 2, "spec": null, "overhead": null});
        assert!(reads.get() == 1 && answers.iter().all(|answer| **answer.as_ref().unwrap() == default));

        join_all((0..1000).map(|name| ask(Some(name.to_string())))).await;
        assert_eq!(lookups.answers.lock().len(), MAX_REMEMBERED);
        tokio::time::sleep(TTL).await;
        ask(None).await.unwrap();
        assert_eq!((reads.get(), lookups.answers.lock().len()), (1002, 1));
    }
}
