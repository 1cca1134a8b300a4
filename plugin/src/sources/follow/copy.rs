//! A private copy of some files, for a renderer that writes among them.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::interrupt::ScratchFolder;
use crate::sources::tree::Authored;
use crate::sources::{helm, program};

pub(super) struct Workspace {
    scratch: ScratchFolder,
    time_limit: Duration,
}

impl Workspace {
    pub fn of(files: &[Authored], time_limit: Duration) -> Result<Self> {
        let workspace = Self { scratch: ScratchFolder::new()?, time_limit };
        for file in files {
            workspace.replace(&file.path, fs::read(&file.place)?)?;
        }
        Ok(workspace)
    }

    /// `files` are the chart's. Its dependencies are fetched, as a controller would.
    pub fn of_chart(chart: &Path, files: &[Authored], time_limit: Duration) -> Result<Self> {
        let workspace = Self::of(files, time_limit)?;
        let ignore = chart.join(".helmignore");
        if let Ok(patterns) = fs::read(&ignore) {
            workspace.replace(&ignore, patterns)?;
        }
        if helm::lacks_dependencies(&workspace.place_of(chart)) {
            workspace.run(Command::new("helm").args(["dependency", "build"]).arg(workspace.place_of(chart)))?;
        }
        Ok(workspace)
    }

    /// Where the copy of an absolute path is.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        self.top().join(names.collect::<PathBuf>())
    }

    /// Writes the copy of an absolute path.
    pub fn replace(&self, path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
        write(&self.place_of(path), content)
    }

    /// Writes a file of our own, outside the copies.
    pub fn add(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let place = self.scratch.path().join(name);
        write(&place, content)?;
        Ok(place)
    }

    /// A failure names the files that were copied.
    pub fn run(&self, command: &mut Command) -> Result<Vec<u8>> {
        program::output(command, self.time_limit)
            .map_err(|error| anyhow!(format!("{error:#}").replace(&*self.top().to_string_lossy(), "")))
    }

    fn top(&self) -> PathBuf {
        self.scratch.path().join("copy")
    }
}

fn write(place: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(place.with_file_name(""))?;
    Ok(fs::write(place, content)?)
}
