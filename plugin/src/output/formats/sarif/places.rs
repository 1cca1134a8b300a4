//! From the names that a report has for its sources to files of the repository, which are all that code scanning shows.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::files::{folder, real_path};

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Where a result is shown, as a URI.
#[derive(Clone)]
pub(super) enum Place {
    /// The source's own file, so its line holds.
    Exact(String),
    /// Another file, for what the base, a renderer or a cluster gave.
    StandIn(String),
}

pub(super) struct Places {
    /// The top of the working folder's repository.
    top: Option<PathBuf>,
    /// The file that stands for the input as a whole.
    home: Option<PathBuf>,
    known: HashMap<String, Place>,
}

impl Places {
    pub fn new(inputs: &[PathBuf]) -> Self {
        let home = inputs.iter().find_map(|input| first_file(input));
        Self { top: top_of(&real_path(Path::new("."))), home, known: HashMap::new() }
    }

    pub fn of(&mut self, name: &str) -> Place {
        if let Some(place) = self.known.get(name) {
            return place.clone();
        }
        let place = self.find(name);
        self.known.insert(name.into(), place.clone());
        place
    }

    /// For a result that has no source. Without any file it gets `name`, since each needs a location.
    pub fn home_or(&self, name: &str) -> String {
        self.home.as_ref().map_or_else(|| uri(Path::new(name)), |home| self.uri_of(home))
    }

    fn find(&self, name: &str) -> Place {
        let path = Path::new(name);
        if path.is_file() {
            return Place::Exact(self.uri_of(path));
        }
        // A file of the base commit is named `REVISION:PATH`.
        let today = name.split_once(':').zip(self.top.as_ref()).map(|((_, inside), top)| top.join(inside));
        match today.filter(|file| file.is_file()).as_ref().or(self.home.as_ref()) {
            Some(file) => Place::StandIn(self.uri_of(file)),
            None => Place::Exact(uri(path)),
        }
    }

    /// From the top of the repository and without links. A file that is in none keeps its name.
    fn uri_of(&self, file: &Path) -> String {
        let real = real_path(file);
        let top = self.top.clone().filter(|top| real.starts_with(top)).or_else(|| top_of(&real));
        uri(top.and_then(|top| real.strip_prefix(top).ok()).unwrap_or(file))
    }
}

fn top_of(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|folder| folder.join(".git").exists()).map(PathBuf::from)
}

fn first_file(input: &Path) -> Option<PathBuf> {
    let mut own = folder::kustomization_in(input).into_iter().chain([input.join(folder::CHART), input.into()]);
    own.find(|file| file.is_file()).or_else(|| folder::search(input).ok()?.into_iter().next())
}

fn uri(file: &Path) -> String {
    let encoded = utf8_percent_encode(&file.to_string_lossy().replace(MAIN_SEPARATOR, "/"), NOT_IN_PATH).to_string();
    if file.is_absolute() { format!("file:///{}", encoded.trim_start_matches('/')) } else { encoded }
}
