//! What `migrate` makes of some files.

use super::{Part, Source, wire};

wire! {
    /// The rewrite of some files from v1beta1 to v1beta2.
    #[derive(Default)]
    pub struct Migration {
        /// The files that change.
        pub files: Vec<MigratedFile>,
        /// What was proved of those that are marked as proved.
        pub proof: Proof,
    }

    /// A file that a migration changes.
    pub struct MigratedFile {
        /// The file, as the caller named it.
        pub file: String,
        /// True when it and the files that it belongs with need no person, and keep every Machine.
        pub proved: bool,
        /// True once the file has its new content.
        pub written: bool,
        /// The lines that change, with a few around them.
        pub diff: Vec<DiffLine>,
    }

    /// A line of a diff.
    pub struct DiffLine {
        /// What happens to it.
        pub change: LineChange,
        /// Its place and text. An added line has its place in the new file.
        pub source: Source,
    }

    /// What happens to a line.
    #[derive(Copy, Eq)]
    pub enum LineChange {
        /// It stays.
        Kept,
        /// Only the old file has it.
        Removed,
        /// Only the new file has it.
        Added,
    }

    /// What the plans of the old files against the new have covered.
    #[derive(Default, Eq)]
    pub struct Proof {
        /// The objects that move to v1beta2, all of them admitted and, but for classes, stored as before.
        pub objects: usize,
        /// The Clusters of the files that keep their objects and Machines.
        pub clusters: usize,
        /// The same of the Clusters that were generated from the classes.
        pub generated_clusters: usize,
        /// The same of the Clusters in the state. Absent when no state has one that the files reach.
        pub running_clusters: Option<usize>,
        /// The Machines of those that stay.
        pub running_machines: usize,
        /// The patches that no generated Cluster turns on, as `CLASS/PATCH`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub patches_not_reached: Vec<String>,
    }
}

impl Migration {
    pub(super) fn visit(&mut self, visit: &(dyn Fn(Part) + Sync)) {
        let Self { files, proof: _ } = self;
        for MigratedFile { file: _, proved: _, written: _, diff } in files {
            for DiffLine { change: _, source } in diff {
                let mut visited = Some(source.clone());
                visit(Part::Source(&mut visited));
                source.snippet = visited.and_then(|visited| visited.snippet);
            }
        }
    }
}
