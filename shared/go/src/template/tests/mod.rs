mod contract;
mod fuzz;
mod language;
mod limits;
mod sprig;

use serde_json::{Map, Value, json};

use super::{Dialect, ErrorKind, Rendered, Template, TemplateError};

/// The value of `.password`.
const SECRET: &str = "hunter2";

/// A label, a template, and its output or the kind of its error.
type Case<'a> = (&'a str, &'a str, Result<&'a str, ErrorKind>);

fn data() -> Map<String, Value> {
    let data = json!({
        "builtin": {"cluster": {"name": "shop"}, "controlPlane": {"version": "v1.30.2"}},
        "count": 3,
        "labels": {"z": "1", "a.b/c": "2"},
        "million": 1_000_000,
        "none": [],
        "null": null,
        "on": true,
        "password": SECRET,
        "proxy": {"auth": {"user": "u"}, "port": null},
        "ratio": 1.5,
        "text": "eu-West 1",
        "zones": ["b", "a", "b"],
    });
    data.as_object().unwrap().clone()
}

fn render(text: &str) -> Result<Rendered, TemplateError> {
    Template::parse(text, Dialect::Patch)?.render(&data())
}

fn check(cases: &[Case]) {
    check_with(|text| Template::parse(text, Dialect::Patch), cases);
}

fn check_with(parse: impl Fn(&str) -> Result<Template, TemplateError>, cases: &[Case]) {
    for (label, text, expected) in cases {
        let outcome = parse(text).and_then(|template| template.render(&data()));
        let actual = outcome.as_ref().map(|rendered| rendered.text.as_str()).map_err(|error| error.kind);
        assert_eq!(actual, *expected, "{label}: {:?}", outcome.as_ref().err());
    }
}
