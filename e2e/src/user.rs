//! A user who has only one role, in one namespace.

use crate::eventually;
use crate::shell::Process;
use crate::space::Space;
use std::path::PathBuf;

pub struct User<'a> {
    space: &'a Space,
    /// The folder in which the user's commands run.
    pub home: PathBuf,
}

impl<'a> User<'a> {
    /// A user named `author`, with the `edit` role.
    pub fn new(space: &'a Space) -> Self {
        Self::with_role(space, "author", "edit")
    }

    pub fn with_role(space: &'a Space, account: &str, role: &str) -> Self {
        let name = &space.name;
        let home = space.shell.state.join(format!("home-{name}-{account}"));
        // An earlier run on the same cluster may have left files.
        let _ = std::fs::remove_dir_all(&home);
        std::fs::create_dir_all(&home).unwrap();
        space.kubectl(&format!("create serviceaccount {account}"));
        space.kubectl(&format!(
            "create rolebinding {account} --clusterrole {role} --serviceaccount {name}:{account}"
        ));
        space.shell.run(&format!(
            "token=$(kubectl -n {name} create token {account})
             sed \"s/token: .*/token: $token}}}}]/\" \"$KUBECONFIG\" >'{home}/config'
             kubectl --kubeconfig '{home}/config' config set-context --current --namespace {name}",
            home = home.display(),
        ));
        let user = Self { space, home };
        eventually("the role is bound", || {
            let verb = if role == "view" { "list" } else { "create" };
            user.try_run(&format!("kubectl auth can-i {verb} tfjobs")).0 == 0
        });
        user
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.home.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// Runs a script, and returns its exit code, standard output and standard error.
    pub fn try_run(&self, script: &str) -> (i32, String, String) {
        let wrapper = format!(
            "cd '{}'; export KUBECONFIG=$PWD/config; timeout 300 bash -ec \"$(cat)\" >.out 2>.errors || echo $?",
            self.home.display()
        );
        let code = self.space.shell.run_with(&wrapper, script);
        (
            code.trim().parse().unwrap_or(0),
            self.read(".out"),
            self.read(".errors"),
        )
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let (code, out, errors) = self.try_run(script);
        assert_eq!(code, 0, "`{script}` failed:\n{out}{errors}");
        out
    }

    /// Starts `kubectl train` in the background, with its output in `NAME.out` and `NAME.errors`.
    pub fn start(&self, name: &str, arguments: &str) -> Process {
        let home = self.home.display();
        let command = format!(
            "kubectl-train --kubeconfig '{home}/config' {arguments} >'{home}/{name}.out' 2>'{home}/{name}.errors'"
        );
        self.space
            .shell
            .start(&format!("{}-{name}", self.space.name), "admin", &command)
    }

    /// The text of a file in the user's folder, or an empty string if the file does not exist yet.
    pub fn read(&self, file: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.home.join(file)).unwrap_or_default()).into_owned()
    }
}
