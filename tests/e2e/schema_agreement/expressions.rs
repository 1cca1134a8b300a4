//! Random CEL rules, and values, for the schema that the unit tests of CEL use.

use fastrand::Rng;
use serde_json::{Value, json};

use super::generate::{one_in, pick};

/// For each type, the ways to write one, apart by `;`. `<type>` is a hole.
const GRAMMAR: [(&str, &str); 13] = [
    (
        "bool",
        "self.enabled; has(self.unset); has(self.labels.team); has(self.proxy.port); !<bool>; (<bool> && <bool>);
        (<bool> || <bool>); (<int> < <int>); (<int> == <int>); (<int> >= <double>); (<double> != <double>);
        (<text> == <text>); (<text> <= <text>); (<ints> == <ints>); (<texts> != <texts>); (<map> == <map>);
        (<int> in <ints>); (<text> in <texts>); (<text> in <map>); (self.port == <int>); (<time> < <time>);
        (<span> > <span>); <text>.contains(<text>); <text>.startsWith(<text>); <text>.endsWith(<text>);
        <text>.matches(<pattern>); <ints>.all(x, x > <int>); <ints>.exists(x, <int> / x == 1);
        <texts>.exists_one(x, x == <text>); <map>.all(k, k != <text>); <map>.exists(k, v, v == <text>);
        <ints>.all(i, x, i <= x); self.disks.all(d, d.gib > <int>); <ints>.isSorted(); <texts>.isSorted();
        sets.contains(<ints>, <ints>); sets.equivalent(<texts>, <texts>); sets.intersects(<ints>, <ints>);
        <maybe>.hasValue(); (<maybe> == <maybe>); isURL(<text>); isIP(<text>); isCIDR(<text>); isQuantity(<text>);
        isSemver(<text>); isSemver(<text>, true); <quantity>.isInteger(); <quantity>.isLessThan(<quantity>);
        cidr('10.0.0.0/8').containsIP(<text>); format.dns1123Label().validate(<text>).hasValue();
        (type(self.port) == string); (<bytes> == <bytes>)",
    ),
    (
        "int",
        "0; 1; 2; (-1); 9223372036854775807; self.count; self.count; self.proxy.port; self.disks[0].gib;
        (<int> + <int>); (<int> - <int>); (<int> * <int>); (<int> / <int>); (<int> % <int>); size(<text>);
        <ints>.size(); size(<map>); size(<bytes>); <ints>[<int>]; <ints>.sum(); <ints>.max(); <ints>.indexOf(<int>);
        <text>.indexOf(<text>); <text>.indexOf(<text>, <int>); <text>.lastIndexOf(<text>);
        <text>.lastIndexOf(<text>, <int>); int(<double>); int(<text>); int(<time>); <time>.getHours();
        <time>.getDayOfYear('+05:30'); <span>.getSeconds(); <quantity>.asInteger(); (<bool> ? <int> : <int>);
        semver(<text>, true).minor()",
    ),
    (
        "double",
        "0.0; 1.5; 1e21; self.ratio; double(<int>); double(<text>); (<double> * <double>); (<double> / <double>);
        <quantity>.asApproximateFloat()",
    ),
    (
        "text",
        "''; 'a'; 'é'; '12'; '1.5Gi'; '10.0.0.1'; 'v1.2'; 'https://a:1/b c'; self.name; self.name; self.tier;
        self.unset; self.proxy.host; (<text> + <text>); <text>.lowerAscii(); <text>.trim(); <text>.charAt(<int>);
        <text>.substring(<int>); <text>.substring(<int>, <int>); <text>.replace(<text>, <text>);
        <text>.replace(<text>, <text>, <int>); <text>.find(<pattern>); <texts>.join(); <texts>.join(<text>);
        <texts>[<int>]; <texts>.min(); <map>[<text>]; <maybe>.orValue(<text>); <maybe>.value(); string(<int>);
        string(<double>); string(<span>); string(<time>); string(<bytes>); strings.quote(<text>);
        '%s-%d'.format([<text>, <int>]); '%s'.format([<ints>]); url(<text>).getHost(); url(<text>).getEscapedPath();
        (<bool> ? <text> : <text>)",
    ),
    ("pattern", r"'a'; '^[a-z]*$'; r'\d+'; 'a*'; self.tier"),
    ("bytes", "b''; b'hi'; self.key; bytes(<text>); (<bytes> + <bytes>)"),
    (
        "ints",
        "[1, 2]; self.sizes; self.sizes; [<int>]; [<int>, <int>]; (<ints> + <ints>); <ints>.filter(x, x > <int>);
        <ints>.map(x, x * <int>); <texts>.map(x, size(x)); <ints>.transformList(i, x, i + x); (<bool> ? <ints> : [])",
    ),
    (
        "texts",
        "['a', 'b']; self.zones; self.zones; [<text>]; [?<maybe>, <text>]; <text>.split(<text>);
        <text>.split(<text>, <int>); <text>.findAll(<pattern>); <texts>.map(x, x + <text>); (<texts> + <texts>)",
    ),
    ("map", "{'a': 'b'}; self.labels; self.labels; {<text>: <text>}; <map>.transformMap(k, v, v + k)"),
    (
        "maybe",
        "self.?unset; self.?name; self.?proxy.host; <map>[?<text>]; <texts>[?<int>]; optional.of(<text>);
        optional.ofNonZeroValue(<text>); <maybe>.or(<maybe>); <maybe>.optMap(x, x + <text>); <texts>.first()",
    ),
    ("time", "self.day; self.since; timestamp('2026-03-01T00:00:00Z'); (<time> + <span>); (<time> - <span>)"),
    ("span", "self.wait; duration('-1.5s'); (<span> + <span>); (<time> - <time>)"),
    (
        "quantity",
        "quantity('2k'); quantity('500m'); quantity(<text>); <quantity>.add(<int>); <quantity>.sub(<quantity>)",
    ),
];

/// Now and then a part of it has the wrong type.
pub fn rule(random: &mut Rng) -> String {
    let depth = random.usize(1..4);
    expression(random, "bool", depth)
}

fn expression(random: &mut Rng, wanted: &str, depth: usize) -> String {
    let wanted = if one_in(random, 40) { pick(random, &GRAMMAR).0 } else { wanted };
    let forms = GRAMMAR.iter().find(|(name, _)| *name == wanted).unwrap().1.split(';').map(str::trim);
    let forms: Vec<&str> = forms.filter(|form| depth > 0 || !form.contains('<')).collect();
    let mut text = pick(random, &forms).to_owned();
    for (name, _) in GRAMMAR {
        while text.contains(&format!("<{name}>")) {
            text = text.replacen(&format!("<{name}>"), &expression(random, name, depth - 1), 1);
        }
    }
    text
}

/// `sample` with some fields changed and a few left out.
pub fn value(random: &mut Rng, sample: &Value) -> Value {
    let choices = json!({
        "count": [0, 1, -2], "ratio": [0.5, -1e30], "enabled": [false], "name": ["", "a", " 12", "1e3", "::1", "1.2.3"],
        "unset": ["a", "é"], "port": [1, 0], "key": ["/w==", "YQ=="], "wait": ["0s", "2 days"], "sizes": [[], [1, 2]],
        "zones": [[], ["a", "b"], [""]], "labels": [{}, {"a": "b"}], "disks": [[], [{"gib": 1}]], "proxy": [{"port": 2}],
    });
    let mut value = sample.clone();
    for (name, choices) in choices.as_object().unwrap() {
        if random.bool() {
            value[name] = pick(random, choices.as_array().unwrap());
        }
    }
    value.as_object_mut().unwrap().retain(|_, _| !one_in(random, 20));
    value
}
