//! The scripts of `packaging/` and the formats for CI, on real git repositories.

mod action;
mod approvals;
mod comments;
mod hook;
mod sarif;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use capi_check_tests::{Run, plugin, repository};
use tempfile::TempDir;

use super::base_ref::{commit, git};
use super::{example, fleet, write};

const TARGETS: &str = "targets: [{name: hub, sources: {files: [fleet]}, failOn: [replace]}]";

/// A scratch folder whose repository `origin` has the example fleet on `main`.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        fleet().into_iter().for_each(|(path, text)| write(&site.at("origin/fleet").join(path), text));
        site.git("origin", "init -q -b main");
        commit(&site.at("origin"));
        site
    }

    fn at(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.at(path)).unwrap_or_default()
    }

    fn git(&self, folder: &str, line: &str) {
        git(&self.at(folder), &line.split(' ').collect::<Vec<_>>());
    }

    fn id(&self, revision: &str) -> String {
        let answer = Command::new("git").current_dir(self.at("origin")).args(["rev-parse", revision]).run();
        answer.exits(0).stdout.trim().into()
    }

    /// Edits the class so that Machines are replaced.
    fn edit_class(&self) {
        write(&self.at("origin/fleet/class.yaml"), example("change/class.yaml"));
    }

    /// Puts a shell script on the `PATH` of [`Self::script`].
    fn stub(&self, name: &str, script: &str) {
        let path = self.at("bin").join(name);
        write(&path, format!("#!/usr/bin/env bash\n{script}"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A script of `packaging/`, run in `folder` with nothing of the CI that runs these tests.
    fn script(&self, name: &str, folder: &str) -> Command {
        let programs = [self.at("bin"), Path::new(plugin().get_program()).parent().unwrap().into()];
        let inherited = env::var_os("PATH").unwrap();
        let path = env::join_paths(programs.into_iter().chain(env::split_paths(&inherited))).unwrap();
        let mut command = Command::new(repository().join("packaging").join(name));
        command.current_dir(self.at(folder)).env_clear().env("PATH", path).env("KUBECONFIG", self.at("kubeconfig"));
        command.env("HOME", self.0.path()).env("RUNNER_TEMP", self.0.path());
        command
    }
}
