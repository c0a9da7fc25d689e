//! A resource that cannot be watched delays only the jobs that need it. This module has its own control plane.

use super::*;
use std::net::TcpListener;

/// Adds a CRD for Volcano's PodGroups. Lists hang, since one PodGroup needs a conversion webhook that never answers.
fn add_slow_crd(shell: &Shell, mute: &TcpListener) {
    let schema = "schema: {openAPIV3Schema: {type: object}}";
    let crd = format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: podgroups.scheduling.volcano.sh}},
          spec: {{group: scheduling.volcano.sh, scope: Namespaced, names: {{kind: PodGroup, plural: podgroups}},
            versions: [{{name: v1, served: true, storage: true, {schema}}}, {{name: v1beta1, served: true, storage: false, {schema}}}],
            conversion: {{strategy: Webhook, webhook: {{conversionReviewVersions: [v1], clientConfig: {{url: 'https://{}'}}}}}}}}}}",
        mute.local_addr().unwrap()
    );
    shell.run_with(
        "kubectl create -f -; await CRDs kubectl wait crd --all --for condition=Established",
        &yaml(&crd).to_string(),
    );
    let group = yaml("{apiVersion: scheduling.volcano.sh/v1, kind: PodGroup, metadata: {name: a}}");
    shell.run_with("kubectl -n slow create -f -", &group.to_string());
}

#[test]
fn a_missing_crd_a_missing_right_and_a_slow_list_hold_up_no_other_job() {
    let (shell, _cluster) = Shell::throwaway("watches");
    let [no_pods, no_budgets, slow] = ["no-pods", "no-budgets", "slow"].map(|name| Space::new(&shell, name));
    local::install(
        &shell,
        "tfjob",
        "--set 'watchNamespaces={no-pods,no-budgets,slow}'",
        local::reserve_port(),
    );
    shell.run("kubectl delete mutatingwebhookconfiguration,validatingwebhookconfiguration tfjob-operator");
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    add_slow_crd(&shell, &mute);
    let role = "roles/tfjob-operator-controller";
    let rules = no_pods.get(role)["rules"].take();
    for (space, resource) in [(&no_pods, "pods"), (&no_budgets, "poddisruptionbudgets")] {
        let fewer = rules.to_string().replace(&format!("\"{resource}\""), "\"nothing\"");
        space.patch(role, json!({"rules": serde_json::from_str::<Value>(&fewer).unwrap()}));
    }
    let delete_crd = || shell.run("kubectl delete crd pytorchjobs.kubeflow.org");
    delete_crd();

    let controller = Component::start(&shell, "tfjob", "controller", "");
    controller.await_ready();
    let await_failing = |resource: &str, namespace: &str, value: u8| {
        let labels = format!(r#"job_namespace="{namespace}",resource="{resource}"}} {value}"#);
        eventually(&labels, || {
            let metrics = controller.metrics();
            metrics
                .lines()
                .any(|line| line.starts_with("tfjob_operator_watch_failing") && line.ends_with(&labels))
        });
    };
    for space in [&no_pods, &no_budgets, &slow] {
        space.submit(&tfjob("a", "Worker=1", ""));
    }
    for space in [&no_budgets, &slow] {
        space.report("a-worker-0", None);
        space.await_state("tfjobs/a", "Running");
    }
    await_failing("pods", "no-pods", 1);
    await_failing("poddisruptionbudgets", "no-budgets", 1);
    await_failing("pytorchjobs", "slow", 1);
    let log = shell.read("tfjob-operator-controller.log");
    assert!(
        log.lines()
            .any(|line| line.contains("its CRD is missing") && line.contains("pytorchjobs")),
        "{log}"
    );

    no_pods.patch(role, json!({"rules": rules}));
    no_pods.await_object("pods/a-worker-0");
    shell.run("tfjob-operator crds --kind PyTorchJob | kubectl create -f -");
    await_failing("pytorchjobs", "slow", 0);
    slow.submit(&job(Kind::PyTorchJob, "b", "Master=1", "", ""));
    slow.await_object("pods/b-master-0");

    delete_crd();
    await_failing("pytorchjobs", "slow", 1);
    slow.report("a-worker-0", Some(0));
    slow.await_state("tfjobs/a", "Succeeded Completed");
    assert!(local::fetch(controller.probe_port, "/healthz").is_some());
}
