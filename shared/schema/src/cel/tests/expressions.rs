//! The language and its libraries.

use super::*;

fn check<'a>(options: Options, rows: impl IntoIterator<Item = (&'a str, &'a str)>) {
    let difference = |(expected, rule)| {
        let (found, message) = outcome(rule, options);
        (found != expected).then(|| format!("{rule}\n  is {found}, not {expected}: {message}"))
    };
    let differences: Vec<String> = rows.into_iter().filter_map(difference).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn rules_mean_what_they_mean_to_the_api_server() {
    assert!(table().count() > 100);
    check(VARIABLE, table());
}

#[test]
fn extended_lists() {
    check(
        Options { libraries: 35, ..VARIABLE },
        [
            ("true", "self.sizes.sort() == [0, 2, 3] && self.sizes.sortBy(x, -x) == [3, 2, 0]"),
            ("true", "self.zones.distinct() == ['a', 'b'] && self.sizes.reverse() == [2, 0, 3]"),
            ("true", "self.sizes.slice(1, 3) == [0, 2] && lists.range(2) == [0, 1]"),
            ("true", "[self.sizes, [7]].flatten() == [3, 0, 2, 7]"),
            ("error", "self.sizes.slice(2, 4) == []"),
            ("invalid", "self.disks.sort() == []"),
        ],
    );
}

#[test]
fn a_library_reaches_new_rules_one_minor_after_it_is_linked() {
    for (linked, rule) in [
        (30, "isIP('::1')"),
        (31, "format.named('uri').hasValue()"),
        (31, "self.namespace == 1"),
        (32, "self.sizes.all(i, x, i < 3)"),
        (33, "isSemver('1.0.0')"),
        (34, "self.sizes.reverse()[0] == 2"),
    ] {
        let options = |libraries| Options { libraries, ..VARIABLE };
        check(options(linked), [("invalid", rule)]);
        check(options(linked + 1), [("true", rule)]);
        let stored = |libraries| run(&with_rule(&SUBJECT["schema"], rule), options(libraries), &SUBJECT["value"], None);
        assert_eq!([stored(linked - 1).len(), stored(linked).len()], [1, 0], "{rule}");
    }
}

#[test]
fn contains_cidr_asks_for_the_same_first_address_until_it_is_fixed() {
    for (libraries, elsewhere) in [(31, "false"), (32, "false"), (33, "true")] {
        check(
            Options { libraries, ..VARIABLE },
            [
                ("true", "cidr('10.0.0.9/8').containsCIDR('10.0.0.0/16')"),
                ("false", "cidr('10.0.0.0/16').containsCIDR('10.0.0.0/8')"),
                (elsewhere, "cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16')"),
                (elsewhere, "cidr('10.0.0.0/8').containsCIDR(cidr('10.0.0.1/16'))"),
            ],
        );
    }
}

#[test]
fn exists_one_has_its_other_spelling_only_with_two_variables() {
    let rows = [("invalid", "self.sizes.existsOne(x, x == 2)"), ("true", "self.sizes.existsOne(i, x, x == 2)")];
    for libraries in 33..=36 {
        check(Options { libraries, cel_go_29: libraries == 36, ..VARIABLE }, rows);
    }
}

#[test]
fn a_newer_cel_go_changes_a_few_edges() {
    for (before, after, rule) in [
        ("invalid", "true", "{'a-b': 1}.`a-b` == 1"),
        ("true", "invalid", "true || duration(self.count) == duration('1s')"),
        ("true", "false", "'abc'.indexOf('', 9) == 9"),
        ("true", "error", "'abc'.lastIndexOf('', -self.count) < 0"),
        ("true", "true", "'abc'.indexOf('c', 1) == 2"),
        ("true", "error", "self.since.getHours('+01:60') >= 0"),
    ] {
        check(VARIABLE, [(before, rule)]);
        check(Options { cel_go_29: true, ..VARIABLE }, [(after, rule)]);
    }
}

#[test]
fn what_we_cannot_evaluate_is_neither_passed_nor_refused() {
    check(
        VARIABLE,
        [
            ("unchecked", "google.protobuf.Int64Value{value: 1} == 1"),
            ("unchecked", "self.since.getHours('Local') == 1"),
            ("unchecked", "'%e'.format([self.ratio]) == ''"),
            ("unchecked", "quantity('1e40').isInteger()"),
            ("unchecked", "self.since.getHours('Local') == 1 && false"),
            ("true", "true || self.since.getHours('Local') == 1"),
        ],
    );
}

#[test]
fn a_refusal_names_its_cause() {
    for (rule, cause) in [
        ("self.cuont == 3", "the schema has no field `cuont` (did you mean `count`?)"),
        ("self.count == '3'", "`==` does not take (int, string)"),
        ("self.count", "it gives int, not bool"),
        ("true &&\n  )", "syntax error at line 2, column 3"),
        ("self.unset == ''", "the field `unset` is not set"),
    ] {
        let schema = with_rule(&SUBJECT["schema"], rule);
        let message = messages(&run(&schema, VARIABLE, &SUBJECT["value"], None));
        assert!(message.ends_with(cause), "{message}");
    }
}
