//! Kubernetes versions, and the ways in which Cluster API orders them.

use std::cmp::Ordering;

use semver::Version;

/// Equal only when the pre-release and build parts are too.
#[derive(Clone, Debug, PartialEq, Eq, Hash, derive_more::Display)]
#[display("v{_0}")]
pub(crate) struct KubernetesVersion(Version);

impl KubernetesVersion {
    /// How many minor releases a kubelet may lag behind its control plane, from v1.28 on.
    pub const MAX_SKEW: u64 = 3;

    /// A `v` and then a strict semantic version.
    pub fn parse(text: &str) -> Option<Self> {
        text.strip_prefix('v')?.parse().ok().map(Self)
    }

    /// Also reads surrounding space, no `v`, leading zeros, and `1.31` or `1` for `1.31.0` or `1.0.0`.
    pub fn parse_tolerant(text: &str) -> Option<Self> {
        let text = text.trim();
        let text = text.strip_prefix('v').unwrap_or(text);
        let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let numbers: Vec<u64> = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        match (numbers.as_slice(), suffix) {
            (&[major], "") => Some(Version::new(major, 0, 0)),
            (&[major, minor], "") => Some(Version::new(major, minor, 0)),
            (&[major, minor, patch], "") => Some(Version::new(major, minor, patch)),
            (&[major, minor, patch], _) => format!("{major}.{minor}.{patch}{suffix}").parse().ok(),
            _ => None,
        }
        .map(Self)
    }

    pub fn minor(&self) -> u64 {
        self.0.minor
    }

    /// Major, minor and patch: the order that leaves out pre-release and build parts.
    pub fn numbers(&self) -> (u64, u64, u64) {
        (self.0.major, self.0.minor, self.0.patch)
    }

    /// The order of semantic versioning: a pre-release comes before its release, and build parts do not count.
    pub fn precedence(&self, other: &Self) -> Ordering {
        self.0.cmp_precedence(&other.0)
    }

    /// As [`Self::precedence`], with ties broken by the build parts. `None` when those differ in a word, since words
    /// have no order. Cluster API takes that for an upgrade, in either direction.
    pub fn precedence_with_build(&self, other: &Self) -> Option<Ordering> {
        let precedence = self.precedence(other);
        if precedence.is_ne() {
            return Some(precedence);
        }
        let (ours, theirs) = (self.0.build.split_terminator('.'), other.0.build.split_terminator('.'));
        for (our, their) in ours.clone().zip(theirs.clone()) {
            let order = match (our.parse::<u64>(), their.parse::<u64>()) {
                (Ok(our), Ok(their)) => our.cmp(&their),
                (Ok(_), Err(_)) => Ordering::Less,
                (Err(_), Ok(_)) => Ordering::Greater,
                (Err(_), Err(_)) => (our == their).then_some(Ordering::Equal)?,
            };
            if order.is_ne() {
                return Some(order);
            }
        }
        Some(ours.count().cmp(&theirs.count()))
    }

    /// The lowest version that is more than one minor step away.
    pub fn two_minors_up(&self) -> Self {
        Self(Version::new(self.0.major, self.0.minor.saturating_add(2), 0))
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn near_version(random: &mut Rng) -> String {
        let strays = ["v", " ", "0", ".", "-", "+", "-rc.1", "+2", "+b.10", "+b.02", "é", "18446744073709551615"];
        let mut text = format!("v1.{}.0", random.u8(..2));
        for _ in 0..random.u8(..4) {
            let at = if random.bool() { text.len() } else { text.floor_char_boundary(random.usize(..text.len())) };
            text.insert_str(at, random.choice(strays).unwrap());
        }
        text
    }

    #[test]
    fn any_text_is_refused_or_has_one_form_and_one_order() {
        let mut random = Rng::with_seed(1);
        let mut read = Vec::new();
        for text in (0..20_000).map(|_| near_version(&mut random)) {
            let tolerant = KubernetesVersion::parse_tolerant(&text);
            if let Some(strict) = KubernetesVersion::parse(&text) {
                assert_eq!((strict.to_string(), Some(strict)), (text, tolerant.clone()));
            }
            read.extend(tolerant);
        }
        assert!((5000..15_000).contains(&read.len()), "{}", read.len());
        for (one, other) in read.iter().zip(&read[1..]) {
            assert_eq!(KubernetesVersion::parse(&one.to_string()).as_ref(), Some(one));
            assert_eq!(one.precedence_with_build(other), other.precedence_with_build(one).map(Ordering::reverse));
            assert!(one.minor() == u64::MAX || one.precedence(&one.two_minors_up()).is_lt(), "{one}");
        }
    }
}
