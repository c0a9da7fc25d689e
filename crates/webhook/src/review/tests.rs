//! Tests the answers to AdmissionReviews, with no server.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn job(kind: Kind) -> Value {
    let profile = kind.profile();
    let container = json!({
        "name": profile.container,
        "image": "trainer",
        "ports": [{"name": profile.port_name, "containerPort": 1}],
        "env": [{"name": "A", "valueFrom": {"resourceFieldRef": {"divisor": "1m"}}}],
        "resources": {"limits": {"cpu": 0.5}},
    });
    let template = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [container], "volumes": [{}]}});
    let rule = json!({"action": "Count", "onExitCodes": {"operator": "In", "values": [1]}});
    json!({
        "metadata": {"name": "mnist", "annotations": {}, "labels": {}},
        "spec": {
            profile.replicas_field: {"Worker": {"replicas": 2, "template": template}},
            "runPolicy": {"podFailurePolicy": {"rules": [rule]}, "schedulingPolicy": {"minResources": {"cpu": 1}}},
            "elasticPolicy": {"minReplicas": 1, "maxReplicas": 2, "rdzvConf": [], "metrics": [{}]},
            "schedulerName": "volcano",
        },
    })
}

fn request(kind: Kind, object: &Value, old: Option<&Value>) -> Value {
    let type_ = json!({"version": "v1", "kind": kind.to_string()});
    json!({"request": {"uid": "7", "kind": type_, "requestKind": type_, "object": object, "oldObject": old}})
}

fn respond(stage: Stage, review: &Value) -> Value {
    answer(stage, review.to_string().as_bytes(), &Settings::default())
        .unwrap()
        .into_review()["response"]
        .take()
}

fn patched(review: &Value) -> Value {
    let mut object = review["request"]["object"].clone();
    if let Ok(ByteString(patch)) = serde_json::from_value(respond(Stage::Mutate, review)["patch"].take()) {
        json_patch::patch(
            &mut object,
            &serde_json::from_slice::<json_patch::Patch>(&patch).unwrap(),
        )
        .unwrap();
    }
    object
}

#[test]
fn defaults_come_as_a_patch_and_only_once() {
    let mut review = request(Kind::TFJob, &job(Kind::TFJob), None);
    review["request"]["requestKind"]["version"] = "v1alpha2".into();
    let stored = patched(&review);
    assert_eq!(stored["spec"]["successPolicy"], "ChiefWorker");
    assert_eq!(
        stored["metadata"]["annotations"][tfjob_api::labels::SUBMITTED_AS],
        "v1alpha2"
    );
    let again = respond(Stage::Mutate, &request(Kind::TFJob, &stored, Some(&stored)));
    assert_eq!(again, json!({"uid": "7", "allowed": true, "warnings": []}));
    assert_eq!(patched(&request(Kind::TFJob, &job(Kind::TFJob), Some(&stored))), stored);
}

#[test]
fn a_refusal_lists_every_error_and_keeps_the_warnings() {
    let mut job = job(Kind::TFJob);
    job["spec"]["successPolicy"] = "Most".into();
    job["spec"]["backoffLimit"] = (-1).into();
    let response = respond(Stage::Validate, &request(Kind::TFJob, &job, None));
    assert_eq!(response["allowed"], false);
    assert_eq!(
        response["status"]["message"],
        "2 faults:\n* spec.successPolicy: is \"Most\"; write ChiefWorker, AllWorkers or ChiefAndWorkers\n\
         * spec.backoffLimit: is -1; write 0 or more"
    );
    assert_eq!(
        response["warnings"],
        json!(["spec.backoffLimit: is deprecated here; move it to spec.runPolicy.backoffLimit"])
    );
}

#[test]
fn a_job_past_a_limit_is_refused_unless_it_is_already_stored() {
    let deep = (0..size::MAX_DEPTH).fold(json!(1), |inner, _| json!([inner]));
    for (value, cause) in [
        (deep, "nested deeper"),
        (json!(vec![0; size::MAX_VALUES]), "50000 values"),
    ] {
        let mut job = job(Kind::TFJob);
        job["spec"]["runPolicy"]["schedulingPolicy"]["minResources"]["cpu"] = value;
        for stage in [Stage::Mutate, Stage::Validate] {
            let refusal = respond(stage, &request(Kind::TFJob, &job, None))["status"]["message"].to_string();
            assert!(refusal.contains(cause), "{refusal}");
            assert_eq!(respond(stage, &request(Kind::TFJob, &job, Some(&job)))["allowed"], true);
        }
    }
}

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(map) => map
            .iter()
            .for_each(|(key, child)| pointers(child, format!("{at}/{key}"), all)),
        Value::Array(items) => (0..)
            .zip(items)
            .for_each(|(key, child)| pointers(child, format!("{at}/{key}"), all)),
        _ => {}
    }
    all.push(at);
}

fn any_json() -> impl Strategy<Value = Value> {
    let edges = [0, -1, 65536, i32::MAX.into(), i32::MIN.into(), i64::MAX, i64::MIN];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        prop::sample::select(edges.to_vec()).prop_map(Value::from),
        "|Worker|.{0,90}|[0-9.e+-]{1,12}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let key = "spec|template|replicas|containers|name|Chief|ps|suspend|.{0,70}";
        let map = prop::collection::btree_map(key, inner.clone(), 0..3).prop_map(|map| json!(map));
        prop_oneof![prop::collection::vec(inner, 0..3).prop_map(Value::from), map]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// The server turns an error from `answer` into a 400, so only a panic could cause a 5xx.
    #[test]
    fn no_value_in_any_position_panics(value in any_json(), kind in prop::sample::select(&[Kind::TFJob, Kind::PyTorchJob][..]), is_update: bool) {
        let job = job(kind);
        let sound = request(kind, &job, is_update.then_some(&job));
        let mut positions = Vec::new();
        pointers(&sound, String::new(), &mut positions);
        for position in positions {
            let mut review = sound.clone();
            *review.pointer_mut(&position).unwrap() = value.clone();
            for stage in [Stage::Mutate, Stage::Validate] {
                let answer = answer(stage, review.to_string().as_bytes(), &Settings::default());
                let is_in_a_job = position.starts_with("/request/o");
                prop_assert!(answer.map(Answer::into_review).is_ok() || !is_in_a_job, "{position}");
            }
        }
    }
}
