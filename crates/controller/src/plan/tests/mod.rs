//! Tests the planner's rules, mostly with tables of cases. Each file covers one subject.

mod children;
mod cleanup;
mod clocks;
mod coupling;
mod create_errors;
mod deadlines;
mod edits;
mod failure;
mod gang;
mod hangs;
mod history;
mod hosts;
mod in_place;
mod kills;
mod kueue;
mod lifecycle;
mod nodes;
mod scene;
mod stall;
mod success;
mod supervised_exits;
mod supervised_pods;
mod time_spent;
mod waiting;

use scene::{Scene, Step, Step::*};
use serde_json::{Value, json};
use tfjob_api::Kind;

/// A title, the job's roles, the steps to play once all its pods run, and the expected result.
type Case<'a> = (&'a str, &'a str, &'a [Step], &'a str);

fn check(kind: Kind, spec: Value, cases: &[Case]) {
    check_view(kind, spec, Scene::summary, cases);
}

fn check_view(kind: Kind, spec: Value, view: fn(&Scene) -> String, cases: &[Case]) {
    for (title, roles, steps, expected) in cases {
        assert_eq!(
            view(Scene::running(kind, roles, spec.clone()).play(steps)),
            *expected,
            "{title}"
        );
    }
}

/// Checks each case on a job that has `spec` and the webhook's defaults.
fn check_admitted(kind: Kind, spec: Value, view: fn(&Scene) -> String, cases: &[Case]) {
    for (title, roles, steps, expected) in cases {
        let mut scene = Scene::admitted(kind, roles, spec.clone());
        assert_eq!(view(scene.play(steps)), *expected, "{kind}: {title}");
    }
}

/// A running job whose logs the operator may read.
fn with_logs(roles: &str, run_policy: Value) -> Scene {
    let mut scene = Scene::running(Kind::TFJob, roles, policy(run_policy));
    scene.settings.reads_logs = true;
    scene
}

fn policy(run_policy: Value) -> Value {
    json!({"runPolicy": run_policy})
}
