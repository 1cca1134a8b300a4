//! Hostile templates are refused, on the 2 MiB stack that a test's thread has.

use super::check;
use crate::template::ErrorKind::Limit;
use crate::template::limits::{NESTING, TEMPLATE_BYTES, VARIABLES};

fn nested(open: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + "1" + &close.repeat(depth)
}

/// Applies `step` to `$v` many times, and then `last`.
fn grown(step: &str, turns: usize, last: &str) -> String {
    format!("{{{{ $v := 1 }}}}{{{{ range {turns} }}}}{{{{ $v = {step} }}}}{{{{ end }}}}{{{{ {last} }}}}")
}

#[test]
fn source_is_bounded() {
    let variables: String = (0..=VARIABLES).map(|index| format!("{{{{ $v{index} := 1 }}}}")).collect();
    let chain = format!("{{{{ if 0 }}}}{}{{{{ else }}}}a{{{{ end }}}}", "{{ else if 0 }}".repeat(5000));
    check(&[
        ("size", &"a".repeat(TEMPLATE_BYTES + 1), Err(Limit)),
        ("blocks at the limit", &nested("{{ range 1 }}", "{{ end }}", NESTING), Ok("1")),
        ("blocks past it", &nested("{{ range 1 }}", "{{ end }}", NESTING + 1), Err(Limit)),
        ("calls at the limit", &format!("{{{{ {} }}}}", nested("(print ", ")", NESTING)), Ok("1")),
        ("calls past it", &format!("{{{{ {} }}}}", nested("(print ", ")", 20_000)), Err(Limit)),
        ("a chain is not nesting", &chain, Ok("a")),
        ("variables", &variables, Err(Limit)),
    ]);
}

#[test]
fn execution_is_bounded() {
    let recursive = "{{ define `a` }}{{ range 1 }}{{ CALLS }}{{ template `a` $ }}{{ end }}{{ end }}";
    let deep_value = "{{ $v := 1 }}{{ range 99 }}{{ $v = dict 1 $v }}{{ end }}{{ template `a` $v }}";
    let deep_in_both = recursive.replace("CALLS", &nested("(default ", " (deepCopy $))", 20)) + deep_value;
    check(&[
        ("recursion", "{{ template `tpl` }}", Err(Limit)),
        ("deep values in deep recursion", &deep_in_both, Err(Limit)),
        ("steps", "{{ range 9000000000 }}{{ end }}", Err(Limit)),
        ("output", "{{ range 9 }}{{ repeat 1000000 `a` }}{{ end }}", Err(Limit)),
        ("bytes handled", "{{ range 99 }}{{ $_ := repeat 1000000 `a` }}{{ end }}", Err(Limit)),
        ("patterns", "{{ range 200 }}{{ regexMatch (print .) `` }}{{ end }}", Err(Limit)),
    ]);
}

#[test]
fn values_are_bounded() {
    check(&[
        ("repeat", "{{ repeat 9000000000000 `a` }}", Err(Limit)),
        ("indent", "{{ repeat 99999 `\n` | indent 999999 }}", Err(Limit)),
        ("replace", "{{ $s := repeat 999999 `a` }}{{ replace `a` $s $s }}", Err(Limit)),
        ("join", "{{ until 9999 | join (repeat 999999 `a`) }}", Err(Limit)),
        ("regex replacement", "{{ $s := repeat 999999 `a` }}{{ regexReplaceAll `a` $s $s }}", Err(Limit)),
        ("long pattern", "{{ regexMatch (repeat 99999 `a`) `` }}", Err(Limit)),
        ("sequence", "{{ until 9000000000 }}", Err(Limit)),
        ("width", "{{ printf `%999999d` 1 }}", Err(Limit)),
        ("doubled string", &grown("cat $v $v", 99, "1"), Err(Limit)),
        ("doubled list", &grown("list $v $v", 99, "toJson $v"), Err(Limit)),
        ("deep value printed", &grown("list $v", 20_000, "$v"), Err(Limit)),
        ("deep value dropped", &grown("list (dict 1 $v)", 20_000, "len $v"), Ok("1")),
    ]);
}

#[test]
fn cycles_end() {
    let cycles = "{{ $a := dict }}{{ $b := dict }}{{ $_ := set $a `k` $a }}{{ $_ := set $b `k` $b }}";
    for action in ["$a", "toJson $a", "deepCopy $a", "deepEqual $a $b", "merge $a $b"] {
        check(&[(action, &format!("{cycles}{{{{ {action} }}}}"), Err(Limit))]);
    }
    check(&[("never walked", &format!("{cycles}{{{{ len $a.k.k }}}}"), Ok("1"))]);
}
