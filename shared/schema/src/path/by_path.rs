//! A list of things at paths, in which the first to overlap a path is found without going through them all.

use std::collections::BTreeMap;

use super::{FieldPath, Step};

/// A shorter list is searched.
const FEWEST_FOR_TREE: usize = 16;

#[derive(Clone, Debug)]
pub struct ByPath<T> {
    entries: Vec<(FieldPath, T)>,
    tree: Option<Box<Node>>,
}

/// Its numbers are positions among the entries.
#[derive(Clone, Debug, Default)]
struct Node {
    first_here: Option<usize>,
    first_below: Option<usize>,
    children: BTreeMap<Step, Node>,
}

impl<T> ByPath<T> {
    pub fn paths(&self) -> impl Iterator<Item = &FieldPath> {
        self.entries.iter().map(|(path, _)| path)
    }

    /// See [`FieldPath::overlaps`].
    pub fn first_overlapping(&self, path: &FieldPath) -> Option<&T> {
        let position = match &self.tree {
            Some(tree) => tree.first_overlapping(path.steps()),
            None => self.paths().position(|own| own.overlaps(path)),
        };
        Some(&self.entries[position?].1)
    }
}

impl<T> Default for ByPath<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), tree: None }
    }
}

impl<T> FromIterator<(FieldPath, T)> for ByPath<T> {
    fn from_iter<I: IntoIterator<Item = (FieldPath, T)>>(entries: I) -> Self {
        let entries = Vec::from_iter(entries);
        if entries.len() < FEWEST_FOR_TREE {
            return Self { entries, tree: None };
        }
        let mut tree = Box::<Node>::default();
        for (position, (path, _)) in entries.iter().enumerate() {
            let mut node = &mut *tree;
            for step in path.steps() {
                node.first_below.get_or_insert(position);
                node = node.children.entry(plain(step)).or_default();
            }
            node.first_here.get_or_insert(position);
        }
        Self { entries, tree: Some(tree) }
    }
}

impl Node {
    fn first_overlapping(&self, steps: &[Step]) -> Option<usize> {
        capi_check_go::budget::step();
        let deeper = match steps.split_first() {
            Some((step, rest)) => self.children.get(&plain(step)).and_then(|child| child.first_overlapping(rest)),
            None => self.first_below,
        };
        self.first_here.into_iter().chain(deeper).min()
    }
}

/// A key of a map may be written either way.
fn plain(step: &Step) -> Step {
    match step {
        Step::Key(name) => Step::Field(name.clone()),
        _ => step.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tree_finds_what_a_search_finds() {
        let steps = [Step::Field("a".into()), Step::Key("a".into()), Step::Field("b".into()), Step::Index(0)];
        // Each number stands for a path of up to three steps.
        let path = |number: usize| -> FieldPath {
            (0..number % 4).map(|depth| steps[(number >> (2 * depth + 2)) % 4].clone()).collect()
        };
        for start in 0..64 {
            let numbers = (0..2 * FEWEST_FOR_TREE).map(|at| (start + at * 37) % 256).filter(|it| it % 4 > 0);
            let paths: Vec<_> = numbers.map(path).collect();
            let list: ByPath<usize> = paths.iter().cloned().zip(0..).collect();
            assert!(list.tree.is_some());
            for sought in (0..256).map(path) {
                let expected = paths.iter().position(|it| it.overlaps(&sought));
                assert_eq!(list.first_overlapping(&sought).copied(), expected, "{sought}");
            }
        }
    }
}
