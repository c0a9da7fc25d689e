//! Tests of the jobs that `run` and `rerun` build.

use super::*;
use crate::cli::{Cli, Command};
use crate::code::tests::scene;
use clap::Parser;
use tempfile::TempDir;
use tfjob_api::admission::schema::Schema;
use tfjob_api::json::items;

pub(super) fn parse(flags: &str) -> Submission {
    let words = shlex::split(&format!("train rerun a {flags}")).unwrap();
    let Command::Rerun(rerun) = Cli::parse_from(words).command else {
        unreachable!()
    };
    rerun.submission
}

fn changed(kind: Kind, mut job: Value, flags: &str) -> anyhow::Result<Value> {
    changes::apply(kind, &mut job, &parse(flags).changes).map(|()| job)
}

pub(super) fn draft(folder: &TempDir, kind: Kind, flags: &str) -> anyhow::Result<Draft> {
    let submission = parse(&format!("--image i {flags}"));
    let (recipe, selection) = Recipe::gather(folder.path(), &submission, None)?;
    let mut draft = Draft::new(kind, script::new_job(kind, "a"));
    draft.adjust(&submission)?;
    draft.set_script(recipe, selection.code)?;
    Ok(draft)
}

fn equipped(draft: &Draft, job: &Value, layout: Layout) -> Value {
    draft
        .script
        .as_ref()
        .unwrap()
        .equip(draft.kind, job, layout, true, None)
        .unwrap()
        .job
}

/// The pod of the role that decides the job's outcome.
fn deciding_pod(kind: Kind, job: &Value) -> Value {
    let job = admission::read(kind, job, &Settings::default()).unwrap();
    job.template(job.deciding_role().unwrap()).spec().clone()
}

#[test]
fn a_script_makes_a_faultless_job_of_every_kind_size_and_layout() {
    let folder = scene("put a.py; put requirements.txt");
    for (kind, workers) in Kind::all().flat_map(|kind| [(kind, 1), (kind, 3)]) {
        let flags = format!(
            "--workers {workers} --gpus 2 --cpu 4 --memory 8Gi --disk 9Gi --volume d/sub:/d:ro -e A=1 --secret s --queue q \
             --requirements requirements.txt --grace 5m --time-limit 2h --label a=b --node-selector c=d"
        );
        let draft = draft(&folder, kind, &flags).unwrap();
        assert_eq!(changed(kind, draft.job.clone(), &flags).unwrap(), draft.job);
        // Each layout is built on the one before, as in a rerun, and must keep nothing of it.
        let mut job = draft.job.clone();
        let shape = |job: &Value| {
            let pod = deciding_pod(kind, job);
            [
                &pod["volumes"],
                &pod["initContainers"],
                &pod["containers"][0]["volumeMounts"],
                &pod["containers"][0]["env"],
            ]
            .map(|list| items(list).len())
        };
        for layout in [Layout::FirstPod, Layout::Ephemeral, Layout::Shared] {
            job = equipped(&draft, &job, layout);
            assert_eq!(shape(&job), shape(&equipped(&draft, &draft.job, layout)));
            assert_eq!(job.to_string().contains("first-pod-volume"), layout == Layout::FirstPod);
            assert_eq!(Schema::of(kind).check(&mut job), []);
            assert_eq!(admission::judge(kind, &job, None, &Settings::default()), []);
            assert_eq!(
                crate::job::gpus(&admission::read(kind, &job, &Settings::default()).unwrap()),
                2 * workers
            );
        }
    }
}

#[test]
fn the_flags_set_what_they_say() {
    let flags = "--gpus 1 --disk 9Gi --volume d/a/b:/workspace/data:ro --grace 5m --time-limit 2h --label a=b,x.io/c= --node-selector e=f --no-progress";
    let draft = draft(&scene("put a.py"), Kind::PyTorchJob, flags).unwrap();
    let job = changed(
        draft.kind,
        equipped(&draft, &draft.job, Layout::Shared),
        "--gpus 2 --gpu-resource amd.com/gpu",
    )
    .unwrap();
    let (policy, pod) = (&job["spec"]["runPolicy"], deciding_pod(draft.kind, &job));
    let main = &pod["containers"][0];
    assert_eq!(
        json!([
            draft.job["metadata"]["labels"],
            policy["activeDeadlineSeconds"],
            policy["reportProgress"],
            pod["terminationGracePeriodSeconds"],
            pod["nodeSelector"],
            main["resources"]["limits"]
        ]),
        json!([{"a": "b", "x.io/c": ""}, 7200, false, 300, {"e": "f"}, {"amd.com/gpu": "2", "ephemeral-storage": "9Gi"}])
    );
    let mounts = items(&main["volumeMounts"])
        .iter()
        .filter(|mount| mount["subPath"] == "a/b" && mount["readOnly"] == true);
    assert_eq!(
        Vec::from_iter(mounts.map(|mount| &mount["mountPath"])),
        ["/workspace/data", "/kubectl-train/work/data"]
    );
}

#[test]
fn a_command_forms_one_group_or_is_refused() {
    let folder =
        scene("put t.py; put go.sh; put none.yaml 'distributed_type: NO'; put zero.yaml 'distributed_type: DEEPSPEED'");
    let group = "--num_machines=$(PET_NNODES) --machine_rank=$(PET_NODE_RANK) --num_processes=$(WORLD_SIZE) --main_process_ip=$(MASTER_ADDR) --main_process_port=$(MASTER_PORT)";
    let (pytorch, two) = (Kind::PyTorchJob, "--workers 2");
    let gpus = "--workers 2 --gpus 1";
    for (kind, size, command, expected) in [
        (
            pytorch,
            "",
            "python -m pkg.train $HOME",
            Ok("python -m pkg.train $$HOME"),
        ),
        (
            pytorch,
            "--gpus 2",
            "python -m pkg.train $HOME",
            Ok("torchrun --no-python -- python -m pkg.train $$$$HOME"),
        ),
        (
            pytorch,
            two,
            "python3 -u t.py",
            Ok("torchrun --no-python -- python3 -u t.py"),
        ),
        (pytorch, two, "torchrun t.py --nnodes 3", Ok("torchrun t.py --nnodes 3")),
        (
            pytorch,
            two,
            "python -m torch.distributed.run t.py",
            Ok("python -m torch.distributed.run t.py"),
        ),
        (pytorch, two, "torchrun --standalone t.py", Err("with --standalone")),
        (pytorch, "", "accelerate launch t.py", Ok("accelerate launch t.py")),
        (
            pytorch,
            two,
            "accelerate launch t.py",
            Ok("accelerate launch GROUP --cpu t.py"),
        ),
        (
            pytorch,
            gpus,
            "accelerate launch t.py",
            Ok("accelerate launch GROUP --multi_gpu t.py"),
        ),
        (
            pytorch,
            gpus,
            "accelerate launch --use_fsdp t.py",
            Ok("accelerate launch GROUP --use_fsdp t.py"),
        ),
        (
            pytorch,
            gpus,
            "accelerate launch --config_file zero.yaml t.py",
            Ok("accelerate launch GROUP --config_file zero.yaml t.py"),
        ),
        (
            pytorch,
            gpus,
            "accelerate launch --config_file=none.yaml t.py",
            Ok("accelerate launch GROUP --multi_gpu --config_file=none.yaml t.py"),
        ),
        (
            pytorch,
            two,
            "accelerate launch --num_processes=8 t.py",
            Err("with --num-processes"),
        ),
        (
            pytorch,
            "--processes 2",
            "accelerate launch t.py",
            Err("one process in a pod"),
        ),
        (pytorch, "", "deepspeed t.py", Ok("deepspeed t.py")),
        (pytorch, two, "deepspeed t.py", Err("cannot tell that deepspeed")),
        (pytorch, two, "bash go.sh", Err("cannot tell that bash")),
        (Kind::TFJob, two, "bash go.sh", Ok("bash go.sh")),
        (Kind::JAXJob, two, "torchrun t.py", Err("cannot tell that torchrun")),
        (
            Kind::PaddleJob,
            two,
            "python t.py",
            Ok("python -m paddle.distributed.launch t.py"),
        ),
        (
            Kind::MPIJob,
            two,
            "mpirun -n 2 python t.py",
            Ok("mpirun -n 2 python t.py"),
        ),
        (Kind::MPIJob, two, "torchrun t.py", Err("starts its ranks with mpirun")),
    ] {
        let words = draft(&folder, kind, &format!("{size} --command '{command}'")).map(|draft| {
            let pod = deciding_pod(kind, &draft.job);
            Vec::from_iter(
                items(&pod["containers"][0]["command"])
                    .iter()
                    .map(|word| word.as_str().unwrap()),
            )
            .join(" ")
        });
        match (words, expected) {
            (Ok(words), Ok(expected)) => assert_eq!(words, expected.replace("GROUP", group)),
            (Err(error), Err(expected)) => assert!(error.to_string().contains(expected), "{command}: {error}"),
            (words, _) => panic!("{command}: {words:?}"),
        }
    }
}

#[test]
fn arguments_arrive_as_typed_when_a_rerun_adds_or_drops_torchrun() {
    let folder = scene("put t.py; put r.txt");
    let mut draft = draft(
        &folder,
        Kind::PyTorchJob,
        "--command 'python t.py' --requirements r.txt -- '$$'",
    )
    .unwrap();
    for (flags, expected) in [
        ("--workers 2", "$$$$$$$$"),
        ("--workers 3", "$$$$$$$$"),
        ("--workers 1", "$$$$"),
    ] {
        let stored = StoredJob::new(draft.kind, equipped(&draft, &draft.job, Layout::Shared));
        draft = Draft::new(stored.kind, stored.object.clone());
        draft.adjust(&parse(flags)).unwrap();
        draft
            .set_script(Recipe::of(&stored).unwrap().unwrap(), Code::default())
            .unwrap();
        assert_eq!(
            deciding_pod(draft.kind, &draft.job)["containers"][0]["args"],
            json!([expected]),
            "{flags}"
        );
    }
}

#[test]
fn new_code_for_a_rerun_is_filtered_as_the_old_was() {
    let folder = scene("put t.py; put private/a; put vars.txt A=1; put id_rsa; put gone.env");
    let flags = format!(
        "--exclude private --include id_rsa --include gone.env --env-file {}/vars.txt",
        folder.path().display()
    );
    let draft = draft(&folder, Kind::TFJob, &flags).unwrap();
    let earlier = Recipe::of(&StoredJob::new(
        draft.kind,
        equipped(&draft, &draft.job, Layout::Shared),
    ))
    .unwrap();
    std::fs::remove_file(folder.path().join("gone.env")).unwrap();
    let (_, selection) = Recipe::gather(folder.path(), &parse(""), earlier).unwrap();
    assert_eq!(Vec::from_iter(selection.code.files()), ["id_rsa", "t.py"]);
}

#[test]
fn under_mpi_only_a_program_that_starts_ranks_runs_on_the_launcher() {
    let folder = scene(
        r"put t.py; put c.toml 'deepspeed = 1'; put own.sh 'cd . && A=1 mpirun python t.py'; put each.sh '# mpirun\nmpirun --version'",
    );
    for (flags, expected) in [
        ("--entry own.sh", true),
        ("--command 'bash -e ./own.sh'", true),
        ("--entry each.sh", false),
        ("--command 'python t.py c.toml'", false),
    ] {
        assert_eq!(
            draft(&folder, Kind::MPIJob, flags)
                .unwrap()
                .script
                .unwrap()
                .runs_on_launcher,
            expected,
            "{flags}"
        );
    }
}

#[test]
fn a_shell_script_is_the_same_however_it_is_saved() {
    let [clean, windows, old_mac] = [
        r"put a '#!/bin/sh\necho a\n'; chmod +x a",
        r"put a '\xef\xbb\xbf#!/bin/sh\r\necho a\r\n'",
        r"put a '#!/bin/sh\recho a\r'",
    ]
    .map(|script| {
        let draft = draft(&scene(script), Kind::TFJob, "").unwrap();
        let config_map = draft
            .script
            .unwrap()
            .equip(draft.kind, &draft.job, Layout::Shared, true, None)
            .unwrap()
            .config_map;
        (draft.job, config_map.unwrap()["binaryData"].take())
    });
    assert_eq!([&windows, &old_mac], [&clean; 2]);
    assert_eq!(
        deciding_pod(Kind::TFJob, &clean.0)["containers"][0]["command"],
        json!(["./a"])
    );
}

#[test]
fn what_cannot_be_run_is_named() {
    for (files, flags, expected) in [
        ("put a.py; put b.py", "", "name it with --entry"),
        (
            r"put a.sh 'torchrun \\\n --nnodes=1 t.py'",
            "--workers 2",
            "a.sh starts torchrun without telling it",
        ),
        (
            "put a.sh 'accelerate launch t.py'",
            "--workers 2",
            "a.sh starts accelerate without telling it",
        ),
        ("put nb.ipynb", "", "nb.ipynb is a notebook"),
        ("put job.yaml", "", "write -f before"),
        ("put fit.R", "", "cannot tell how to run fit.R"),
        ("put a.py", "--entry b.py", "there is no b.py in"),
        ("put a.py", "--requirements r.txt", "r.txt cannot be read"),
        ("put a.py", "--name line_fit", "as in line-fit"),
        ("put a.py", &format!("--name {}", "a".repeat(60)), "use at most 54"),
        (
            "put a.py; put train.py \"token = 'hf_$(printf 'a%.0s' {1..34})'\"",
            "",
            "train.py seems to hold a secret",
        ),
    ] {
        let error = draft(&scene(files), Kind::PyTorchJob, flags).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_manifest_of_any_shape_gives_an_error_and_no_panic() {
    let pod = |containers| json!({"tfReplicaSpecs": {"Worker": {"template": {"spec": {"containers": containers}}}}});
    for (spec, flags, expected) in [
        (json!(1), "--retries 1", "other than a map"),
        (json!({"runPolicy": []}), "--retries 1", "other than a map"),
        (json!({}), "--workers 2", "no replicas"),
        (
            json!({"tfReplicaSpecs": {"Worker": "a"}}),
            "--workers 2",
            "other than a map",
        ),
        (pod(json!([1])), "-e A=1", "no container named"),
        (
            pod(json!([1, {"name": "tensorflow", "resources": 1}])),
            "--gpus 1",
            "other than a map",
        ),
    ] {
        let error = changed(Kind::TFJob, json!({"spec": spec}), flags).unwrap_err();
        assert!(format!("{error:#}").contains(expected), "{flags}: {error:#}");
    }
}

#[test]
fn any_title_gives_a_valid_name() {
    for (title, stem) in [
        ("My_Model v2", "my-model-v2"),
        ("3d", "job-3d"),
        ("訓練", "job"),
        (&"a".repeat(99), &"a".repeat(40)),
    ] {
        assert_eq!(without_suffix(&fresh_name(title)), stem);
    }
}
