//! Locks on what tests cannot share. Each test takes all that it needs in one call, so tests cannot deadlock.

use super::SHELL;
use std::any::Any;
use std::cell::Cell;
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::Instant;
use tfjob_e2e::space::Space;

static PROCESSORS: Mutex<()> = Mutex::new(());
static SECOND_NODE: Mutex<()> = Mutex::new(());
static OPERATOR: RwLock<()> = RwLock::new(());

thread_local!(static HAS_TURN: Cell<bool> = const { Cell::new(false) });

#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    /// The test runs a real framework. Two cores can run only one at a time.
    Processors,
    /// The test uses the second node, which is running when the turn starts and after it ends.
    SecondNode,
    /// The test disturbs the operator, and restores it afterwards.
    Operator,
}

pub struct Turn {
    needs: Vec<Need>,
    began: Instant,
    _locks: Vec<Box<dyn Any>>,
}

/// Waits for the test's turn, and makes its namespace.
pub fn take(name: &str, needs: &[Need]) -> (Turn, Space) {
    assert!(!HAS_TURN.replace(true), "a test takes all that it needs in one call");
    let mut locks = Vec::<Box<dyn Any>>::new();
    for (need, lock) in [(Need::Processors, &PROCESSORS), (Need::SecondNode, &SECOND_NODE)] {
        if needs.contains(&need) {
            locks.push(Box::new(lock.lock().unwrap_or_else(PoisonError::into_inner)));
        }
    }
    locks.push(if needs.contains(&Need::Operator) {
        Box::new(OPERATOR.write().unwrap_or_else(PoisonError::into_inner))
    } else {
        Box::new(OPERATOR.read().unwrap_or_else(PoisonError::into_inner))
    });
    let turn = Turn {
        needs: needs.to_vec(),
        began: Instant::now(),
        _locks: locks,
    };
    if turn.has_second_node() {
        SHELL.run("kubectl wait node/node-2 --for condition=Ready --timeout 120s");
    }
    (turn, Space::new(&SHELL, name))
}

pub fn shared(name: &str) -> (Turn, Space) {
    take(name, &[])
}

pub fn exclusive(name: &str) -> (Turn, Space) {
    take(name, &[Need::Operator])
}

pub fn training(name: &str) -> (Turn, Space) {
    take(name, &[Need::Processors])
}

impl Turn {
    fn has_second_node(&self) -> bool {
        self.needs.contains(&Need::SecondNode)
    }

    /// Turns the second node `on` or `off`.
    pub fn power(&self, state: &str) {
        assert!(self.has_second_node());
        SHELL.run(&format!("hack/cluster power-{state} node-2"));
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if self.has_second_node() {
            // The command fails if the node is already on.
            let _ = SHELL.try_with("hack/cluster power-on node-2", "");
        }
        // The suite takes about as long as the turns that cannot overlap.
        println!("held {:?} for {} s", self.needs, self.began.elapsed().as_secs());
        HAS_TURN.set(false);
    }
}

/// Whether a test's jobs ask for supervisors.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Plain,
    Supervised,
}

impl Mode {
    pub fn take(self, name: &str, needs: &[Need]) -> (Turn, Space) {
        let (turn, mut space) = take(&self.name(name), needs);
        space.supervises = self == Self::Supervised;
        (turn, space)
    }

    pub fn shared(self, name: &str) -> (Turn, Space) {
        self.take(name, &[])
    }

    fn name(self, name: &str) -> String {
        match self {
            Self::Plain => name.into(),
            Self::Supervised => format!("{name}-supervised"),
        }
    }
}

/// Makes two tests of each function, one in each [`Mode`]. Both have the same assertions. The attributes before a name
/// go on its supervised test.
macro_rules! in_both_modes {
    ($($(#[$attribute:meta])* $name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn plain() {
                super::$name(super::Mode::Plain);
            }

            #[test]
            $(#[$attribute])*
            fn supervised() {
                super::$name(super::Mode::Supervised);
            }
        }
    )*};
}
pub(crate) use in_both_modes;
