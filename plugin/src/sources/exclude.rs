//! `--exclude`: patterns as in a `.gitignore`.

use std::path::Path;
use std::str::FromStr;

use capi_check::Object;
use regex::{Regex, regex};

use crate::files::normalised;

/// `*` and `?` stay within a name, and `**` spans folders. A pattern without a slash matches at any depth.
#[derive(Clone, Debug)]
pub(crate) struct Glob(Regex);

#[derive(Clone, Debug, Default, derive_more::From)]
pub(crate) struct Exclusions(Vec<Glob>);

impl FromStr for Glob {
    type Err = &'static str;

    fn from_str(glob: &str) -> Result<Self, Self::Err> {
        let glob = glob.trim_end_matches('/');
        let start = if glob.contains('/') { "^" } else { "(^|/)" };
        let glob = glob.strip_prefix("./").unwrap_or(glob);
        if glob.is_empty() {
            return Err("the pattern is empty");
        }
        let pieces = regex!(r"\*\*/|\*\*|\[[^\]]+\]|(?s:.)").find_iter(glob).map(|piece| match piece.as_str() {
            "**/" => "(.*/)?".into(),
            "**" => ".*".into(),
            "*" => "[^/]*".into(),
            "?" => "[^/]".into(),
            class if class.len() > 1 && class.starts_with('[') => class.replacen("[!", "[^", 1),
            character => regex::escape(character),
        });
        let pattern = format!("{start}{}(/|$)", pieces.collect::<String>());
        Regex::new(&pattern).map(Self).map_err(|_| "a [range] in the pattern is not valid")
    }
}

impl Exclusions {
    /// For what lies `below` a path of the command line. A pattern may start at either, so that it fits `--base` too.
    pub fn has_file(&self, root: &Path, below: &Path) -> bool {
        !self.0.is_empty() && [below, &root.join(below)].into_iter().any(|path| self.matches(&with_slashes(path)))
    }

    /// Only a pattern that starts with the kind counts, lest `--exclude staging` vouch for every object of that name.
    pub fn has_object(&self, object: &Object) -> bool {
        let title = format!("{}/{}", object.kind(), object.name());
        self.0
            .iter()
            .any(|Glob(pattern)| pattern.is_match(&title) && !pattern.is_match(&format!("_/{}", object.name())))
    }

    fn matches(&self, path: &str) -> bool {
        !path.is_empty() && self.0.iter().any(|Glob(pattern)| pattern.is_match(path))
    }
}

pub(super) fn with_slashes(path: &Path) -> String {
    normalised(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_a_gitignore() {
        let cases = [
            ("staging", true),
            ("staging/", true),
            ("stag", false),
            ("*.yaml", true),
            ("sho?.y[a-m]ml", true),
            ("eu/staging", true),
            ("./fleet/eu", true),
            ("staging/shop.yaml", false),
            ("fleet/*/shop.yaml", false),
            ("fleet/**/shop.yaml", true),
            ("**/eu/**", true),
            ("[!s]hop.yaml", false),
        ];
        for (glob, expected) in cases {
            let exclusions = Exclusions(vec![glob.parse().unwrap()]);
            assert_eq!(exclusions.has_file("./fleet".as_ref(), "eu/staging/shop.yaml".as_ref()), expected, "{glob}");
        }
    }
}
