//! What the Helm chart renders, and the rights and certificates that it sets up.

use super::*;
use k8s_openapi::ByteString;
use std::collections::BTreeSet;

const EVERYTHING: &str = "--set metrics.serviceMonitor=true,metrics.alertRules=true,webhook.certManager.enabled=true \
    --set metrics.dashboard=true,networkPolicy.enabled=true,webhook.hostNetwork=true \
    --set 'image.registry=r.example,image.pullSecrets={pull},pods.priorityClassName=high,pods.tolerations[0].operator=Exists'";

fn render(values: &str) -> Result<String, String> {
    OPERATOR.shell.try_with(
        &format!("helm template tfjob charts/tfjob-operator -n tfjob-system {values}"),
        "",
    )
}

#[test]
fn every_render_is_the_same_and_holds_no_key() {
    for values in ["", EVERYTHING] {
        let rendered = render(values).unwrap();
        assert!(
            rendered == render(values).unwrap() && !rendered.contains("caBundle:") && !rendered.contains("tls.key")
        );
        assert_eq!(rendered.matches("admissions.enforcer/disabled: \"true\"").count(), 2);
    }
    let digest = format!("sha256:{}", "0".repeat(64));
    let rendered = render(&format!(
        "{EVERYTHING} --set 'kinds={{PyTorchJob}},image.digest={digest}'"
    ))
    .unwrap();
    assert!(rendered.contains(&format!("r.example/tfjob-operator@{digest}")) && rendered.contains("- name: pull"));
    assert!(rendered.contains("name: pytorchjobs.kubeflow.org") && !rendered.contains("tfjobs"));
    let rendered = render("--set image.digest=null,pods.annotations.mesh=none").unwrap();
    assert_eq!(
        [
            rendered.matches("mesh: none").count(),
            rendered.matches("\"tfjob-operator:0.").count()
        ],
        [3, 3]
    );
    assert!(
        render("--set fullnameOverride=1st")
            .unwrap_err()
            .contains("must start with a letter")
    );
    for bad in [
        "kinds={MXJob}",
        "controler.replicas=1",
        "defaults.runPolicy.cleanPodPolicy=none",
    ] {
        assert!(
            render(&format!("--set '{bad}'")).unwrap_err().contains("schema"),
            "{bad}"
        );
    }
}

#[test]
fn workers_wait_for_their_master_unless_the_image_needs_a_pull_secret() {
    for (values, waits) in [
        ("log.level=info", true),
        ("image.pullSecrets={pull}", false),
        ("image.pullSecrets={pull},waitForMaster=true", true),
        ("waitForMaster=false", false),
    ] {
        assert_eq!(
            render(&format!("--set '{values}'")).unwrap().contains("--wait-image="),
            waits,
            "{values}"
        );
    }
}

#[test]
fn jobs_are_supervised_unless_the_image_needs_a_pull_secret() {
    let supervises = |values| {
        render(&format!("--set '{values}'"))
            .unwrap()
            .contains("--supervisor-service=")
    };
    assert!(!supervises("image.pullSecrets={pull}"));
    assert!(supervises("image.pullSecrets={pull},supervisors=true"));
}

#[test]
fn a_feature_that_is_off_leaves_no_right_behind() {
    let all = render("").unwrap();
    for (value, traces) in [
        (
            "progressReports=false,readLogs",
            ["pods/log", "configmaps", "--read-logs"],
        ),
        ("progressReports", ["--progress-service", "operator-progress", "10443"]),
        ("supervisors", ["--supervisor-service", "operator-supervisors", "10444"]),
        (
            "progressReports=false,supervisors",
            ["tokenreviews", "operator-progress", "operator-supervisors"],
        ),
    ] {
        let without = render(&format!("--set {value}=false")).unwrap();
        assert!(
            traces
                .iter()
                .all(|trace| all.contains(trace) && !without.contains(trace)),
            "{value}"
        );
    }
}

fn objects(values: &str) -> Vec<Value> {
    let documents = render(values).unwrap();
    documents.split("\n---\n").map(yaml).filter(Value::is_object).collect()
}

#[test]
fn common_labels_and_extras_reach_everything_and_change_no_selector() {
    let extras = r#"--set-json 'pods={"extraEnv":[{"name":"A"}],"extraVolumes":[{"name":"v"}],"extraVolumeMounts":[{"name":"v","mountPath":"/v"}]}'"#;
    let labels =
        r#"--set-json 'commonLabels={"team":"7","app.kubernetes.io/name":"x","app.kubernetes.io/component":"x"}'"#;
    let mut pods = 0;
    for object in objects(&format!("{EVERYTHING} {extras} {labels} --set kueue.native=true")) {
        let labels = &object["metadata"]["labels"];
        assert!(
            labels["team"] == "7" && labels["app.kubernetes.io/name"] == "tfjob-operator",
            "{object}"
        );
        assert!(!object["spec"]["selector"].to_string().contains("team"), "{object}");
        let pod = match object["kind"].as_str() {
            Some("Deployment") => &object["spec"]["template"],
            Some("Pod") => &object,
            _ => continue,
        };
        let container = &pod["spec"]["containers"][0];
        assert_eq!(
            json!([
                pod["metadata"]["labels"]["team"],
                pod["spec"]["volumes"][0]["name"],
                container["env"][0]["name"],
                container["volumeMounts"][0]["mountPath"]
            ]),
            json!(["7", "v", "A", "/v"])
        );
        pods += 1;
    }
    assert_eq!(pods, 3);
}

#[test]
fn the_network_policy_opens_each_port_that_a_peer_calls() {
    let all = objects("--set networkPolicy.enabled=true");
    let policy = all.iter().find(|object| object["kind"] == "NetworkPolicy").unwrap();
    OPERATOR
        .shell
        .run_with("kubectl create --dry-run=server -f -", &policy.to_string());
    let ports = |objects: Vec<&Value>, field: &str| {
        let ports = objects
            .into_iter()
            .flat_map(|object| object["ports"].as_array().unwrap());
        BTreeSet::from_iter(ports.map(|port| port[field].to_string()))
    };
    let services = all.iter().filter(|object| object["kind"] == "Service");
    assert_eq!(
        ports(policy["spec"]["ingress"].as_array().unwrap().iter().collect(), "port"),
        ports(services.map(|service| &service["spec"]).collect(), "targetPort")
    );
    assert!(!render("").unwrap().contains("NetworkPolicy"));
}

#[test]
fn the_crds_take_a_plain_apply_and_explain_themselves() {
    let shell = &OPERATOR.shell;
    shell.run("for _ in 1 2; do tfjob-operator crds | kubectl apply -f -; done");
    let explain = || shell.try_with("kubectl explain tfjob.spec.runPolicy.restartScope", "");
    eventually("the field is explained", || {
        explain().is_ok_and(|text| text.contains("restart together"))
    });
}

#[test]
fn each_account_has_only_its_own_rights() {
    let space = space("rights");
    space.kubectl("create rolebinding edit --clusterrole edit --user author");
    space.kubectl("create rolebinding view --clusterrole view --user reader");
    let may = |user: &str, action: &str| {
        let (Ok(answer) | Err(answer)) = space
            .shell
            .try_with(&format!("kubectl auth can-i --as {user} -n rights {action}"), "");
        assert!(answer.starts_with("yes") || answer.starts_with("no"), "{answer}");
        answer.starts_with("yes")
    };
    eventually("the roles are aggregated", || {
        may("author", "create tfjobs") && may("reader", "list pytorchjobs")
    });
    let [controller, webhook] =
        ["controller", "webhook"].map(|name| format!("system:serviceaccount:tfjob-system:tfjob-operator-{name}"));
    for (user, allowed, denied) in [
        (
            controller.as_str(),
            "create pods; watch nodes; get pods --subresource log; get configmaps; patch configmaps; get secrets/tfjob-operator-progress -n tfjob-system; \
              patch tfjobs --subresource status; update leases/tfjob-operator -n tfjob-system",
            "get secrets; get secrets/tfjob-operator-webhook -n tfjob-system; delete configmaps; list configmaps; \
             create pods --subresource exec; create tfjobs; patch tfjobs; update leases/other -n tfjob-system; create rolebindings; patch nodes",
        ),
        (
            &webhook,
            "patch secrets/tfjob-operator-webhook -n tfjob-system; patch validatingwebhookconfigurations/tfjob-operator",
            "get secrets/other -n tfjob-system; list secrets -n tfjob-system; create secrets -n tfjob-system; \
             patch mutatingwebhookconfigurations/other; create pods; get tfjobs; patch customresourcedefinitions",
        ),
        (
            "author",
            "patch pytorchjobs --subresource scale",
            "patch tfjobs --subresource status; update pytorchjobs --subresource status",
        ),
        (
            "reader",
            "get tfjobs",
            "create tfjobs; patch pytorchjobs --subresource scale",
        ),
    ] {
        allowed
            .split("; ")
            .for_each(|action| assert!(may(user, action), "{user} cannot {action}"));
        denied
            .split("; ")
            .for_each(|action| assert!(!may(user, action), "{user} can {action}"));
    }
}

/// This test has its own webhook for its own namespace, so that breaking the webhook disturbs no other test.
#[test]
fn a_wrong_or_missing_ca_bundle_is_repaired_and_an_external_certificate_is_reloaded() {
    let space = space("side");
    let port = local::reserve_port();
    let shell = &space.shell;
    local::install(shell, "side", "--set crds.install=false,watchNamespace=side", port);
    let webhook = Component::webhook(shell, "side", port);
    webhook.await_ready();
    let path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/side-operator";
    let bundle = || space.api.get(path)["webhooks"][0]["clientConfig"]["caBundle"].take();
    let set_bundle = |kind: &str, bundle: Value| {
        let patch = [0, 1]
            .map(|n| json!({"op": "add", "path": format!("/webhooks/{n}/clientConfig/caBundle"), "value": bundle}));
        shell.run(&format!(
            "kubectl patch {kind}webhookconfiguration side-operator --type json -p '{}'",
            json!(patch)
        ));
    };
    let right = bundle();
    for wrong in [json!(ByteString(shell.read("ca.crt").into())), Value::Null] {
        set_bundle("validating", wrong);
        eventually("the bundle is repaired", || bundle() == right);
    }
    shell.run("tfjob-operator wait --namespace side --timeout 60");

    drop(webhook);
    let refusal = space.try_submit(&tfjob("a", "Worker=1", ""), "").unwrap_err();
    assert!(refusal.contains("failed calling webhook"), "{refusal}");

    let flags = format!("--webhook-server-host 127.0.0.1 --webhook-server-port {port} --external-certificate");
    let _webhook = Component::start(shell, "side", "webhook", &flags);
    for _ in 0..2 {
        shell.run(
            "cd \"$TFJOB_CLUSTER_STATE\"
             openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=side -keyout side.key -out side.crt \
               -addext subjectAltName=DNS:side-operator-webhook.side-system.svc",
        );
        let [certificate, key] = ["side.crt", "side.key"].map(|file| json!(ByteString(shell.read(file).into())));
        let secret = "/api/v1/namespaces/side-system/secrets/side-operator-webhook";
        space.api.write(
            "PATCH",
            secret,
            &json!({"data": {"tls.crt": certificate, "tls.key": key}}),
        );
        ["mutating", "validating"]
            .into_iter()
            .for_each(|kind| set_bundle(kind, certificate.clone()));
        shell.run("tfjob-operator wait --namespace side --timeout 60");
        assert_eq!(bundle(), certificate);
    }
}
