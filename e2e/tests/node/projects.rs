//! Real projects, with their own requirements and commands.

use super::outputs::{NodeStorage, store_spread_job};
use super::plugin::IN_SHELL;
use super::*;
use tfjob_e2e::{shell::Process, user::User};

/// The address at which pods reach this machine.
const HOST: &str = "10.200.0.1";

/// Serves a package index that has one package, and writes a `requirements.txt` in `folder` that asks for it.
pub fn serve_index(space: &Space, user: &User, folder: &str) -> Process {
    let info = "wheel/sequence_length-1.0.dist-info";
    user.write("wheel/sequence_length.py", "LENGTH = 8\n");
    user.write(
        &format!("{info}/METADATA"),
        "Metadata-Version: 2.1\nName: sequence-length\nVersion: 1.0\n",
    );
    user.write(
        &format!("{info}/WHEEL"),
        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    );
    user.write(&format!("{info}/RECORD"), "");
    user.run("mkdir -p index/sequence-length; cd wheel; python3 -m zipfile -c ../index/sequence-length/sequence_length-1.0-py3-none-any.whl *");
    let port = tfjob_e2e::local::reserve_port();
    user.write(
        &format!("{folder}/requirements.txt"),
        &format!("--index-url http://{HOST}:{port}\n--trusted-host {HOST}\nsequence-length==1.0\n"),
    );
    let command = format!(
        "python3 -m http.server {port} --bind {HOST} --directory '{}/index'",
        user.home.display()
    );
    SHELL.start(&format!("{}-index", space.name), "admin", &command)
}

#[test]
fn a_missing_module_names_the_flag_that_installs_it_and_a_command_forms_one_group() {
    let (_turn, space) = training("requirements");
    let user = User::new(&space);
    let _index = serve_index(&space, &user, "p");
    user.write("p/pkg/__init__.py", "");
    user.write(
        "p/pkg/train.py",
        "from sequence_length import LENGTH\nimport torch.distributed as dist\ndist.init_process_group('gloo')\nprint(LENGTH, 'in', dist.get_world_size())\ndist.barrier()",
    );
    let (code, _, said) = user.try_run(
        "kubectl train run p --command 'python -m pkg.train' --image tfjob.test/pytorch:1 --name a --retries 0",
    );
    assert!(
        code == 1 && said.contains("requirements.txt is not installed") && said.contains("`--requirements FILE`"),
        "{said}"
    );
    let out = user.run("kubectl train rerun a --name b --code p --requirements requirements.txt --workers 2");
    assert!(out.contains("8 in 2\n"), "{out}");
    assert_eq!(
        user.run("kubectl train pull b"),
        "b has written no file in its working folder\n"
    );
}

#[test]
fn without_a_volume_the_code_keeps_its_modes_and_its_empty_files() {
    let (_guard, space) = shared("no-outputs");
    let user = User::new(&space);
    user.write("p/go.sh", "ls /workspace; bin/tool; cat alias/plain; [ ! -x bin/plain ] && [ -f empty ] && [ -f bin/empty ] && : >new && echo fine");
    user.run("cd p; mkdir bin; echo 'echo tool' >bin/tool; chmod +x bin/tool; echo plain >bin/plain; touch empty bin/empty; ln -s bin alias");
    let out = user.run(&format!("kubectl train run p --entry go.sh {IN_SHELL} --no-outputs"));
    assert_eq!(out, "from-the-image\ntool\nplain\nfine\n");
    assert!(space.list("persistentvolumeclaims").is_empty());
}

#[test]
fn a_network_that_drops_progress_reports_does_not_slow_the_program() {
    let (_turn, space) = take("dropped-reports", &[Need::SecondNode]);
    let user = User::new(&space);
    // A client that finds no token sends no report, and so waits for none.
    user.write(
        "go.sh",
        r#"if [ -s "$KUBEFLOW_TRAINER_SERVER_TOKEN" ]; then echo reports; else echo silent; fi"#,
    );
    store_spread_job(
        &space,
        &user,
        &format!("go.sh {IN_SHELL} --node-selector kubernetes.io/hostname=node-2"),
    );
    assert_eq!(user.run("kubectl train rerun base --code go.sh"), "reports\n");
    SHELL.run("hack/cluster cut-off 10.244.4.0/22 10443");
    let (code, out, said) = user.try_run("kubectl train rerun base --code go.sh");
    SHELL.run("hack/cluster reconnect");
    assert!(
        code == 0 && out == "silent\n" && said.contains("the job reports no progress"),
        "{out}{said}"
    );
}

/// Lets every pod use the second node while it lasts.
struct Untainted;

impl Drop for Untainted {
    fn drop(&mut self) {
        let _ = SHELL.try_with("kubectl taint node node-2 spare:NoSchedule", "");
    }
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_repository_trains_with_a_stock_trainer_is_evicted_resumes_and_comes_home() {
    let (_turn, space) = take("repository", &[Need::Processors, Need::SecondNode, Need::Operator]);
    let user = User::new(&space);
    let _index = serve_index(&space, &user, "repo");
    user.write("repo/train.py", &SHELL.run("cat e2e/tests/node/programs/fine_tune.py"));
    user.write("repo/project/__init__.py", "");
    user.write("repo/project/tokens.py", "VOCABULARY = 256\n");
    let commit = user.run(
        "cd repo; mkdir data; head -c 20000000 /dev/urandom >data/corpus.bin
         git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a; git rev-parse HEAD",
    );
    SHELL.run("kubectl taint node node-2 spare-");
    let _untainted = Untainted;
    let train = |name: &str, flags: &str, processes: u32| {
        user.run(&format!("cd repo; kubectl train run . --image tfjob.test/transformers:1 --requirements requirements.txt --name {name} -d {flags}"));
        let master = format!("{name}-master-0");
        space.await_log(&master, &format!("{processes} processes resume from None"));
        let pods = space.list(&format!("pods?labelSelector=training.kubeflow.org/job-name={name}"));
        let nodes = std::collections::BTreeSet::from_iter(pods.values().map(|pod| pod["spec"]["nodeName"].to_string()));
        assert_eq!(nodes.len(), processes as usize);
        space.until("a checkpoint", || {
            (space.log(&master).matches("'loss'").count() > 11).then_some(())
        });
        evict(&space, &master);
        user.run(&format!("kubectl train wait {name}; kubectl train pull {name}"));
        let job = space.get(&format!("pytorchjobs/{name}"));
        assert_eq!(retries(&job), [0, 1]);
        assert_eq!(
            job["metadata"]["annotations"]["training.kubeflow.org/git-commit"],
            commit.trim()
        );
        space.await_log(
            &master,
            &format!("{processes} processes resume from ./outputs/checkpoint-"),
        );
        let load = format!(
            "import transformers; print(transformers.AutoModelForCausalLM.from_pretrained('{name}/outputs/final').config.vocab_size)"
        );
        assert_eq!(
            user.run(&format!(
                "{}/env/transformers/bin/python -c \"{load}\"",
                Shell::cache().display()
            )),
            "256\n"
        );
    };
    // Each node has two processors, so the pods cannot share one.
    train("shared", "--workers 2 --cpu 1100m", 2);

    user.write(
        "repo/group.py",
        "import accelerate; print('a group of', accelerate.Accelerator().num_processes)",
    );
    let out =
        user.run("kubectl train rerun shared --code repo --command 'accelerate launch group.py'; rm repo/group.py");
    assert!(out.contains("a group of 2\n"), "{out}");

    let storage = NodeStorage::new(&space, &["node-2"]);
    SHELL.run(&format!(
        "kubectl annotate storageclass {} storageclass.kubernetes.io/is-default-class=true",
        storage.0
    ));
    train("alone", "", 1);
    assert_eq!(space.get("pods/alone-master-0")["spec"]["nodeName"], "node-2");
}
