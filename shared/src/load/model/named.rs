//! A list in its written order, whose items are found by name without going through them all.

use std::ops::Deref;
use std::sync::OnceLock;

/// A shorter list is searched.
const FEWEST_FOR_TABLE: usize = 16;

pub(crate) trait HasName {
    fn name(&self) -> &str;
}

#[derive(Clone, Debug)]
pub(crate) struct Named<T> {
    items: Vec<T>,
    /// The positions, sorted by name.
    sorted: OnceLock<Vec<usize>>,
}

impl<T: HasName> Named<T> {
    /// That of the first with this name.
    pub fn position_of(&self, name: &str) -> Option<usize> {
        if self.len() < FEWEST_FOR_TABLE {
            return self.iter().position(|item| item.name() == name);
        }
        self.positions_of(name).first().copied()
    }

    pub fn first_named(&self, name: &str) -> Option<&T> {
        Some(&self.items[self.position_of(name)?])
    }

    pub fn last_named(&self, name: &str) -> Option<&T> {
        if self.len() < FEWEST_FOR_TABLE {
            return self.iter().rfind(|item| item.name() == name);
        }
        Some(&self.items[*self.positions_of(name).last()?])
    }

    fn positions_of(&self, name: &str) -> &[usize] {
        let name_at = |position: &usize| self.items[*position].name();
        let sorted = self.sorted.get_or_init(|| {
            let mut positions = Vec::from_iter(0..self.len());
            positions.sort_by_key(name_at);
            positions
        });
        &sorted[sorted.partition_point(|it| name_at(it) < name)..sorted.partition_point(|it| name_at(it) <= name)]
    }
}

impl<T> Deref for Named<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<'a, T> IntoIterator for &'a Named<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}

impl<T> FromIterator<T> for Named<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self { items: Vec::from_iter(items), sorted: OnceLock::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl HasName for (String, usize) {
        fn name(&self) -> &str {
            &self.0
        }
    }

    #[test]
    fn a_repeated_name_has_a_first_and_a_last() {
        for length in [10, 5 * FEWEST_FOR_TABLE] {
            let list: Named<_> = (0..length).map(|at| (format!("n{}", 4 - at % 5), at)).collect();
            assert_eq!(list.first_named("n3").map(|it| it.1), Some(1));
            assert_eq!(list.last_named("n3").map(|it| it.1), Some(length - 4));
            for absent in ["", "n", "n33", "z"] {
                assert_eq!((list.first_named(absent), list.last_named(absent)), (None, None));
            }
        }
    }
}
