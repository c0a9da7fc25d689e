//! Kubeflow's Python SDK, run against the operator.

use super::*;

#[test]
fn kubeflows_python_sdk_drives_every_kind() {
    let (_guard, space) = shared("sdk");
    let python = Shell::cache().join("env/sdk/bin/python");
    let output = SHELL.run(&format!("'{}' e2e/tests/node/sdk.py {}", python.display(), space.name));
    assert_eq!(
        output,
        String::from_iter(Kind::distinct().map(|kind| format!("{kind} ok\n")))
    );
    space.await_names("pods", "");
}
