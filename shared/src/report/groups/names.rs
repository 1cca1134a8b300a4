//! Taking Clusters' names out of a text, so that what is said of each can be compared.

use std::collections::HashSet;

/// Kubernetes draws the five characters of a generated suffix from these.
const SUFFIX_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
const MAX_NAME_BYTES: usize = 253;
/// Stands for a Cluster's name.
const PLACEHOLDER: char = '\0';

/// The Clusters whose names are set aside.
#[derive(Debug)]
pub struct Names<'a> {
    namespaces: HashSet<&'a str>,
    clusters: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    /// From pairs of a namespace and a name.
    pub fn of(clusters: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let (namespaces, clusters) = clusters.into_iter().unzip();
        Self { namespaces, clusters }
    }

    /// The text without the Clusters' names, the namespace before each, and the generated suffixes after each.
    pub fn mask(&self, text: &str) -> String {
        let mut masked = String::with_capacity(text.len());
        let mut previous = "";
        for piece in text.split_inclusive(|character| !is_name_character(character)) {
            let word = piece.trim_end_matches(|character| !is_name_character(character));
            if let Some((before, after)) = self.around_name(word) {
                if previous.strip_suffix('/').is_some_and(|namespace| self.namespaces.contains(namespace)) {
                    masked.truncate(masked.len() - previous.len());
                }
                masked.extend([before, PLACEHOLDER.encode_utf8(&mut [0; 4])]);
                masked.extend(after.split('-').filter(|part| !is_generated(part)).flat_map(|part| [part, "-"]));
                masked += &piece[word.len()..];
                previous = "";
            } else {
                masked += piece;
                previous = piece;
            }
        }
        masked
    }

    /// What stands before and after the first Cluster's name in a word such as `api.shop-workers-x7k2p`.
    fn around_name<'w>(&self, word: &'w str) -> Option<(&'w str, &'w str)> {
        if word.len() > MAX_NAME_BYTES {
            return None;
        }
        let separators = || word.match_indices(['-', '.']).map(|(at, _)| at);
        [0].into_iter().chain(separators().map(|at| at + 1)).find_map(|start| {
            let mut ends = separators().chain([word.len()]).rev().take_while(|end| *end > start);
            let end = ends.find(|end| self.clusters.contains(&word[start..*end]))?;
            Some((&word[..start], &word[end..]))
        })
    }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '.')
}

fn is_generated(part: &str) -> bool {
    part.len() == 5 && part.chars().all(|character| SUFFIX_ALPHABET.contains(character))
}
