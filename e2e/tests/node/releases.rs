use super::*;

#[test]
fn a_running_job_is_untouched_through_a_releases_life_under_helm_3_and_4() {
    let (_guard, space) = exclusive("releases");
    space.submit(&gated(
        &space,
        Kind::TFJob,
        "long",
        "PS=1 Worker=1",
        "case $HOSTNAME in *-ps-*) idle;; esac; pass end",
        "",
    ));
    space.await_state("tfjobs/long", "Running");
    let pods = fingerprints(&space);
    let stored_limit = || {
        let stored = space.try_submit(&tfjob("probe", "Worker=1", ""), "dryRun=All").unwrap();
        serde_json::from_str::<Value>(&stored).unwrap()["spec"]["runPolicy"]["backoffLimit"].take()
    };
    SHELL.run("helm uninstall tfjob -n tfjob-system --wait");
    for helm in ["helm3", "helm"] {
        SHELL.run(&format!("{helm} install {RELEASE}"));
        assert_eq!(stored_limit(), Value::Null);
        SHELL.run(&format!("{helm} upgrade {RELEASE} --set defaults.runPolicy.backoffLimit=7,log.format=json"));
        eventually("the new default is stored", || stored_limit() == 7);
        SHELL.run(&format!("{helm} rollback tfjob -n tfjob-system --wait; {helm} test tfjob -n tfjob-system"));
        eventually("the new default is gone", || stored_limit().is_null());

        let left = Space::new(&SHELL, &format!("left-by-{helm}"));
        ["a", "b"].into_iter().for_each(|name| left.submit(&tfjob(name, "Worker=1", "")));
        left.await_names("pods", "a-worker-0 b-worker-0");
        SHELL.run(&format!("{helm} uninstall tfjob -n tfjob-system --wait"));
        left.kubectl("delete tfjob a --cascade=foreground");
        left.await_names("tfjobs", "b");
        left.kubectl(&format!("delete namespace {}", left.name));
        assert_eq!(fingerprints(&space), pods, "{helm}");
    }
    SHELL.run(&format!("helm install {RELEASE}"));
    assert_eq!(fingerprints(&space), pods);
    open(&space, "end");
    space.await_state("tfjobs/long", "Succeeded Completed");
    space.await_names("pods", "long-worker-0");
}

#[test]
fn a_release_can_be_confined_to_one_namespace_and_one_kind() {
    let (_guard, inside) = exclusive("inside");
    let outside = Space::new(&SHELL, "outside");
    SHELL.run(&format!("helm upgrade {RELEASE} --set 'watchNamespace=inside,kinds={{TFJob}}'"));
    availability::await_rollout(&inside);
    [&outside, &inside].into_iter().for_each(|space| space.submit(&job(Kind::TFJob, "a", "Worker=1", "true", "")));
    inside.await_state("tfjobs/a", "Succeeded Completed");
    let ignored = outside.get("tfjobs/a");
    let account = "system:serviceaccount:tfjob-system:tfjob-operator-controller";
    let rights = SHELL.try_with(&format!("kubectl auth can-i list pods -n outside --as {account}"), "");
    SHELL.run(&format!("helm upgrade {RELEASE} --reset-values"));
    assert_eq!(json!([ignored["status"], ignored["spec"]["schedulerName"]]), json!([null, null]));
    assert_eq!(rights, Err("no\n".into()));
}
