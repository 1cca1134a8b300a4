use super::{Refusal, compile};

#[test]
fn patterns_mean_what_they_mean_in_go() {
    for (label, pattern, matching, other) in [
        ("a search is unanchored", r"[0-9]+", "a1b", "ab"),
        ("$ is the very end", r"^a$", "a", "a\n"),
        ("multi-line anchors", r"(?m)^b$", "a\nb\nc", "abc"),
        ("digits are ASCII", r"^\d$", "7", "٧"),
        ("words are ASCII", r"^\w$", "_", "é"),
        ("a vertical tab is no space", r"^\s$", "\x0c", "\x0b"),
        ("boundaries are ASCII", r"a\b", "aé", "ab"),
        ("a negated class inside a class", r"^[^\D5]$", "4", "5"),
        ("quoting", r"^\Qa.b\E+$", "a.bb", "axb"),
        ("quoting to the end", r"\Q(*", "(*", "("),
        ("a count needs its minimum", r"^a{,2}$", "a{,2}", "aa"),
        ("a count has no leading zero", r"^a{01}$", "a{01}", "a"),
        ("a count has no spaces", r"^a{1, 2}$", "a{1, 2}", "a"),
        ("a bracket in a class", r"^[a[]+$", "a[", "a]"),
        ("a closing bracket comes first", r"^[]a]$", "]", "b"),
        ("no intersection", r"^[a&&b]$", "&", "c"),
        ("no difference", r"^[+--]$", ",", "."),
        ("a dash after a class", r"^[\w-.]$", "-", "/"),
        ("POSIX classes", r"^[[:alpha:][:^ascii:]]+$", "aé", "a1"),
        ("Unicode classes", r"^\p{Lu}\pL\p{^Greek}\P{^Greek}$", "Éaaα", "Éaαα"),
        ("angle brackets are literals", r"\<a\>", "<a>", "a"),
        ("octal and hexadecimal", r"^\101\x42\x{43}\0$", "ABC\0", "ABC0"),
        ("a flag ends with its group", r"^((?i)a)a$", "Aa", "AA"),
        ("a flag crosses alternatives", r"^(?:x(?i)|a)$", "A", "X"),
        ("a repeated flag", r"(?ii-s)^a.$", "Ab", "A\n"),
        ("a repeat reaches back over flags", r"^a(?i)+$", "aa", "aA"),
        ("repeated and numeric group names", r"^(?P<n>a)(?P<n>b)(?<1>c)$", "abc", "ab"),
        ("surrogates match nothing", r"^[\x{D800}-\x{DFFF}a]$", "a", "\u{E000}"),
        ("the largest count", r"^(a{10}){100}$", &"a".repeat(1000), "a"),
    ] {
        let regex = compile(pattern).unwrap_or_else(|error| panic!("{label}: {error}"));
        assert_eq!((regex.is_match(matching), regex.is_match(other)), (true, false), "{label}");
    }
}

#[test]
fn groups_and_greed_carry_over() {
    let found = compile(r"(?U)(a+)(?P<rest>a+?)").unwrap().captures("aaaa").unwrap();
    assert_eq!((&found[1], &found["rest"]), ("a", "aaa"));
}

#[test]
fn refuses_what_go_refuses_and_what_is_too_large() {
    for (pattern, reason) in [
        (r"(?!a)", "look-ahead"),
        (r"(?<=a)", "look-ahead"),
        (r"(a)\1", "back-references"),
        (r"a**", "follows another"),
        (r"a{2}{3}", "follows another"),
        (r"a|*", "nothing to repeat"),
        (r"a{1001}", "more than 1000"),
        (r"(a{100}){11}", "more than 1000"),
        (r"a{2,1}", "backwards"),
        (r"[b-a]", "backwards"),
        (r"[a-\d]", "no escape"),
        (r"\Z", "no escape"),
        (r"\u0041", "no escape"),
        (r"\x{110000}", "malformed"),
        (r"(?x)a", "flags"),
        (r"(?i-)a", "flags"),
        (r"\p{Alphabetic}", "unknown"),
        (r"[[:vowel:]]", "unknown"),
        (r"(a", "not closed"),
        (r"[]", "not closed"),
        (r"a)", "no group"),
        ("a\\", "backslash"),
        (&"(".repeat(10_000), "nested deeper"),
        (&"a".repeat(1 << 20), "longer than"),
        (&r"\pL{1000}".repeat(1000), "too large"),
    ] {
        let error = compile(pattern).expect_err(reason).to_string();
        assert!(error.contains(reason), "{pattern:.40}: {error}");
    }
}

/// Whatever Go's grammar allows must translate to something that the regex crate can build.
#[test]
fn any_soup_of_tokens_is_refused_by_the_grammar_or_builds() {
    let tokens: Vec<&str> =
        r"a é . ^ $ | ( ) (?: (?i) (?P<n> [ [^ ] - && ~~ [:digit:] * + ? {2} {1,} { } \ \d \W \b \B \Q \E \x41 \0 #"
            .split(' ')
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut built = 0;
    for _ in 0..3000 {
        let pattern: String = (0..random.usize(..8)).map(|_| tokens[random.usize(..tokens.len())]).collect();
        match compile(&pattern) {
            Ok(_) => built += 1,
            Err(error) => assert!(matches!(error, Refusal::Invalid(_)), "{pattern}"),
        }
        if !pattern.contains(r"\E") {
            assert!(compile(&format!(r"^\Q{pattern}\E$")).unwrap().is_match(&pattern), "{pattern}");
        }
    }
    assert!(built > 500, "{built}");
}
