//! Masterminds' constraints, such as `>= 1.29, < 1.31 || ~2`. The `semver` crate reads only Cargo's.

use std::sync::LazyLock;

use regex::Regex;

use crate::template::Libraries;
use crate::template::error::{Fault, Outcome};
use crate::template::value::Version;

const BOUND: &str = r"v?[0-9xX*|]+(?:\.[0-9xX*|]+){0,2}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?";
const SPACES: [char; 5] = [' ', '\t', '\n', '\x0c', '\r'];

/// Whether `version` meets all the terms of some alternative.
pub(super) fn allows(constraint: &str, version: &Version, libraries: Libraries) -> Outcome<bool> {
    static RANGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?-u)\s*({BOUND})\s+-\s+({BOUND})\s*")).expect("the pattern is a constant")
    });
    Version::check_length(constraint)?;
    let mut allowed = false;
    for alternative in RANGE.replace_all(constraint, ">= $1, <= $2 ").split("||") {
        let terms = terms(alternative).ok_or_else(|| Fault::execution("the constraint is not valid"))?;
        let considered = version.parts.pre.is_empty() || considers_prereleases(&terms, libraries);
        allowed |= considered && terms.iter().all(|term| term.allows(version));
    }
    Ok(allowed)
}

/// Newer libraries want a prerelease in one term of an alternative; older ones in each, but for an exact `!=`.
fn considers_prereleases(terms: &[Term], libraries: Libraries) -> bool {
    let names_prerelease = |term: &Term| !term.bound.parts.pre.is_empty();
    if libraries >= Libraries::Sprig33Semver34 {
        return terms.iter().any(names_prerelease);
    }
    terms.iter().all(|term| names_prerelease(term) || (term.operator, term.given) == (Operator::NotEqual, 3))
}

/// Terms are parted by spaces or by one comma.
fn terms(alternative: &str) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    for group in alternative.split(',') {
        let mut rest = group.trim_matches(SPACES);
        loop {
            let (operator, after) =
                OPERATORS.iter().find_map(|&(sign, operator)| Some((operator, rest.strip_prefix(sign)?)))?;
            let after = after.trim_start_matches(SPACES);
            let (bound, others) = after.split_once(SPACES).unwrap_or((after, ""));
            terms.push(Term::new(operator, bound)?);
            rest = others.trim_start_matches(SPACES);
            if rest.is_empty() {
                break;
            }
        }
    }
    Some(terms)
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    AtLeast,
    Below,
    AtMost,
    Tilde,
    Caret,
}

/// Longer signs come first.
const OPERATORS: [(&str, Operator); 12] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Equal),
    ("", Operator::Equal),
];

struct Term {
    operator: Operator,
    /// With zeros for the numbers not given.
    bound: Version,
    /// How many of major, minor and patch come before a wildcard or the end.
    given: usize,
}

impl Term {
    fn new(operator: Operator, text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (core, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let mut numbers: Vec<&str> = core.split('.').collect();
        let is_part = |part: &&str| !part.is_empty() && part.chars().all(|c| c.is_ascii_digit() || "xX*|".contains(c));
        if numbers.len() > 3 || !numbers.iter().all(is_part) {
            return None;
        }
        let given = numbers.iter().take_while(|number| !matches!(**number, "x" | "X" | "*")).count();
        numbers.truncate(given);
        numbers.resize(3, "0");
        Some(Self { operator, bound: Version::parse(&(numbers.join(".") + suffix)).ok()?, given })
    }

    fn allows(&self, version: &Version) -> bool {
        let order = version.compare(&self.bound);
        let [actual, bound] =
            [version, &self.bound].map(|Version { parts, .. }| [parts.major, parts.minor, parts.patch]);
        let leading = |count: usize| actual[..count].cmp(&bound[..count]);
        match (self.operator, self.given) {
            (Operator::Equal, 3) => order.is_eq(),
            (Operator::NotEqual, 1) => leading(1).is_ne(),
            (Operator::NotEqual, 2) => leading(2).is_ne() || version.parts.pre != self.bound.parts.pre,
            (Operator::NotEqual, _) => order.is_ne(),
            (Operator::Above, 1 | 2) => leading(self.given).is_gt(),
            (Operator::Above, _) => order.is_gt(),
            (Operator::AtLeast, _) => order.is_ge(),
            (Operator::Below, _) => order.is_lt(),
            (Operator::AtMost, 3) => order.is_le(),
            (Operator::AtMost, 1) => leading(1).is_le(),
            (Operator::AtMost, _) => leading(2).is_le(),
            (Operator::Tilde, 3) if bound == [0; 3] => order.is_ge(),
            (Operator::Equal | Operator::Tilde, given) => order.is_ge() && leading(given.min(2)).is_eq(),
            (Operator::Caret, given) => {
                // Everything up to the first number that is not zero, or is the last one given, must match.
                let fixed = (1..3).find(|&count| bound[count - 1] > 0 || count == given).unwrap_or(3);
                order.is_ge() && leading(fixed).is_eq()
            }
        }
    }
}
