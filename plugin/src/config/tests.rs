//! The committed schema against the types, and the types against the flags.

use std::collections::BTreeSet;

use capi_check::providers;
use clap::error::ErrorKind;
use clap::{CommandFactory, ValueEnum};
use regex::regex;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::file::{Config, Release, Sources, Target};
use super::flag::Flag;
use crate::args::Cli;

fn schema() -> Value {
    serde_json::from_str(include_str!("../../../docs/capi-check.schema.json")).unwrap()
}

/// An object with the example of each property that has one.
fn example(schema: &Value) -> Value {
    let properties = schema["properties"].as_object().unwrap();
    let examples = properties.iter().filter_map(|(name, it)| Some((name.clone(), it["examples"].get(0)?.clone())));
    examples.collect::<Map<_, _>>().into()
}

fn assert_describes<T: DeserializeOwned>(schema: &Value) {
    // Serde lists the keys that it knows when it meets another.
    let refusal = serde_json::from_value::<T>(json!({"?": 0})).err().unwrap().to_string();
    let keys: BTreeSet<_> = regex!(r"`(\w+)`").captures_iter(&refusal).map(|found| found[1].to_owned()).collect();
    let properties = schema["properties"].as_object().unwrap();
    assert_eq!(keys, properties.keys().cloned().collect());
    for (name, property) in properties {
        let samples = [("boolean", json!(true)), ("array", json!([])), ("object", json!({}))];
        for (kind, sample) in samples.into_iter().filter(|_| property["$ref"].is_null()) {
            let refusal = serde_json::from_value::<T>(json!({name: sample})).err().map(|error| error.to_string());
            let is_taken = !refusal.is_some_and(|refusal| refusal.starts_with("invalid type"));
            assert_eq!(is_taken, property["type"] == kind, "{name} as {kind}");
        }
    }
}

#[test]
fn the_schema_has_the_keys_and_types_that_are_read() {
    let schema = schema();
    assert_describes::<Config>(&schema);
    assert_describes::<Target>(&schema["definitions"]["target"]);
    assert_describes::<Sources>(&schema["definitions"]["sources"]);
    assert_describes::<Release>(&schema["definitions"]["release"]);
    assert_describes::<providers::ProviderRules>(&schema["definitions"]["provider"]);
    assert_describes::<providers::KindRules>(&schema["definitions"]["kind"]);
    assert_describes::<providers::FieldTests>(&schema["definitions"]["fieldTests"]);
    assert_describes::<providers::InvalidObject>(&schema["definitions"]["invalidObject"]);
    assert_describes::<providers::PoolSize>(&schema["definitions"]["poolSize"]);
    assert_describes::<providers::PoolPace>(&schema["definitions"]["poolPace"]);
    assert_describes::<providers::PoolProgress>(&schema["definitions"]["poolProgress"]);
    assert_describes::<providers::PoolCondition>(&schema["definitions"]["poolCondition"]);
    assert_describes::<providers::Conversion>(&schema["definitions"]["conversion"]);
    serde_json::from_value::<Release>(example(&schema["definitions"]["release"])).unwrap();
}

#[test]
fn each_key_becomes_a_flag_that_takes_its_value() {
    let definitions = &schema()["definitions"];
    let in_sources = example(&definitions["sources"]).as_object().unwrap().clone().into_iter();
    let mut keys: Vec<_> = in_sources.map(|(key, value)| json!({"sources": {key: value}})).collect();
    let mut own = example(&definitions["target"]).as_object().unwrap().clone();
    own.retain(|key, _| !["name", "covers", "live"].contains(&key.as_str()));
    keys.extend(own.into_iter().map(|(key, value)| json!({key: value})));
    for key in keys {
        let words: Vec<_> = serde_json::from_value::<Target>(key.clone()).unwrap().flags(true).words().collect();
        assert_eq!(words.len(), 1, "{key}");
        let start = ["capi-check", "plan", "--target=any"].map(Into::into);
        let refusal = Cli::command().try_get_matches_from(start.into_iter().chain(words)).err();
        assert!(refusal.is_none_or(|it| it.kind() == ErrorKind::MissingRequiredArgument), "{key}");
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    let start = "targets:\n- name: a\n  sources: {files: [a]}\n";
    for (rest, expected) in [
        ("  failon: [replace]", "f:4: unknown field `failon`"),
        ("  failOn: [replaced]", "replaced"),
        ("  maxReplace: many", "many"),
        ("- name: a\n  sources: {files: [b]}", "f:4: two targets are named a"),
        ("- name: b\n  sources: {varsFrom: [b]}", "f:4: target b has no source"),
        ("- name: <b>", "f:4: a target needs a name"),
        ("  state: [s]\n  context: c", "f:2: target a has both"),
        ("  failOn: [replace]\n  failOn: []", "f:5: "),
    ] {
        let error = Config::parse(&format!("{start}{rest}\n"), "f").err().unwrap().to_string();
        assert!(error.contains(expected) && !error.starts_with("f:1:"), "{rest}: {error}");
    }
}

#[test]
fn a_file_reads_as_people_save_it() {
    let text = "\u{feff}---\r\ntargets:\r\n- &a\r\n  name: a\r\n  sources: {files: [a], vars: {V: 1.30}}\r\n  \
                maxReplace: 3\r\n  maxSpareHosts: 2\r\n- <<: *a\r\n  name: b\r\n";
    let words: Vec<_> = Config::parse(text, "f").unwrap().targets[1].flags(true).words().collect();
    assert_eq!(words, ["--filename=a", "--var=V=1.30", "--max-replace=3", "--max-spare-hosts=2"]);
}

#[test]
fn each_flag_that_is_asked_about_exists() {
    let root = Cli::command();
    let arguments = root.get_subcommands().flat_map(clap::Command::get_arguments);
    let names: Vec<_> = arguments.filter_map(clap::Arg::get_long).collect();
    for flag in Flag::value_variants() {
        assert!(names.iter().any(|name| flag.is(name)), "{flag}");
    }
}
