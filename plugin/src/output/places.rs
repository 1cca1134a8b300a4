//! From the names that a report has for its sources to files of the repository, which are all that code scanning shows.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use capi_check_view::{Place, Places};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::files::{folder, real_path};

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) struct Files {
    /// The top of the working folder's repository.
    top: Option<PathBuf>,
    /// The file that stands for the input as a whole.
    home: Option<PathBuf>,
    known: HashMap<String, Place>,
}

impl Files {
    pub fn new(inputs: &[PathBuf]) -> Self {
        let home = inputs.iter().find_map(|input| first_file(input));
        Self { top: top_of(&real_path(Path::new("."))), home, known: HashMap::new() }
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

impl Places for Files {
    fn of(&mut self, name: &str) -> Place {
        if let Some(place) = self.known.get(name) {
            return place.clone();
        }
        let place = self.find(name);
        self.known.insert(name.into(), place.clone());
        place
    }

    fn home_or(&self, name: &str) -> String {
        self.home.as_ref().map_or_else(|| uri(Path::new(name)), |home| self.uri_of(home))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_becomes_a_uri() {
        let place = Files::new(&[]).of("a b/{0}#.yaml");
        assert!(matches!(place, Place::Exact(uri) if uri == "a%20b/%7B0%7D%23.yaml"));
    }
}
