//! Tests of a volume, with the plugin's side and the pod's side joined by a socket.

use super::*;
use std::fs;
use std::io::{BufReader, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

fn file(mode: u32, text: &str) -> Content {
    Content::File {
        mode,
        bytes: text.into(),
    }
}

fn code() -> Archive {
    let files = [
        ("train.py", file(0o644, "one")),
        ("bin/go", file(0o700, "two")),
        ("pkg/__init__.py", file(0o644, "")),
        ("checkpoints", Content::EmptyFolder),
        ("alias", Content::Link("bin".into())),
    ];
    Archive::pack(files.iter().map(|(path, content)| (*path, content))).unwrap()
}

struct Scene {
    volume: Volume,
    /// The folder to pull into.
    home: PathBuf,
    scratch: TempDir,
}

impl Scene {
    fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let volume = Volume {
            root: scratch.path().join("volume"),
        };
        fs::create_dir(&volume.root).unwrap();
        let scene = Self {
            volume,
            home: scratch.path().join("home"),
            scratch,
        };
        scene.session(u64::MAX).store(&code(), true).unwrap();
        scene
    }

    fn work(&self, path: &str) -> PathBuf {
        self.volume.root.join(WORK).join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.work(path).parent().unwrap()).unwrap();
        fs::write(self.work(path), bytes).unwrap();
    }

    /// A session whose connection breaks after the plugin has received `limit` bytes.
    fn session(&self, limit: u64) -> Session {
        let (near, far) = UnixStream::pair().unwrap();
        let volume = Volume {
            root: self.volume.root.clone(),
        };
        std::thread::spawn(move || serve(&volume, BufReader::new(&far), &far));
        Session::new(BufReader::new(near.try_clone().unwrap().take(limit)), near)
    }

    fn pull(&self, force: bool) -> anyhow::Result<Pulled> {
        pull(&mut self.session(u64::MAX), &self.home, &final_pull(force), |_| {})
    }

    fn pulled_paths(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(&self.home)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        files
            .map(|entry| entry.path().strip_prefix(&self.home).unwrap().display().to_string())
            .collect()
    }
}

fn final_pull(force: bool) -> PullOptions {
    PullOptions {
        force,
        is_final: true,
        ..PullOptions::default()
    }
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn code_arrives_with_its_modes_links_and_empty_files_and_is_not_pulled() {
    let scene = Scene::new();
    let modes = ["train.py", "alias/go", "pkg/__init__.py", "checkpoints"].map(|path| mode(&scene.work(path)));
    assert_eq!(modes, [0o644, 0o755, 0o644, 0o777]);
    scene.write("pkg/__pycache__/a.pyc", "x");
    assert_eq!(scene.pull(false).unwrap().files, 0);
    assert!(!scene.home.exists());
    assert_eq!(scene.session(u64::MAX).read_code().unwrap().digest, code().digest);
}

#[test]
fn a_shipped_file_that_is_written_again_with_the_same_bytes_is_pulled() {
    let scene = Scene::new();
    scene.write("train.py", "one");
    scene.volume.set_work_aside().unwrap();
    scene.volume.unpack().unwrap();
    scene.write("pkg/__init__.py", "");
    scene.pull(false).unwrap();
    assert_eq!(scene.pulled_paths(), ["earlier-attempts/0/train.py", "pkg/__init__.py"]);
}

#[test]
fn what_is_new_or_changed_is_pulled_and_nothing_is_replaced_unasked() {
    let scene = Scene::new();
    scene.write("train.py", "two");
    scene.write("out/é model.pt", "weights");
    scene.write("out/empty", "");
    assert_eq!(scene.pull(false).unwrap().bytes, 10);
    assert_eq!(scene.pulled_paths(), ["out/empty", "out/é model.pt", "train.py"]);
    assert_eq!(
        scene
            .pull(false)
            .map(|pulled| (pulled.files, pulled.present_files))
            .unwrap(),
        (0, 3)
    );

    scene.write("out/é model.pt", "Weights");
    scene.write("later", "");
    let error = scene.pull(false).unwrap_err().to_string();
    assert!(
        error.contains("already has out/é model.pt, with other contents"),
        "{error}"
    );
    assert!(!scene.home.join("later").exists());
    scene.pull(true).unwrap();
    assert_eq!(fs::read(scene.home.join("out/é model.pt")).unwrap(), b"Weights");
}

#[test]
fn a_pull_replaces_its_own_untouched_copy_from_while_the_job_ran() {
    let scene = Scene::new();
    let pull_log = |text: &str, source: &str, is_final| {
        scene.write("log", text);
        let options = PullOptions {
            source: source.into(),
            is_final,
            force: false,
        };
        pull(&mut scene.session(u64::MAX), &scene.home, &options, |_| {})
            .ok()
            .map(|pulled| pulled.replaced)
    };
    assert_eq!(
        [
            pull_log("1", "a", false),
            pull_log("2", "b", false),
            pull_log("2", "a", false)
        ],
        [Some(0), None, Some(1)]
    );
    fs::write(scene.home.join("log"), "edited").unwrap();
    assert_eq!(pull_log("3", "a", true), None);
    fs::write(scene.home.join("log"), "2").unwrap();
    assert_eq!(pull_log("3", "a", true), Some(1));
    assert_eq!(scene.pulled_paths(), ["log"]);
}

#[test]
fn a_pull_that_breaks_anywhere_leaves_only_whole_files_and_can_be_repeated() {
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let scene = Scene::new();
        let mut write = |name: &str| {
            scene.write(
                name,
                Vec::from_iter((0..random.usize(1000..300_000)).map(|_| random.u8(..))),
            )
        };
        let names = ["a", "b", "c"];
        names.into_iter().for_each(&mut write);
        let total: u64 = names
            .iter()
            .map(|name| scene.work(name).metadata().unwrap().len())
            .sum();
        let limit = fastrand::Rng::with_seed(seed).u64(..total);
        assert!(pull(&mut scene.session(limit), &scene.home, &final_pull(false), |_| {}).is_err());
        let is_whole = |name: &str| fs::read(scene.home.join(name)).ok() == fs::read(scene.work(name)).ok();
        let missing = Vec::from_iter(names.into_iter().filter(|name| !scene.home.join(name).exists()));
        assert!(
            names.iter().all(|name| missing.contains(name) || is_whole(name)),
            "seed {seed}"
        );

        // What was begun may be out of date by the next pull.
        let has_changed = seed % 2 == 0;
        missing.into_iter().filter(|_| has_changed).for_each(write);
        let mut sent = 0;
        pull(
            &mut scene.session(u64::MAX),
            &scene.home,
            &final_pull(false),
            |progress| sent = progress.done_bytes,
        )
        .unwrap();
        assert!(
            names.into_iter().all(is_whole) && scene.pulled_paths() == names,
            "seed {seed}"
        );
        assert!(
            has_changed || sent <= total - limit + 1000,
            "seed {seed}: {sent} bytes were sent again"
        );
    }
}

#[test]
fn nothing_is_written_outside_the_folder() {
    let scene = Scene::new();
    let outside = scene.scratch.path().join("outside");
    fs::create_dir(&outside).unwrap();
    scene.write("out/3.pt", "weights");
    for (link, target) in [
        ("out/last", "3.pt"),
        ("out/best", "/kubectl-train/work/out/3.pt"),
        ("up", ".."),
        ("round", "out/../.."),
        ("etc", "/etc"),
    ] {
        symlink(target, scene.work(link)).unwrap();
    }
    fs::create_dir(&scene.home).unwrap();
    symlink(&outside, scene.home.join("out")).unwrap();
    assert!(scene.pull(true).is_err());
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 0);

    fs::remove_file(scene.home.join("out")).unwrap();
    let mut left_out = scene.pull(false).unwrap().outside_links;
    left_out.sort();
    assert_eq!(left_out, ["etc", "round", "up"]);
    assert_eq!(scene.pulled_paths(), ["out/3.pt", "out/best", "out/last"]);
    assert_eq!(fs::read(scene.home.join("out/best")).unwrap(), b"weights");

    for path in ["work/../../x", "/x"] {
        let listing = format!(
            "{{\"Entry\":{{\"File\":{{\"path\":\"{path}\",\"size\":1,\"is_executable\":false}}}}}}\n\"Done\"\n"
        );
        let mut session = Session::new(std::io::Cursor::new(listing), std::io::sink());
        let error = pull(&mut session, &scene.home, &final_pull(true), |_| {}).unwrap_err();
        assert!(error.to_string().contains("outside its folder"), "{error}");
    }
}

#[test]
fn a_file_that_cannot_be_named_is_reported_as_missed() {
    use std::os::unix::ffi::OsStrExt;
    let scene = Scene::new();
    fs::write(scene.work("").join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "x").unwrap();
    assert_eq!(scene.pull(false).unwrap().missed, ["caf\u{fffd} (invalid filename)"]);
}

#[test]
fn a_fresh_folder_hides_the_earlier_attempts_files_from_the_program_but_not_from_pull() {
    let scene = Scene::new();
    for written in [Some("first"), None, Some("second")] {
        written.inspect(|text| scene.write("model", text));
        scene.volume.set_work_aside().unwrap();
        scene.volume.unpack().unwrap();
        assert!(!scene.work("model").exists() && scene.work("train.py").exists());
    }
    scene.pull(false).unwrap();
    assert_eq!(
        scene.pulled_paths(),
        ["earlier-attempts/0/model", "earlier-attempts/1/model"]
    );
}

#[test]
fn a_volume_serves_one_job_and_takes_only_whole_code() {
    let scene = Scene::new();
    assert!(scene.volume.take("a").is_ok() && scene.volume.take("a").is_ok() && scene.volume.take("b").is_err());
    let damaged = Archive {
        bytes: b"half".into(),
        digest: code().digest,
    };
    assert!(scene.session(u64::MAX).store(&damaged, false).is_err());
    assert!(scene.volume.has_code(&code().digest));
}

#[test]
fn the_first_pod_passes_the_code_only_to_its_peers() {
    let (first, digest) = (Scene::new(), code().digest);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = ("127.0.0.1", listener.local_addr().unwrap().port());
    std::thread::scope(|scope| {
        let serving = scope.spawn(|| peers::serve(&first.volume, &listener, &digest, 2));
        for (name, asked) in [("stranger", "guess"), ("a", &digest), ("a", &digest), ("b", &digest)] {
            let folder = TempDir::new().unwrap();
            let peer = Volume {
                root: folder.path().into(),
            };
            let fetched = peers::fetch(&peer, address, asked, name);
            assert_eq!([fetched.is_ok(), peer.has_code(&digest)], [asked == digest; 2]);
        }
        serving.join().unwrap().unwrap();
    });
}
