//! The planner's rules, as tables of cases. Each file follows the rules of the same subject.

mod children;
mod cleanup;
mod deadlines;
mod failure;
mod gang;
mod lifecycle;
mod scene;
mod success;
mod waiting;

use scene::{Scene, Step, Step::*};
use serde_json::{Value, json};
use tfjob_api::Kind;

/// What the case shows, the job's roles, what happens once all its pods run, and how the job is left.
type Case<'a> = (&'a str, &'a str, &'a [Step], &'a str);

fn check(kind: Kind, spec: Value, cases: &[Case]) {
    check_view(kind, spec, Scene::summary, cases);
}

fn check_view(kind: Kind, spec: Value, view: fn(&Scene) -> String, cases: &[Case]) {
    for (title, roles, steps, expected) in cases {
        assert_eq!(view(Scene::running(kind, roles, spec.clone()).play(steps)), *expected, "{title}");
    }
}

fn policy(run_policy: Value) -> Value {
    json!({"runPolicy": run_policy})
}
