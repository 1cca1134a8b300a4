//! The two examples of a code, read from its one fixture.

use std::fmt;

use serde::{Serialize, Serializer};

/// One side of a fixture. That is a diff: `-` marks the lines of the wrong example, `+` those of the corrected one,
/// and a space those of both. The end-to-end tests run the text that this displays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Example {
    fixture: &'static str,
    mark: char,
}

impl Example {
    pub(super) const fn wrong(fixture: &'static str) -> Self {
        Self { fixture, mark: '-' }
    }

    pub(super) const fn corrected(fixture: &'static str) -> Self {
        Self { fixture, mark: '+' }
    }

    /// Its lines, without their marks.
    pub fn lines(self) -> impl Iterator<Item = &'static str> {
        self.fixture.lines().filter_map(move |line| line.strip_prefix([self.mark, ' ']))
    }
}

impl fmt::Display for Example {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.lines().collect::<Vec<_>>().join("\n"))
    }
}

impl Serialize for Example {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
