//! How the four commands differ. No step asks which of them is running.

use crate::report::Command;
use crate::topology::Purpose;

pub(super) struct Question {
    /// What the report is labelled with.
    pub command: Command,
    pub clusters: Clusters,
    pub purpose: Purpose,
    pub checks_ocm: bool,
}

/// The Clusters that are looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clusters {
    /// Any that the files may reach, whatever the scope: gates count them all.
    AllAfterChange,
    /// Those in scope, with no files applied. What their status says is checked afresh.
    AsTheyAre,
    /// Those that are among the files, or whose class or templates are.
    OfFiles,
}

pub(super) const PLAN: Question = Question {
    command: Command::Plan,
    clusters: Clusters::AllAfterChange,
    purpose: Purpose::Changes,
    checks_ocm: true,
};

pub(super) const ROLLOUT: Question =
    Question { command: Command::Rollout, clusters: Clusters::AsTheyAre, purpose: Purpose::Changes, checks_ocm: false };

pub(super) const VALIDATE: Question =
    Question { command: Command::Validate, clusters: Clusters::OfFiles, purpose: Purpose::Findings, checks_ocm: true };

pub(super) const RENDER: Question =
    Question { command: Command::Render, clusters: Clusters::OfFiles, purpose: Purpose::Objects, checks_ocm: false };

impl Question {
    pub fn judges_machines(&self) -> bool {
        self.command.judges_machines()
    }

    pub fn applies_files(&self) -> bool {
        self.clusters != Clusters::AsTheyAre
    }

    /// Whether it says what the files do to what runs.
    pub fn plans_a_change(&self) -> bool {
        self.clusters == Clusters::AllAfterChange
    }
}
