//! Tests which pods a create error holds up, and which of two jobs gives way when both wait for the same thing.

use super::*;
use crate::error::ApiError;
use crate::observe::{Contested, Precedence, Rival};
use crate::resource::Resource;
use tfjob_api::status::Reason;

const FULL: &str = "exceeded quota: team, requested: pods=1, used: pods=3, limited: pods=3";

#[test]
fn a_create_error_holds_up_only_the_pods_that_it_is_about() {
    let mut scene = Scene::admitted(Kind::TFJob, "PS=1 Worker=2", json!({}));
    scene.refuse("worker-1", 403, "exceeded quota: gpus");
    scene.play(&[Gone("worker-1"), Plan, Gone("ps-0"), Recover]);
    assert_eq!(scene.remains(), "ps-0 worker-0 services=3");
    assert_eq!(scene.status.reason, Some(Reason::QuotaExceeded));
}

/// No watch shows that an MPIJob's Secret exists, so a plan that sent it alone would be repeated without end.
#[test]
fn a_refused_job_sends_its_secret_only_with_a_pod() {
    let sends_secret = |scene: &mut Scene| {
        scene
            .plan()
            .creations
            .iter()
            .any(|child| child.resource().kind == "Secret")
    };
    let names_account =
        json!({"mpiReplicaSpecs": {"Launcher": {"template": {"spec": {"serviceAccountName": "mine"}}}}});
    for kind in [Kind::MPIJob, Kind::MPIJobV2beta1] {
        for refused in [Resource::POD, Resource::CONFIG_MAP] {
            let mut scene = Scene::new(kind, "Launcher=1 Worker=2", names_account.clone());
            assert!(sends_secret(&mut scene), "{kind}");
            if refused == Resource::POD {
                scene.refuse("worker-0", 403, FULL);
            } else {
                let error = ApiError::new(403, "exceeded quota: configmaps");
                scene.create_errors.insert((refused, "j-config".into()), error);
            }
            scene.play(&[]);
            assert!(!sends_secret(&mut scene), "{kind} with a refused {}", refused.kind);
            scene.now += scene.cached().create_errors[0].delay;
            assert_eq!(sends_secret(&mut scene), refused == Resource::POD, "{kind}");
        }
    }
}

#[test]
fn a_template_that_was_once_accepted_waits_and_says_why() {
    for (kind, roles) in [(Kind::TFJob, "Worker=1"), (Kind::PyTorchJob, "Master=1 Worker=1")] {
        let mut scene = Scene::admitted(kind, roles, json!({}));
        scene.refuse("worker-0", 422, "must be less than or equal to cpu limit");
        scene.play(&[Gone("worker-0"), Recover, Wait(8)]);
        assert_eq!(scene.summary(), "Restarting CreateRefused disruptions=1", "{kind}");
        assert!(scene.message().contains("cpu limit"));
        scene.create_errors.clear();
        assert_eq!(
            scene.play(&[Wait(100), Recover]).summary(),
            "Running disruptions=1",
            "{kind}"
        );
    }
}

#[test]
#[rustfmt::skip]
fn a_part_made_job_yields_to_an_older_one_unless_it_has_work_to_lose() {
    let coupled = (Kind::PyTorchJob, "Master=1 Worker=2");
    let shards = (Kind::TFJob, "Worker=3");
    for (title, (kind, roles), has_run_for, rival_age, rival_never_fits, yields) in [
        ("to an older job", coupled, 0, 5, false, true),
        ("not to a younger one", coupled, 0, -5, false, false),
        ("not to one that can never fit", coupled, 0, 5, true, false),
        ("new shards have nothing to lose", shards, 0, 5, false, true),
        ("working ones have", shards, 600, 5, false, false),
    ] {
        let mut scene = Scene::new(kind, roles, json!({}));
        scene.apply_defaults();
        if has_run_for > 0 {
            scene.play(&[Recover, Wait(has_run_for)]);
        }
        scene.refuse("worker-1", 403, FULL);
        let precedence = Precedence {
            can_never_fit: rival_never_fits,
            can_yield: true,
            created: crate::fakes::EPOCH - rival_age,
            name: "other".into(),
            kind,
        };
        scene.add_rival(Rival { uid: "other".into(), contested: Contested::Quota("team".into()), precedence });
        scene.play(if has_run_for > 0 { &[Gone("worker-1"), Wait(20)] } else { &[Wait(20)] });
        let status = &scene.status;
        assert_eq!(status.reason, Some(Reason::QuotaExceeded), "{title}");
        assert_eq!(scene.pods.values().all(|pod| pod.is_deleting()), yields, "{title}");
        assert_eq!(status.message.as_ref().unwrap().contains("other, which is ahead of it"), yields, "{title}");
        assert_eq!(status.restarts.unwrap_or(0), 0, "{title}");
    }
}
