//! Tests which cause is picked from a log.

use super::CauseKind::*;
use super::*;
use proptest::prelude::*;

/// Each row names a log that `hack/record_logs.py` recorded, with the certainty and the end of the expected cause.
const RECORDED: [(&str, CauseKind, &str); 33] = [
    ("intelmpi-exception", Error, "KeyError: 'label'"),
    ("intelmpi-gives-up", LastLines, "the loss is NaN, giving up"),
    ("intelmpi-segfault", Error, "a rank was killed by SIGSEGV"),
    ("mpich-exception", Error, "KeyError: 'label'"),
    ("mpich-gives-up", LastLines, "the loss is NaN, giving up"),
    ("mpich-segfault", Error, "a rank was killed by SIGSEGV"),
    (
        "mpich-killed",
        Error,
        "a rank was killed by SIGKILL, as when memory runs out",
    ),
    ("openmpi4-exception", Error, "KeyError: 'label'"),
    ("openmpi4-gives-up", LastLines, "the loss is NaN, giving up"),
    ("openmpi4-segfault", Error, "rank 1 on localhost was killed by SIGSEGV"),
    (
        "openmpi4-killed",
        Error,
        "rank 1 on localhost was killed by SIGKILL, as when memory runs out",
    ),
    ("openmpi5-exception", Error, "KeyError: 'label'"),
    ("openmpi5-gives-up", LastLines, "the loss is NaN, giving up"),
    ("openmpi5-segfault", Error, "rank 1 on localhost was killed by SIGSEGV"),
    (
        "openmpi5-killed",
        Error,
        "rank 1 on localhost was killed by SIGKILL, as when memory runs out",
    ),
    (
        "openmpi5-slots",
        Error,
        "There are not enough slots available in the system to satisfy the 3 slots that were requested by the application",
    ),
    (
        "jax-tracer",
        Error,
        "TracerBoolConversionError: Attempted boolean conversion of traced array with shape bool[].",
    ),
    ("jax-two-pods-0", LostPeer, ""),
    (
        "jax-two-pods-1",
        Error,
        "TypeError: cannot reshape array of shape (3,) (size 3) into shape (2, 2) (size 4)",
    ),
    (
        "tensorflow-graph",
        Error,
        "InvalidArgumentError: Graph execution error: Matrix size-incompatible: In[0]: [2,5], In[1]: [3,3]",
    ),
    (
        "tensorflow-keras",
        Error,
        "to have value 3, but received input with shape (2, 5)",
    ),
    ("tensorflow-two-pods-0", LostPeer, ""),
    ("tensorflow-two-pods-1", Error, "KeyError: 'label'"),
    (
        "torchrun-chained",
        Error,
        "ValueError: the configuration has no learning rate",
    ),
    (
        "torchrun-data-loader",
        Error,
        "FileNotFoundError: [Errno 2] No such file or directory: '/data/0.jpg'",
    ),
    (
        "torchrun-handled",
        LastLines,
        "step 98 | step 99 | the loss is NaN, giving up",
    ),
    (
        "torchrun-killed",
        Error,
        "local rank 1 was killed by SIGKILL, as when memory runs out",
    ),
    (
        "torchrun-no-cuda",
        Error,
        "AssertionError: Torch not compiled with CUDA enabled",
    ),
    ("torchrun-segfault", Error, "local rank 1 was killed by SIGSEGV"),
    ("torchrun-syntax", Error, "SyntaxError: '(' was never closed"),
    (
        "torchrun-three-ranks",
        Error,
        "RuntimeError: mat1 and mat2 shapes cannot be multiplied (2x3 and 2x3)",
    ),
    ("torchrun-two-pods-0", LostPeer, ""),
    ("torchrun-two-pods-1", Error, "KeyError: 'label'"),
];

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/logs");

fn recorded(name: &str) -> String {
    text::printable(&std::fs::read(format!("{FOLDER}/{name}.log")).unwrap())
}

#[test]
fn real_frameworks_logs_give_their_causes() {
    assert_eq!(std::fs::read_dir(FOLDER).unwrap().count(), RECORDED.len());
    for (name, kind, end) in RECORDED {
        let cause = find(&recorded(name), Some(1)).unwrap();
        assert!(cause.kind == kind && cause.line.ends_with(end), "{name}: {cause:?}");
    }
}

/// These logs are not recorded, since most of them need a GPU. They follow the form of the real messages.
#[test]
fn other_errors_give_theirs() {
    let abort = "E1 api.py:1] failed (exitcode: -6) local_rank: 0 (pid: 9)\nChildFailedError:";
    for (log, kind, line) in [
        (
            "[rank2]: RuntimeError: CUDA error: device-side assert triggered\n[rank2]: For debugging, set CUDA_LAUNCH_BLOCKING=1",
            Error,
            "RuntimeError: CUDA error: device-side assert triggered",
        ),
        (
            "[1,0]<stderr>:torch.OutOfMemoryError: CUDA out of memory.",
            Error,
            "torch.OutOfMemoryError: CUDA out of memory.",
        ),
        (
            "DistBackendError: NCCL error in: a.cpp:1\nncclSystemError\nLast error:\nNo space left",
            Error,
            "DistBackendError: NCCL error in: a.cpp:1 No space left",
        ),
        (
            &format!("[rank1]:[E a.cpp:1] Watchdog caught collective operation timeout: ALLREDUCE\n{abort}"),
            LostPeer,
            "Watchdog caught collective operation timeout: ALLREDUCE",
        ),
        (
            "terminate called after throwing an instance of 'c10::Error'\n  what():  CUDA error: illegal access",
            Error,
            "CUDA error: illegal access",
        ),
        (
            "run.sh: line 3:  7 Segmentation fault  python a.py",
            Error,
            "Segmentation fault python a.py",
        ),
        (
            "  File \"a.py\", line 1\n    next(data)\nStopIteration",
            Error,
            "StopIteration",
        ),
        (
            "KeyError: 1\nsubprocess.CalledProcessError: Command 'a' returned 1",
            Error,
            "KeyError: 1",
        ),
        (
            &format!(
                "ssh: connect to host a port 22: Connection refused\n{0}\nA daemon failed to report back\n{0}",
                "-".repeat(60)
            ),
            Error,
            "ssh: connect to host a port 22: Connection refused",
        ),
        ("Epoch: 3\nval_error: 0.1\n\n", LastLines, "Epoch: 3 | val_error: 0.1"),
    ] {
        assert_eq!(
            find(log, Some(1)),
            Some(Cause {
                line: line.into(),
                kind
            }),
            "{log}"
        );
    }
    assert_eq!(find(" \n", Some(1)), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_give_one_short_plain_line(pieces in prop::collection::vec(piece(), 0..200)) {
        // The first line is never blank, so there is always a cause.
        let log = [&[b"start\n".to_vec()], &pieces[..]].concat().concat();
        let log = text::printable(&log);
        let cause = find(&log, Some(1)).unwrap();
        prop_assert!(log.is_char_boundary(end_of(&log, &cause)));
        prop_assert!(cause.line.len() <= MAX_BYTES && !cause.line.contains(char::is_control));
    }
}

fn piece() -> impl Strategy<Value = Vec<u8>> {
    let words = [
        "\n",
        "\nKeyError:",
        "\x1b[",
        "\nF1226 ",
        "] ",
        "[rank1]:",
        "failed (exitcode: -",
        "9) local_rank: ",
        "ChildFailedError",
        "what():",
        "\n----------------------------------------------------------------\n",
        "noticed that process rank ",
        "EXIT STRING: ",
        "é",
    ];
    prop_oneof![
        prop::collection::vec(any::<u8>(), 0..20),
        prop::sample::select(words.to_vec()).prop_map(Vec::from)
    ]
}

#[test]
fn an_exception_is_found_behind_any_number_of_lines_from_exit_handlers() {
    let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 9, in <module>\nKeyError: 'label'\n";
    let ignored = "Exception ignored in: <function close>\nTraceback (most recent call last):\n  File \"b.py\", line 1\nOSError: closed\n";
    for lines in [0, 3, 120, 400] {
        for last in ["", ignored] {
            let log = format!("step 1\n{traceback}{}{last}", "closing a file\n".repeat(lines));
            assert_eq!(find(&log, Some(1)).unwrap().line, "KeyError: 'label'", "{lines} {last}");
        }
    }
    // Python exits with 1 after an uncaught exception, so this one was handled.
    let handled = format!("{traceback}{}", "step\n".repeat(120));
    assert_eq!(find(&handled, Some(3)).unwrap().kind, LastLines);
}

#[test]
fn a_launchers_report_gives_the_programs_own_exit_code() {
    let with_42 = recorded("torchrun-two-pods-1").replace("exitcode  : 1 ", "exitcode  : 42 ");
    let spawn = "torch.multiprocessing.spawn.ProcessExitedException: process 1 terminated with exit code 42\n";
    let subprocess = "subprocess.CalledProcessError: Command '['python']' returned non-zero exit status 42.\n";
    for (output, code) in [
        (with_42, Some(42)),
        (recorded("torchrun-three-ranks"), Some(1)),
        (recorded("torchrun-three-ranks").replacen(": -15 ", ": -6 ", 1), Some(1)),
        (recorded("torchrun-killed"), Some(137)),
        (recorded("torchrun-segfault"), Some(139)),
        (spawn.into(), Some(42)),
        (
            format!("  File \"/lib/accelerate/commands/launch.py\", line 9\n{subprocess}"),
            Some(42),
        ),
        // The program's own child is not the program.
        (subprocess.into(), None),
        (recorded("tensorflow-two-pods-1"), None),
    ] {
        assert_eq!(hidden_exit_code(&output), code, "{output}");
    }
}

#[test]
fn a_ranks_exception_is_found_behind_other_ranks_lines_and_errors() {
    let log = recorded("torchrun-three-ranks");
    let (before, after) = log.split_at(log.find("[rank2]: Traceback").unwrap());
    let noise = "rank 0 failed to reach the cache, retrying\n".repeat(3000);
    let interleaved = before.replace("\n[rank1]: ", "\nrank 0 step 6\n[rank1]: ");
    let after_bar = before.replace("[rank1]: Traceback", " 0%| | 0/9 [00:00<?, ?it/s][rank1]: Traceback");
    for before in [before, &interleaved, &after_bar] {
        let cause = find(&format!("{before}{noise}{after}"), Some(1)).unwrap();
        assert!(cause.kind == Error && cause.line.contains("mat1 and mat2"), "{cause:?}");
    }
    // torchrun started the ranks again after that exception.
    let elastic = format!("{before}E1 api.py:1] failed (exitcode: 1) local_rank: 1\n{noise}{after}");
    assert_eq!(find(&elastic, Some(1)).unwrap().kind, LostPeer);
}

#[test]
fn a_log_can_be_cut_at_the_end_of_its_cause() {
    let cuda = "[rank2]: RuntimeError: CUDA error: assert\n[rank2]: For debugging, set a variable\nclosing\n";
    for (log, last_line) in [
        (recorded("torchrun-three-ranks"), "cannot be multiplied (2x3 and 2x3)"),
        (recorded("torchrun-two-pods-1"), "KeyError: 'label'"),
        (recorded("torchrun-chained"), "has no learning rate"),
        (recorded("torchrun-data-loader"), "'/data/0.jpg'"),
        (recorded("torchrun-segfault"), "failed (exitcode: -11)"),
        (recorded("torchrun-handled"), "giving up"),
        (recorded("tensorflow-graph"), "Matrix size-incompatible"),
        (recorded("openmpi5-exception"), "KeyError: 'label'"),
        (cuda.into(), "For debugging"),
        (
            "é failed (exitcode: -9) local_rank: 0 ChildFailedError".into(),
            "é failed",
        ),
    ] {
        let cut = &log[..end_of(&log, &find(&log, Some(1)).unwrap())];
        let last = cut.lines().rfind(|line| !line.trim().is_empty()).unwrap();
        assert!(last.contains(last_line), "{last_line}: {last}");
    }
}
