//! Cluster API releases, and the one table of how they differ.

mod behaviour;
mod kubernetes;

use std::str::FromStr;

use capi_check_schema::Validator;

pub(crate) use behaviour::Behaviour;

/// A Cluster API release such as v1.13.4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Display)]
#[display("v1.{minor}.{patch}")]
pub(crate) struct Release {
    minor: u64,
    patch: u64,
}

/// One supported minor release.
struct Series {
    minor: u64,
    /// What a version given without a patch number means.
    newest_patch: u64,
    /// The minor version of the Kubernetes libraries it was built with.
    kubernetes_libraries: u32,
}

const SERIES: [Series; 8] = [
    Series { minor: 7, newest_patch: 9, kubernetes_libraries: 29 },
    Series { minor: 8, newest_patch: 12, kubernetes_libraries: 30 },
    Series { minor: 9, newest_patch: 11, kubernetes_libraries: 31 },
    Series { minor: 10, newest_patch: 10, kubernetes_libraries: 32 },
    Series { minor: 11, newest_patch: 11, kubernetes_libraries: 33 },
    Series { minor: 12, newest_patch: 11, kubernetes_libraries: 34 },
    Series { minor: 13, newest_patch: 5, kubernetes_libraries: 35 },
    Series { minor: 14, newest_patch: 0, kubernetes_libraries: 36 },
];

impl Release {
    pub const OLDEST: Release = Release { minor: SERIES[0].minor, patch: 0 };
    pub const NEWEST: Release = SERIES[SERIES.len() - 1].newest();
    /// What stands for any release that is later than the table.
    pub const NEXT: Release = Release { minor: Self::NEWEST.minor + 1, patch: 0 };

    /// The first and the newest known patch of each minor release. A patch between has no behaviour that both lack.
    pub fn ends_of_series() -> impl DoubleEndedIterator<Item = Release> {
        let first = |newest: Release| (newest.patch > 0).then_some(Release { patch: 0, ..newest });
        Self::supported().flat_map(move |newest| first(newest).into_iter().chain([newest]))
    }

    /// Its minor version.
    pub fn series(self) -> u64 {
        self.minor
    }

    pub fn is_later_than(self, other: Release) -> bool {
        (self.minor, self.patch) > (other.minor, other.patch)
    }

    /// The newest known patch of each supported minor release, oldest first.
    pub fn supported() -> impl DoubleEndedIterator<Item = Release> {
        SERIES.iter().map(Series::newest)
    }

    pub fn is_supported(self) -> bool {
        SERIES.iter().any(|series| series.minor == self.minor)
    }

    pub fn has(self, behaviour: Behaviour) -> bool {
        behaviour.holds_in(self.minor, self.patch)
    }

    /// How its webhooks read a variable's schema.
    pub fn validator(self) -> Validator {
        Validator {
            libraries: self.kubernetes_libraries(),
            cel_go_29: self.has(Behaviour::VariableRulesOnCelGo29),
            combinators: self.has(Behaviour::VariableSchemaCombinators),
            name_formats: self.has(Behaviour::VariableNameFormats),
            name_formats_in_defaults: self.has(Behaviour::VariableNameFormatsInDefaults),
            number_formats: self.has(Behaviour::VariableNumberFormats),
        }
    }

    /// The minor version of the Kubernetes libraries behind this release's webhooks.
    pub fn kubernetes_libraries(self) -> u32 {
        SERIES.iter().rfind(|series| series.minor <= self.minor).unwrap_or(&SERIES[0]).kubernetes_libraries
    }
}

impl Series {
    const fn newest(&self) -> Release {
        Release { minor: self.minor, patch: self.newest_patch }
    }
}

impl FromStr for Release {
    type Err = String;

    /// Reads `v1.13.4`, `1.13` or `v1.13.4-eks-1`.
    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.strip_prefix('v').unwrap_or(text).split(['-', '+']).next().unwrap_or_default();
        match numbers.split('.').map(str::parse).collect::<Result<Vec<u64>, _>>().as_deref() {
            Ok(&[1, minor, patch]) => Ok(Release { minor, patch }),
            Ok(&[1, minor]) => {
                Ok(SERIES.iter().find(|s| s.minor == minor).map_or(Release { minor, patch: 0 }, Series::newest))
            }
            _ => Err(format!("{text:?} is not a Cluster API release such as v1.13 or v1.13.4")),
        }
    }
}
