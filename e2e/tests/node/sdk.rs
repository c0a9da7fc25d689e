use super::*;

#[test]
fn kubeflows_python_sdk_drives_both_kinds() {
    let (_guard, space) = shared("sdk");
    let python = Shell::cache().join("env/sdk/bin/python");
    let output = SHELL.run(&format!("'{}' e2e/tests/node/sdk.py {}", python.display(), space.name));
    assert_eq!(output, "TFJob ok\nPyTorchJob ok\n");
    space.await_names("pods", "");
}
