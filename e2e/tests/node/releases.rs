//! Installing, upgrading and uninstalling the Helm release.

use super::*;

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_running_job_is_untouched_through_a_releases_life_under_helm_4() {
    live_through_a_release("helm");
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_running_job_is_untouched_through_a_releases_life_under_helm_3() {
    live_through_a_release("helm3");
}

/// Installs, upgrades, rolls back and uninstalls a release with this program, while a job runs.
fn live_through_a_release(helm: &str) {
    let (_guard, space) = exclusive(&format!("releases-{helm}"));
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
    SHELL.run(&format!("{helm} install {}", release()));
    assert_eq!(stored_limit(), Value::Null);
    SHELL.run(&format!(
        "{helm} upgrade {} --set defaults.runPolicy.backoffLimit=7,log.format=json",
        release()
    ));
    eventually("the new default is stored", || stored_limit() == 7);
    SHELL.run(&format!(
        "{helm} rollback tfjob -n tfjob-system --wait; {helm} test tfjob -n tfjob-system"
    ));
    eventually("the new default is gone", || stored_limit().is_null());

    let left = Space::new(&SHELL, &format!("left-by-{helm}"));
    ["a", "b"]
        .into_iter()
        .for_each(|name| left.submit(&tfjob(name, "Worker=1", "")));
    left.await_names("pods", "a-worker-0 b-worker-0");
    SHELL.run(&format!("{helm} uninstall tfjob -n tfjob-system --wait"));
    left.kubectl("delete tfjob a --cascade=foreground");
    left.await_names("tfjobs", "b");
    left.kubectl(&format!("delete namespace {}", left.name));
    assert_eq!(fingerprints(&space), pods);

    SHELL.run(&format!("helm install {}", release()));
    assert_eq!(fingerprints(&space), pods);
    open(&space, "end");
    space.await_state("tfjobs/long", "Succeeded Completed");
    space.await_names("pods", "long-worker-0");
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_release_can_be_confined_to_some_namespaces_and_outlives_one_of_them() {
    let (_guard, inside) = exclusive("inside");
    let [also, doomed, outside] = ["also", "doomed", "outside"].map(|name| Space::new(&SHELL, name));
    SHELL.run(&format!(
        "helm upgrade {} --set 'watchNamespace=inside,watchNamespaces={{also,doomed}},kinds={{TFJob}}'",
        release()
    ));
    availability::await_rollout(&inside);
    let submit = |space: &Space, name| space.submit(&job(Kind::TFJob, name, "Worker=1", "true", ""));
    submit(&outside, "a");
    for space in [&inside, &also, &doomed] {
        submit(space, "a");
        space.await_state("tfjobs/a", "Succeeded Completed");
    }
    SHELL.run(
        "kubectl -n doomed delete rolebindings --all
         kubectl -n tfjob-system delete pods -l app.kubernetes.io/component=controller",
    );
    submit(&also, "b");
    also.await_state("tfjobs/b", "Succeeded Completed");

    let ignored = outside.get("tfjobs/a");
    let account = "system:serviceaccount:tfjob-system:tfjob-operator-controller";
    let rights = SHELL.try_with(&format!("kubectl auth can-i list pods -n outside --as {account}"), "");
    SHELL.run(&format!("helm upgrade {} --reset-values", release()));
    assert_eq!(
        json!([ignored["status"], ignored["spec"]["schedulerName"]]),
        json!([null, null])
    );
    assert_eq!(rights, Err("no\n".into()));
}
