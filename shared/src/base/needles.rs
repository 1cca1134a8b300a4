//! Finding which of many texts occur in another, without looking for each.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;

/// Fewer are looked for one by one, which costs less than to build the search.
const FEWEST_FOR_SEARCH: usize = 64;

pub(crate) struct Needles<'a> {
    all: Vec<&'a str>,
    search: Option<AhoCorasick>,
}

impl<'a> Needles<'a> {
    pub fn new(all: Vec<&'a str>) -> Self {
        let search = if all.len() < FEWEST_FOR_SEARCH { None } else { AhoCorasick::new(&all).ok() };
        Self { all, search }
    }

    pub fn occur_in(&self, text: &str) -> bool {
        match &self.search {
            Some(search) => search.is_match(text),
            None => self.all.iter().any(|needle| text.contains(needle)),
        }
    }

    /// In the order in which they were given.
    pub fn found_in(&self, text: &str) -> Vec<&'a str> {
        let Some(search) = &self.search else {
            return self.all.iter().copied().filter(|needle| text.contains(needle)).collect();
        };
        let found: BTreeSet<_> = search.find_overlapping_iter(text).map(|it| it.pattern().as_usize()).collect();
        found.into_iter().map(|at| self.all[at]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_are_found_as_few_are() {
        for count in [20, 2 * FEWEST_FOR_SEARCH] {
            let names: Vec<_> = (0..count).rev().map(|number| format!("p{number}")).collect();
            let needles = Needles::new(names.iter().map(String::as_str).collect());
            assert_eq!(needles.search.is_some(), count > FEWEST_FOR_SEARCH);
            assert_eq!(needles.found_in("p7 p12 p7 p"), ["p12", "p7", "p1"]);
            assert!(needles.occur_in("a p3") && !needles.occur_in("p 3"));
        }
    }
}
