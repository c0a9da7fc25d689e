use super::*;
use std::time::Instant;

const TORCH: &str = "/usr/lib/python3.12/site-packages/torch";

/// Reads frames such as `load_batch /w/data.py 21; <module> /w/train.py 80`. `~` stands for PyTorch's folder.
fn frames(text: &str) -> Vec<Frame> {
    let frame = |text: &str| {
        let words = Vec::from_iter(text.split_whitespace());
        Frame::new(words[0], &words[1].replace('~', TORCH), words[2].parse().unwrap(), "/w")
    };
    text.split_terminator(';').map(frame).collect()
}

const REDUCE: &str =
    "all_reduce ~/distributed/distributed_c10d.py 9; wrapper ~/distributed/c10d_logger.py 8; <module> /w/train.py 88";
const BARRIER: &str = "barrier ~/distributed/distributed_c10d.py 7; <module> /w/train.py 95";
const LOAD: &str = "load_batch /w/data.py 21; <module> /w/train.py 80";
const SERVE: &str = "join /site-packages/tensorflow/python/training/server_lib.py 1";
const ITEM: &str = "<module> /w/train.py 90";
const POLL: &str =
    "select /usr/lib/python3.12/selectors.py 4; _try_get_data ~/utils/data/dataloader.py 3; <module> /w/train.py 80";

fn location(pod: usize) -> Location {
    Location {
        pod: format!("worker-{pod}").into(),
        node: format!("gpu-{pod}").into(),
    }
}

fn id(number: usize, size: usize) -> RankId {
    RankId {
        number: Some(number as u32),
        size: Some(size as u32),
        pid: 100,
        has_launcher: true,
        shares_pod: true,
    }
}

/// Compares ranks that are two to a pod. Each pod's answer goes through JSON, as it does from a supervisor.
fn compare(ranks: Vec<Stacks>) -> Report {
    let ranks = Vec::from_iter((0..ranks.len()).map(|number| (id(number, ranks.len()), ranks[number].clone())));
    let mut comparison = Comparison::new(false);
    for (pod, ranks) in ranks.chunks(2).enumerate().rev() {
        let json = PodStacks::new(ranks.into()).into_json();
        comparison.add(&location(pod), PodStacks::from_json(&json));
    }
    comparison.finish()
}

fn compare_threads(stacks: &[&str]) -> Report {
    compare(stacks.iter().map(|stack| Stacks::of_thread(frames(stack))).collect())
}

#[test]
fn who_is_blamed() {
    for (title, stacks, blamed) in [
        (
            "one rank does not wait",
            &[REDUCE, REDUCE, LOAD, REDUCE][..],
            Some((2, true)),
        ),
        ("one of two does not", &[LOAD, REDUCE], Some((0, true))),
        ("a whole pod does not", &[REDUCE, REDUCE, LOAD, LOAD], Some((2, true))),
        (
            "ranks on two nodes do not",
            &[REDUCE, LOAD, LOAD, REDUCE],
            Some((1, false)),
        ),
        (
            "one waits in another collective",
            &[REDUCE, BARRIER, REDUCE],
            Some((1, true)),
        ),
        ("the others wait for a GPU", &[ITEM, ITEM, ITEM, LOAD], Some((3, true))),
        (
            "the stages of a pipeline wait apart",
            &[REDUCE, REDUCE, BARRIER, BARRIER, LOAD],
            Some((4, true)),
        ),
        ("rank 0 waits to log", &[ITEM, REDUCE, REDUCE, LOAD], Some((3, false))),
        (
            "a parameter server is alone in its place",
            &[SERVE, REDUCE, REDUCE],
            None,
        ),
        ("one cannot be read", &[BARRIER, REDUCE, REDUCE, ""], None),
        ("all wait", &[REDUCE; 4], None),
        ("all load", &[LOAD; 4], None),
        (
            "most load, and the one that waits is innocent",
            &[LOAD, LOAD, REDUCE, LOAD],
            None,
        ),
        ("two collectives tie", &[REDUCE, BARRIER], None),
        ("there is one rank", &[LOAD], None),
    ] {
        let report = compare_threads(stacks);
        let culprit = report.culprit();
        let found = culprit.map(|culprit| (culprit.rank.rank.unwrap(), culprit.is_node_suspect));
        assert_eq!(found, blamed, "{title}: {}", report.summary());
    }
}

#[test]
fn the_odd_rank_comes_first() {
    let mut stacks = [REDUCE; 64];
    stacks[2] = LOAD;
    let report = compare_threads(&stacks);
    assert_eq!(
        Vec::from_iter(report.groups.iter().map(Group::cells)),
        [
            ["1 rank", "rank 2 (worker-1 on gpu-1)", "load_batch", "data.py:21"],
            ["63 ranks", "0-1, 3-63", "all_reduce", "train.py:88"]
        ]
    );
}

#[test]
fn a_rank_that_has_exited_or_whose_pod_is_mute_is_mentioned() {
    let waiting = |number| (id(number, 4), Stacks::of_thread(frames(REDUCE)));
    for (second, note) in [
        (Ok(PodStacks::new(vec![waiting(3)])), "rank 2 is not running"),
        (
            Err("it is lost".into()),
            "pod worker-1 gave no stacks, because it is lost",
        ),
        (
            PodStacks::from_json(b"{"),
            "pod worker-1 gave no stacks, because its answer cannot be read",
        ),
    ] {
        let mut comparison = Comparison::new(false);
        comparison.add(&location(0), Ok(PodStacks::new(vec![waiting(0), waiting(1)])));
        comparison.add(&location(1), second);
        let report = comparison.finish();
        assert_eq!((report.notes(), report.culprit().is_none()), (vec![note.into()], true));
    }
}

/// A process of this id and parent, with these variables. It is Python if it has a stack.
fn process(pid: u32, parent: u32, variables: &str, stack: &str) -> Process {
    let is_python = stack.contains(' ');
    Process {
        pid,
        parent,
        name: if is_python { "python" } else { stack }.into(),
        command_line: if stack.is_empty() {
            Vec::new()
        } else {
            format!("python\0{stack}").replace(" \0", "\0").into()
        },
        launch: Launch::read(variables.replace(' ', "\0").as_bytes()),
        is_python,
        threads: Vec::from_iter(is_python.then(|| frames(stack))),
        ..Process::default()
    }
}

#[test]
fn which_processes_are_ranks() {
    let agent = "_invoke_run ~/distributed/elastic/agent/server/api.py 1";
    let (first, second) = ("RANK=2 LOCAL_RANK=0", "RANK=3 LOCAL_RANK=1");
    let service = "main ~/_inductor/compile_worker/__main__.py 1";
    let loader = "load /w/a.py 1; _main /usr/lib/python3.12/multiprocessing/spawn.py 2";
    let with_hydra = format!("{LOAD} \0hydra.run.dir=a");
    let spawned = "train /w/a.py 1; _wrap ~/multiprocessing/spawn.py 2";
    for (title, processes, expected) in [
        (
            "torchrun, with a data loader and an orphan",
            vec![
                (2, 1, "RANK=1", agent),
                (3, 2, first, LOAD),
                (4, 2, second, LOAD),
                (5, 3, first, ITEM),
                (6, 1, first, ITEM),
            ],
            vec![(3, Some(2)), (4, Some(3))],
        ),
        (
            "torchrun with one rank, in a pod that has LOCAL_RANK too",
            vec![(2, 1, first, agent), (3, 2, first, LOAD)],
            vec![(3, Some(2))],
        ),
        (
            "the same, where torchrun cannot be read",
            vec![
                (2, 1, first, "python"),
                (3, 2, "RANK=2 LOCAL_RANK=0 TORCHELASTIC_RESTART_COUNT=0", LOAD),
            ],
            vec![(3, Some(2))],
        ),
        (
            "torch.multiprocessing.spawn under torchrun",
            vec![
                (2, 1, first, agent),
                (3, 2, first, "join ~/multiprocessing/spawn.py 1"),
                (4, 3, first, spawned),
                (5, 3, first, spawned),
            ],
            vec![(4, None), (5, None)],
        ),
        (
            "mpirun, through a shell",
            vec![
                (2, 1, "", "sshd"),
                (3, 2, "PMI_RANK=5", "sh"),
                (4, 3, "PMI_RANK=5", LOAD),
                (5, 2, "PMI_RANK=6", "a.out"),
            ],
            vec![(4, Some(5)), (5, Some(6))],
        ),
        (
            "no launcher, and TensorBoard beside it",
            vec![
                (2, 1, "RANK=1", "bash"),
                (3, 2, "RANK=1", LOAD),
                (4, 2, "RANK=1", "<module> /usr/bin/tensorboard 1"),
            ],
            vec![(3, Some(1))],
        ),
        (
            "torch.multiprocessing.spawn",
            vec![
                (2, 1, "RANK=1", "join ~/multiprocessing/spawn.py 1"),
                (3, 2, "RANK=1", spawned),
                (4, 2, "RANK=1", spawned),
            ],
            vec![(3, None), (4, None)],
        ),
        (
            "Lightning",
            vec![(2, 1, "RANK=1", LOAD), (3, 2, "RANK=1 LOCAL_RANK=1", LOAD)],
            vec![(2, None), (3, None)],
        ),
        (
            "Lightning, whose first rank has set LOCAL_RANK and started a service",
            vec![
                (2, 1, "RANK=1", LOAD),
                (3, 2, "RANK=1 LOCAL_RANK=1", &with_hydra),
                (4, 2, "RANK=1 LOCAL_RANK=0", service),
            ],
            vec![(2, None), (3, None)],
        ),
        (
            "a rank of mpirun that has set LOCAL_RANK and started a data loader",
            vec![(2, 1, "PMI_RANK=9", LOAD), (3, 2, "PMI_RANK=9 LOCAL_RANK=1", loader)],
            vec![(2, Some(9))],
        ),
        (
            "a rank that is stuck in a driver, and its data loader",
            vec![
                (2, 1, "RANK=1", agent),
                (3, 2, "", ""),
                (4, 2, second, LOAD),
                (5, 3, first, loader),
            ],
            vec![(4, Some(3)), (3, None)],
        ),
        (
            "no Python",
            vec![(2, 1, "", "sh"), (3, 2, "", "trainer")],
            vec![(3, None)],
        ),
        (
            "ids in a circle",
            vec![(2, 3, "", "a"), (3, 2, "", "b")],
            vec![(2, None)],
        ),
        ("nothing", vec![], vec![]),
    ] {
        let processes = processes
            .into_iter()
            .map(|(pid, parent, variables, stack)| process(pid, parent, variables, stack));
        let ranks = find_ranks(&Vec::from_iter(processes));
        assert_eq!(
            Vec::from_iter(ranks.iter().map(|(id, _)| (id.pid, id.number))),
            expected,
            "{title}"
        );
    }
}

#[test]
fn a_rank_that_waits_for_its_data_loader_is_where_the_loader_is() {
    let forked = "_worker_loop ~/utils/data/_utils/worker.py 2; _bootstrap /usr/lib/python3.12/multiprocessing/process.py 1; <module> /w/train.py 80";
    let (idle, stuck) = (forked, &format!("__getitem__ /w/data.py 12; {forked}")[..]);
    for (main, loader, line) in [
        (POLL, stuck, "data.py:12"),
        (POLL, idle, "train.py:80"),
        (REDUCE, stuck, "train.py:88"),
    ] {
        let ranks = find_ranks(&[
            process(2, 1, "", main),
            process(3, 2, "", idle),
            process(4, 2, "", loader),
        ]);
        assert_eq!(ranks[0].1.place().unwrap().line, line);
    }
}

#[test]
fn a_folder_of_the_users_that_is_named_like_a_library_is_the_users() {
    let place = Stacks::of_thread(frames("step /w/horovod/train.py 3")).place().unwrap();
    assert_eq!((place.line.as_str(), place.is_waiting), ("horovod/train.py:3", false));
}

#[test]
fn what_is_sent_and_kept_is_bounded_and_names_stay_text() {
    let name = "\u{1b}[31m<b>\"\n\\".repeat(40);
    let huge = |rank: u32| {
        let frames = vec![Frame::new(&name, &name, rank, "/w"); 100];
        let helper = Helper {
            kind: HelperKind::Thread,
            count: 1,
            frames: frames.clone(),
            unreadable: Some(name.clone()),
        };
        Stacks {
            frames,
            helpers: vec![helper; 9],
            ..Stacks::default()
        }
    };
    for count in [1, 2, 300] {
        let report = compare((0..count).map(huge).collect());
        let json = report.to_kept_json();
        let kept: Report = serde_json::from_str(&json).unwrap();
        assert!(json.len() <= Report::KEPT_BYTES && kept.groups[0].place.is_some());
        let total = kept.groups.iter().map(|group| group.count).sum::<usize>() + kept.ranks_elsewhere;
        assert_eq!(total, count as usize);
        let summary = report.summary();
        assert!(summary.contains("<b>\"") && !summary.contains(char::is_control) && summary.len() < 700);
    }
}

#[test]
fn thousands_of_stacks_are_grouped() {
    let deep = |innermost: &str| {
        Stacks::of_thread(frames(&format!(
            "{innermost}{}",
            "; forward ~/nn/modules/module.py 1".repeat(40)
        )))
    };
    let answers = Vec::from_iter((0..4096).map(|number| {
        let stacks = deep(if number == 777 { LOAD } else { REDUCE });
        (
            location(number),
            PodStacks::new(vec![(id(number, 4096), stacks)]).into_json(),
        )
    }));
    let start = Instant::now();
    let mut comparison = Comparison::new(false);
    for (location, json) in &answers {
        comparison.add(location, PodStacks::from_json(json));
    }
    let report = comparison.finish();
    let (kept, time) = (report.to_kept_json(), start.elapsed());
    println!("4,096 stacks took {time:?}, and {} bytes are kept", kept.len());
    assert_eq!(report.culprit().unwrap().rank.rank, Some(777));
    assert!(kept.len() <= Report::KEPT_BYTES);
}

#[test]
fn which_ranks_are_slow() {
    for (title, samples, percents, slow) in [
        ("one takes three times as long", 700, &[66, 70, 2, 68][..], &[2][..]),
        (
            "so it does, and much of a step is the backward pass",
            700,
            &[87, 60, 86, 88],
            &[1],
        ),
        ("one of two", 700, &[5, 60], &[0]),
        ("two of five", 700, &[60, 4, 62, 3, 61], &[3, 1]),
        ("an even job", 700, &[30, 36, 41, 33], &[]),
        ("an even job that nearly always waits", 700, &[90, 97, 96, 98], &[]),
        ("too few samples to tell", 60, &[40, 70, 70], &[]),
    ] {
        let answers = percents.iter().enumerate().map(|(number, percent)| {
            let rank = RankSample {
                id: id(number, percents.len()),
                samples,
                waiting: samples * percent / 100,
                ..RankSample::default()
            };
            (location(number), Ok(PodSample { ranks: vec![rank] }))
        });
        let report = SampleReport::new(false, answers.collect());
        let named = report
            .ranks
            .iter()
            .filter(|rank| rank.is_slow)
            .filter_map(|rank| rank.rank.rank);
        assert_eq!(Vec::from_iter(named), slow, "{title}");
    }
}
