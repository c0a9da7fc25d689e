//! The generated CRDs, and the offline schema check.

use super::*;
use tfjob_api::admission::schema::Schema;
use tfjob_api::crd;

#[test]
fn each_crd_fits_in_a_client_side_apply() {
    for kind in Kind::all() {
        assert!(crd::definition(kind).to_string().len() < 256 * 1024, "{kind}");
    }
}

#[test]
fn every_field_of_our_own_is_described() {
    fn walk(schema: &Value, path: &str) {
        let inner = schema
            .get("items")
            .or(schema.get("additionalProperties"))
            .unwrap_or(schema);
        for (name, field) in inner["properties"].as_object().into_iter().flatten() {
            assert!(field["description"].is_string(), "{path}.{name}");
            let path = format!("{path}.{name}");
            // Kubernetes describes these types itself.
            if !["template", "labelSelector"].contains(&name.as_str()) && path != "spec.elasticPolicy.metrics" {
                walk(field, &path);
            }
        }
    }
    for (kind, part) in Kind::all().flat_map(|kind| [(kind, "spec"), (kind, "status")]) {
        let schema = &crd::schema(kind)["properties"][part];
        assert!(schema["properties"].is_object(), "{kind} {part}");
        walk(schema, part);
    }
}

#[test]
#[rustfmt::skip]
fn a_misplaced_field_is_shown_its_place() {
    for (patch, expected) in [
        ("tfReplicaSpecs: {Worker: {replica: 2}}", "spec.tfReplicaSpecs.Worker.replica: unknown field; did you mean replicas?"),
        ("suspend: true", "spec.suspend: unknown field; it belongs at spec.runPolicy.suspend"),
        ("runPolicy: {successPolicy: AllWorkers}", "it belongs at spec.successPolicy"),
        (&worker_pod("image: i"), "it belongs at spec.tfReplicaSpecs.Worker.template.spec.containers[].image"),
        (&worker_pod("containers: [{name: a, args: [1]}]"), "args[0]: is 1; write text: put it in quotes"),
        ("runPolicy: {backoffLimit: 4000000000}", "fits in 32 bits"),
    ] {
        let diagnostics = Schema::of(Kind::TFJob).check(&mut manifest(Kind::TFJob, "Worker=1", patch));
        assert!(matches!(&diagnostics[..], [only] if only.to_string().ends_with(expected)), "{diagnostics:?}");
    }
}
