//! Rewrites files from v1beta1 to v1beta2. Texts go in and texts come out; `pipeline::migration` proves them.

mod class;
mod diff;
mod edit;
mod file;
mod formula;
mod go_template;
mod index;
mod objects;
mod obstacle;
mod placeholders;
mod remarks;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

pub(crate) use self::class::derive_ip_family;
pub use self::file::SourceFile;
pub(crate) use self::file::{File, is_old};
use self::index::Index;
pub(crate) use self::placeholders::with_stand_ins;
pub(crate) use self::remarks::note;
use crate::load::api::crds::Crds;
use crate::load::state::State;
use crate::report::Finding;

pub(crate) struct Rewrite<'a> {
    pub files: Vec<File<'a>>,
    /// The files that refer to each other, by their indexes. Each set is proved and written as one.
    pub sets: Vec<Vec<usize>>,
    /// Those that are about no one file's rewrite.
    pub findings: Vec<Finding>,
}

/// `state` lends the templates that the files lack.
pub(crate) fn rewrite<'a>(sources: &'a [SourceFile], state: &State) -> Rewrite<'a> {
    let mut files: Vec<_> = sources.par_iter().map(File::read).collect();
    let (index, crds) = (Index::of(&files), Crds::new(state));
    let rewriter = objects::Rewriter { index: &index, state, crds: &crds };
    let edits: Vec<_> = files.par_iter().enumerate().map(|(at, file)| rewriter.file(at, file)).collect();
    let sets = index.linked_files();
    for (file, (text, findings)) in files.iter_mut().zip(edits) {
        file.finish(text, findings);
    }
    let mut findings = remarks::overlays(&files);
    findings.extend(remarks::providers(&files).into_iter().chain(remarks::ownership(&files, state)));
    Rewrite { files, sets, findings }
}
