//! Random templates never panic, never put data in a message, and never hide a read.

use fastrand::Rng;

use super::{SECRET, data};
use crate::template::{Dialect, Template, functions};

const OPERANDS: &str = r#". $ .password .password .text .zones .labels .proxy .null .unset .count nil true 0 1 2 -1 1.5
    1e300 9223372036854775807 -9223372036854775808 "" "password" "é" "%[2]*.3q%" "(" "v1.2-a" "http://["
    (list) (dict)"#;

const FRAGMENTS: [&str; 30] = [
    "{{",
    "}}",
    "{{- ",
    " -}}",
    "/*",
    "*/",
    " ",
    " ",
    "\n",
    "(",
    ")",
    "|",
    ":=",
    ",",
    "\"",
    "`",
    "'",
    "\\",
    "é",
    "$",
    ".",
    "0x",
    "1",
    "if ",
    "range ",
    "{{else}}",
    "{{end}}",
    "define ",
    "print",
    ".password",
];

fn call(random: &mut Rng, names: &[(&str, usize)], depth: usize) -> String {
    let operands: Vec<&str> = OPERANDS.split_whitespace().collect();
    let (name, required) = names[random.usize(..names.len())];
    let mut words = vec![name.to_owned()];
    for _ in 0..required + usize::from(random.u8(..4) == 0) {
        let nests = depth < 2 && random.u8(..5) == 0;
        words.push(if nests { call(random, names, depth + 1) } else { random.choice(&operands).unwrap().to_string() });
    }
    format!("({})", words.join(" "))
}

/// Says whether the template gave output.
fn check(text: &str) -> bool {
    let outcome = Template::parse(text, Dialect::Patch).and_then(|template| Ok((template.render(&data())?, template)));
    match outcome {
        Ok((rendered, template)) => {
            let mut narrowed = data();
            narrowed.retain(|key, _| rendered.reads.contains(key));
            assert_eq!(template.render(&narrowed), Ok(rendered), "{text}");
            true
        }
        Err(error) => {
            assert!(!error.message.contains(SECRET) || error.message.starts_with("fail:"), "{text}: {error}");
            assert!((1..=text.split('\n').count()).contains(&error.line), "{text}: {error}");
            false
        }
    }
}

#[test]
fn random_calls() {
    let mut random = Rng::with_seed(1);
    let names = functions::names_and_arities();
    let rendered = (0..10_000).filter(|_| check(&format!("{{{{ {} }}}}", call(&mut random, &names, 0)))).count();
    assert!(rendered > 2000, "only {rendered} calls succeeded");
}

#[test]
fn random_syntax() {
    let mut random = Rng::with_seed(2);
    let mut soup = || (0..random.usize(1..8)).map(|_| random.choice(FRAGMENTS).unwrap()).collect::<String>();
    let rendered = (0..10_000).filter(|_| check(&format!("{{{{{}}}}}", soup()))).count();
    assert!(rendered > 100, "only {rendered} templates succeeded");
}
