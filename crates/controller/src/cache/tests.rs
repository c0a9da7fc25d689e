//! Tests how the cache combines lists, watch events and responses.

use super::*;
use crate::fakes;
use serde_json::{Value, json};
use tfjob_api::Kind;

const POD: Resource = Resource::POD;
const SERVICE: Resource = Resource::SERVICE;

fn key(job: &str) -> Key {
    Key::new("ml", job)
}

fn job(uid: &str, version: u64) -> Object {
    fakes::read(&json!({"metadata": {"name": uid, "namespace": "ml"}}), uid, version)
}

fn child_with(uid: &str, owner: &str, version: u64, patch: Value) -> Object {
    let owners = json!([{"kind": "TFJob", "uid": owner, "controller": true}]);
    let mut object = json!({"metadata": {"name": uid, "namespace": "ml", "ownerReferences": owners}});
    json_patch::merge(&mut object, &patch);
    fakes::read(&object, uid, version)
}

fn child(uid: &str, owner: &str, version: u64) -> Object {
    child_with(uid, owner, version, json!({}))
}

fn with_job(uid: &str) -> Cache {
    let mut cache = Cache::default();
    cache.listed(Resource::job(Kind::TFJob), job(uid, 1));
    cache
}

/// Describes a job's children in a form such as `p@3 gone`.
fn children_of(cache: &mut Cache, job: &str) -> String {
    let entry = cache.entry(&key(job)).unwrap();
    let mut words = Vec::new();
    for pod in entry.pods.values() {
        words.push(format!("{}@{}", pod.name, pod.version));
        words.extend(pod.gone.then(|| "gone".into()));
        words.extend(pod.is_unlisted.then(|| "unlisted".into()));
    }
    words.extend(
        entry
            .child_objects
            .values()
            .map(|other| format!("{}@{}", other.name, other.version)),
    );
    words.join(" ")
}

#[test]
fn a_lagging_watch_does_not_undo_an_answer() {
    let mut cache = with_job("a");
    cache.answered(SERVICE, child("s", "a", 9));
    cache.watched(SERVICE, child("s", "a", 5), false);
    assert_eq!(children_of(&mut cache, "a"), "s@9");
}

#[test]
fn a_late_answer_does_not_bring_back_what_the_watch_has_deleted() {
    let mut cache = with_job("a");
    cache.watched(SERVICE, child("s", "a", 6), true);
    cache.answered(SERVICE, child("s", "a", 5));
    assert_eq!(children_of(&mut cache, "a"), "");
}

#[test]
fn a_list_removes_only_what_is_older_than_it_and_of_its_own_type() {
    let mut cache = with_job("a");
    cache.listed(SERVICE, child("old", "a", 3));
    cache.listed(POD, child("p", "a", 4));
    cache.answered(SERVICE, child("new", "a", 9));
    cache.list_ended(SERVICE, &HashSet::new(), Some(8));
    assert_eq!(children_of(&mut cache, "a"), "p@4 new@9");
}

#[test]
fn a_deleted_pod_stays_until_a_plan_has_accounted_for_it() {
    let mut cache = with_job("a");
    let deleting = json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}});
    assert_eq!(cache.watched(POD, child_with("p", "a", 2, deleting), true), [key("a")]);
    assert_eq!(children_of(&mut cache, "a"), "p@2 gone");
    cache.entry(&key("a")).unwrap().forget(&["p".into()]);
    assert_eq!(children_of(&mut cache, "a"), "");
}

#[test]
fn a_pod_that_leaves_the_watch_undeleted_is_gone_only_if_a_search_says_so() {
    for (found, expected) in [
        (Some("p"), "p@2 unlisted"),
        (Some("another"), "p@2 gone"),
        (None, "p@2 gone"),
    ] {
        let mut cache = with_job("a");
        cache.watched(POD, child("p", "a", 2), true);
        cache.entry(&key("a")).unwrap().conclude_search(POD, "p", found);
        assert_eq!(children_of(&mut cache, "a"), expected);
    }
}

#[test]
fn a_child_belongs_to_its_present_owner_in_its_own_namespace() {
    let mut cache = with_job("a");
    cache.listed(SERVICE, child("s", "a", 2));
    assert_eq!(cache.watched(SERVICE, child("s", "b", 3), false), [key("a"), key("b")]);
    cache.listed(
        SERVICE,
        child_with("elsewhere", "a", 4, json!({"metadata": {"namespace": "other"}})),
    );
    assert_eq!(
        [children_of(&mut cache, "a"), children_of(&mut cache, "b")],
        ["", "s@3"]
    );
}

#[test]
fn nothing_is_left_of_a_job_and_children_that_have_gone() {
    let mut cache = with_job("a");
    cache.listed(POD, child("p", "a", 2));
    cache.watched(Resource::job(Kind::TFJob), job("a", 3), true);
    cache.watched(POD, child("p", "a", 4), true);
    assert!(cache.entries.is_empty() && cache.owners.is_empty());
}

#[test]
fn a_node_wakes_the_jobs_on_it_only_when_it_is_lost_or_found() {
    let node = |name: &str, ready: &str| {
        let condition = json!({"type": "Ready", "status": ready, "lastTransitionTime": "2026-01-01T00:00:00Z"});
        fakes::read(
            &json!({"metadata": {"name": name}, "status": {"conditions": [condition]}}),
            name,
            1,
        )
    };
    let mut cache = with_job("a");
    cache.listed(POD, child_with("p", "a", 2, json!({"spec": {"nodeName": "here"}})));
    assert_eq!(cache.lost_nodes(), None);
    cache.list_ended(Resource::NODE, &HashSet::new(), Some(1));
    let changes = [
        ("here", "True"),
        ("there", "Unknown"),
        ("here", "Unknown"),
        ("here", "Unknown"),
        ("here", "True"),
    ];
    let woken = changes.map(|(name, ready)| cache.watched(Resource::NODE, node(name, ready), false).len());
    assert_eq!(woken, [0, 0, 1, 0, 1]);
    assert_eq!(Vec::from_iter(cache.lost_nodes().unwrap().keys()), ["there"]);
}
