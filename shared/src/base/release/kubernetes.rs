//! The versions of Kubernetes that each release supports in workload clusters, from its `reference/versions.md`.

use std::ops::RangeInclusive;

use super::Release;

/// A series, the minors of Kubernetes that its first release supports, and the patches that each add the next one.
const SUPPORTED: [(u64, RangeInclusive<u64>, &[u64]); 8] = [
    (7, 24..=29, &[1]),
    (8, 25..=30, &[1]),
    (9, 26..=31, &[1]),
    (10, 27..=32, &[1]),
    (11, 28..=33, &[1]),
    (12, 29..=34, &[1, 8]),
    (13, 30..=35, &[1]),
    (14, 31..=36, &[]),
];

impl Release {
    /// The minor versions. `None` for a series that the table lacks.
    pub fn supported_kubernetes(self) -> Option<RangeInclusive<u64>> {
        let (_, first, patches) = SUPPORTED.into_iter().find(|(series, ..)| *series == self.minor)?;
        let added = patches.iter().filter(|patch| **patch <= self.patch).count() as u64;
        Some(*first.start()..=first.end() + added)
    }
}

#[cfg(test)]
mod tests {
    use super::Release;

    #[test]
    fn every_supported_release_has_a_row() {
        for release in Release::supported() {
            assert!(release.supported_kubernetes().is_some(), "{release}");
        }
    }
}
