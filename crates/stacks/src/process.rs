//! Tells which of a container's processes are ranks, and which are their launchers and helpers.

use crate::frame::Frame;
use crate::pod::RankId;
use crate::stacks::{HelperKind, Stacks};
use std::collections::BTreeMap;

const MPI_RANKS: [&str; 3] = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"];
/// A launcher gives each rank of a pod another value. The pod itself may have one too.
const LOCAL_RANKS: [&str; 3] = ["LOCAL_RANK", "HOROVOD_LOCAL_RANK", "PADDLE_LOCAL_RANK"];
/// A launcher sets one of these for each rank. With no launcher, the operator has set it for the pod.
const RANKS: [&str; 4] = ["HOROVOD_RANK", "PADDLE_TRAINER_ID", "RANK", "PROCESS_ID"];
const SIZES: [&str; 4] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "HOROVOD_SIZE", "WORLD_SIZE"];
const SHELLS: [&str; 4] = ["sh", "bash", "dash", "ash"];
/// A process with a frame in one of these only starts ranks, and waits for them.
const LAUNCHERS: [&str; 5] = [
    "accelerate/commands/",
    "deepspeed/launcher/",
    "horovod/runner/",
    "paddle/distributed/launch/",
    "torch/distributed/elastic/agent/",
];
const SPAWN: &str = "torch/multiprocessing/spawn.py";

#[derive(Clone, Debug, Default)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub name: String,
    /// This is only compared with other processes'. It never leaves the pod.
    pub command_line: Vec<u8>,
    pub launch: Launch,
    pub is_python: bool,
    pub is_stopped: bool,
    /// The stack of each thread, with the main thread's first.
    pub threads: Vec<Vec<Frame>>,
    pub unreadable: Option<String>,
}

/// What a process's variables say about its rank.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Launch {
    /// A number that a launcher has given to this rank alone, within its pod.
    slot: Option<u32>,
    rank: Option<u32>,
    size: Option<u32>,
    pub is_mpi: bool,
    is_under_torchrun: bool,
}

impl Launch {
    /// Reads the contents of `/proc/PID/environ`.
    pub fn read(environment: &[u8]) -> Self {
        let first = |names: &[&str]| {
            let mut values = names.iter().flat_map(|name| {
                let variables = environment.split(|byte| *byte == 0);
                variables.filter_map(|variable| variable.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
            });
            values.find_map(|value| str::from_utf8(value).ok()?.parse().ok())
        };
        let mpi_rank = first(&MPI_RANKS);
        Self {
            slot: first(&LOCAL_RANKS).or(mpi_rank),
            rank: mpi_rank.or(first(&RANKS)),
            size: first(&SIZES),
            is_mpi: mpi_rank.is_some(),
            is_under_torchrun: first(&["TORCHELASTIC_RESTART_COUNT"]).is_some(),
        }
    }

    fn is_inherited_from(&self, parent: &Self) -> bool {
        (self.slot, self.is_under_torchrun) == (parent.slot, parent.is_under_torchrun)
    }
}

impl Process {
    fn main_thread(&self) -> &[Frame] {
        self.threads.first().map_or(&[], Vec::as_slice)
    }

    fn has_frame(&self, file: &str, function: &str) -> bool {
        let mut frames = self.main_thread().iter();
        frames.any(|frame| frame.is_in(file) && frame.function.ends_with(function))
    }

    fn is_launcher(&self) -> bool {
        LAUNCHERS.iter().any(|folder| self.has_frame(folder, ""))
    }

    /// A library's service has no file of the user's in its stack, or has one only by way of a command in `bin`.
    fn runs_users_script(&self) -> bool {
        let mut frames = self.main_thread().iter();
        frames.any(|frame| frame.is_users() && !frame.file.contains("/bin/"))
    }

    /// A rank may set `LOCAL_RANK` for itself. Only its children's variables show that, so they would pass for ranks.
    fn is_helper_of(&self, parent: &Process) -> bool {
        let is_script = self.runs_users_script() && !self.has_frame("multiprocessing/", "");
        !parent.main_thread().is_empty() && !parent.is_launcher() && !is_script && !self.is_copy_of(parent)
    }

    /// Whether both run the same file, however its folder is written. The copy may have been given more arguments.
    fn is_copy_of(&self, original: &Process) -> bool {
        fn arguments(process: &Process) -> Vec<&[u8]> {
            let words = process.command_line.split(|byte| *byte == 0).skip(1);
            let words = words.filter(|word| !word.is_empty() && *word != b"-u");
            words
                .filter_map(|word| word.rsplit(|byte| *byte == b'/').next())
                .collect()
        }
        self.is_python && original.is_python && arguments(self).starts_with(&arguments(original))
    }
}

/// Returns each rank among the program's processes, with its stacks.
pub fn find_ranks(processes: &[Process]) -> Vec<(RankId, Stacks)> {
    let tree = Tree(processes.iter().map(|process| (process.pid, process)).collect());
    let launched = tree.launched_ranks();
    let has_launcher = !launched.is_empty();
    let mains = if has_launcher {
        launched
    } else {
        tree.ranks_without_launcher()
    };
    let mains = Vec::from_iter(mains.into_iter().flat_map(|main| tree.spawned_or_itself(main)));
    // Some launchers leave each rank the number that the pod has.
    let shares_number = |main: &Process| {
        mains
            .iter()
            .filter(|other| other.launch.rank == main.launch.rank)
            .count()
            > 1
    };
    let are_numbered = !mains
        .iter()
        .any(|main| main.launch.rank.is_some() && shares_number(main));
    let rank = |main: &&Process| {
        let id = RankId {
            number: main.launch.rank.filter(|_| are_numbered),
            size: main.launch.size.filter(|_| are_numbered && has_launcher),
            pid: main.pid,
            has_launcher,
            shares_pod: mains.len() > 1,
        };
        (id, tree.stacks_of(main, &mains))
    };
    mains.iter().map(rank).collect()
}

struct Tree<'a>(BTreeMap<u32, &'a Process>);

impl<'a> Tree<'a> {
    fn all(&self) -> impl DoubleEndedIterator<Item = &'a Process> {
        self.0.values().copied()
    }

    /// The process, then its parent, and so on. The walk is bounded, since reused ids can make a circle.
    fn lineage(&self, process: &'a Process) -> impl Iterator<Item = &'a Process> {
        let parent = |process: &&Process| self.0.get(&process.parent).copied();
        std::iter::successors(Some(process), parent).take(self.0.len())
    }

    fn children(&self, parent: &Process) -> impl Iterator<Item = &'a Process> {
        self.all().filter(move |process| process.parent == parent.pid)
    }

    /// Whether this is a launcher's child of which not even the variables could be read, as when it is stuck in a driver.
    fn is_unread_rank(&self, process: &Process) -> bool {
        process.command_line.is_empty() && self.0.get(&process.parent).is_some_and(|parent| parent.is_launcher())
    }

    fn launched_ranks(&self) -> Vec<&'a Process> {
        let mut ranks = BTreeMap::new();
        for process in self.all().filter(|process| process.launch.slot.is_some()) {
            let parent = self.0.get(&process.parent).copied();
            let belongs_to = |parent: &Process| {
                let is_inherited = process.launch.is_inherited_from(&parent.launch) && !parent.is_launcher();
                is_inherited || process.is_helper_of(parent) || self.is_unread_rank(parent)
            };
            // A process with no parent here has the pod's own variables, unless mpirun has started it from outside.
            if parent.map_or(!process.launch.is_mpi, belongs_to) {
                continue;
            }
            // The launcher may have started a shell script, which runs Python in turn.
            let is_below = |other: &&'a Process| self.lineage(other).any(|above| above.pid == process.pid);
            let mut family = self.all().filter(is_below);
            let main = family.find(|other| self.is_topmost_python(other, Some(process)));
            let main = main.unwrap_or(process);
            ranks.insert(main.pid, main);
            // Under Lightning, the first rank starts the others as copies of itself.
            let first = parent.filter(|parent| process.is_copy_of(parent));
            ranks.extend(first.map(|first| (first.pid, first)));
        }
        // A process that has lost its parent, such as a logging service, still has its rank's variables.
        let mut slots = Vec::new();
        let mut ranks = Vec::from_iter(ranks.into_values());
        ranks.retain(|rank| {
            let is_new = !slots.contains(&rank.launch);
            slots.push(rank.launch);
            is_new
        });
        // mpirun may have started a second launcher.
        ranks.retain(|rank| !rank.is_launcher() || self.children(rank).next().is_none());
        ranks.extend(self.all().filter(|process| self.is_unread_rank(process)));
        ranks
    }

    /// Whether this is Python, and no other Python stands above it, as far up as `root` if there is one.
    fn is_topmost_python(&self, process: &'a Process, root: Option<&Process>) -> bool {
        let mut above = self
            .lineage(process)
            .skip(1)
            .take_while(|above| root.is_none_or(|root| above.pid != root.parent));
        process.is_python && !above.any(|above| above.is_python)
    }

    fn ranks_without_launcher(&self) -> Vec<&'a Process> {
        // A script starts any background service, such as TensorBoard, before the program itself.
        let Some(main) = self
            .all()
            .filter(|process| self.is_topmost_python(process, None))
            .max_by_key(|process| process.runs_users_script())
        else {
            let program = self.all().find(|process| !SHELLS.contains(&process.name.as_str()));
            return Vec::from_iter(program.or(self.all().next()));
        };
        vec![main]
    }

    /// The processes that `torch.multiprocessing.spawn` has started for this one, or else this one.
    fn spawned_or_itself(&self, main: &'a Process) -> Vec<&'a Process> {
        let spawned = Vec::from_iter(self.children(main).filter(|child| child.has_frame(SPAWN, "_wrap")));
        if main.has_frame(SPAWN, "join") && !spawned.is_empty() {
            spawned
        } else {
            vec![main]
        }
    }

    fn stacks_of(&self, main: &'a Process, ranks: &[&Process]) -> Stacks {
        let mut stacks = Stacks {
            frames: own_part(main.main_thread()).into(),
            unreadable: main.unreadable.clone(),
            is_stopped: main.is_stopped,
            helpers: Vec::new(),
        };
        for thread in main.threads.iter().skip(1) {
            if thread.iter().any(Frame::is_users) {
                stacks.add_helper(HelperKind::Thread, thread, None);
            }
        }
        for process in self.all().filter(|process| process.pid != main.pid) {
            let mut lineage = self.lineage(process);
            let owner = lineage.find(|above| ranks.iter().any(|rank| rank.pid == above.pid));
            if owner.is_some_and(|owner| owner.pid == main.pid)
                && !process.has_frame("multiprocessing/resource_tracker.py", "main")
            {
                let frames = own_part(process.main_thread());
                stacks.add_helper(HelperKind::Process, frames, process.unreadable.as_ref());
            }
        }
        stacks.bound();
        stacks
    }
}

/// A forked process still has the frames that its parent had then. This leaves those out.
fn own_part(frames: &[Frame]) -> &[Frame] {
    let is_start = |frame: &Frame| frame.is_in("multiprocessing/process.py") && frame.function.ends_with("_bootstrap");
    &frames[..frames.iter().position(is_start).unwrap_or(frames.len())]
}
