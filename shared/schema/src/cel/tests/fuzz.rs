//! Damaged rules never crash the parser, the type check or the evaluator, and never put data in a message.

use fastrand::Rng;
use regex::Regex;

use super::*;

const STRAYS: &str = r#"( ) [ ] { } . .? , : ? ! - ' " ''' ` \ // é 😀 0x 1e 1u b r null in has dyn self oldSelf
    9223372036854775807 -9223372036854775808 1e308 '' '\ud800' '\U00110000' b'\u00e9' [] {} a.b{} a{b:1}"#;

/// Swapping a token for one of its sort often leaves a rule that still compiles.
fn sort_of(token: &str) -> Option<char> {
    token.chars().next().map(|first| if first.is_ascii_digit() { '0' } else { first })
}

#[test]
fn damaged_rules() {
    let token = Regex::new(r"'[^']*'|self\.\w+|\w+|[=!<>&|]+|\S").unwrap();
    let rules: Vec<Vec<&str>> =
        table().map(|(_, rule)| token.find_iter(rule).map(|found| found.as_str()).collect()).collect();
    let spare: Vec<&str> = rules.concat().into_iter().chain(STRAYS.split_whitespace().cycle().take(1000)).collect();
    let mut random = Rng::with_seed(1);
    let mut compiled = 0;
    for _ in 0..1000 {
        let mut tokens = random.choice(&rules).unwrap().clone();
        let (at, other) = (random.usize(..tokens.len()), *random.choice(&spare).unwrap());
        let alike: Vec<&str> = spare.iter().copied().filter(|it| sort_of(it) == sort_of(tokens[at])).collect();
        match random.u8(..6) {
            0 => tokens.truncate(at + 1),
            1 => tokens.insert(at, other),
            2 => tokens[at] = other,
            _ => tokens[at] = random.choice(alike).unwrap(),
        }
        let rule = tokens.join(" ");
        let (found, message) = outcome(&rule, VARIABLE);
        assert!(!message.contains("parser failed"), "{rule}");
        assert!(!message.contains("Café au lait"), "{rule}: {message}");
        compiled += usize::from(found != "invalid");
    }
    assert!(compiled > 200, "only {compiled} rules compiled");
}
