//! A long value that many Clusters have.

use std::fs;

use capi_check_tests::{Run, plugin};
use serde_json::Value;
use tempfile::TempDir;

use super::{example, fleet, write};

#[test]
fn a_compact_report_has_it_once_and_says_the_same() {
    let dir = TempDir::new().unwrap();
    let with = |word: &str| {
        let command = format!("- echo {}{word}", "long ".repeat(1000));
        example("fleet/templates.yaml").replace("- sysctl --system", &command)
    };
    for (side, word) in [("base", "old"), ("change", "new")] {
        fleet().into_iter().for_each(|(path, text)| write(&dir.path().join(side).join(path), text));
        write(&dir.path().join(side).join("templates.yaml"), with(word));
    }
    let plan = |more: &str| {
        let args = format!("plan --base base -f change --max-replace 0 {more}");
        plugin().current_dir(dir.path()).args(args.split(' ')).run().exits(1)
    };
    let saved = |name: &str| fs::read_to_string(dir.path().join(name)).unwrap();
    let whole = plan("-o json --save text=whole.txt");
    let compact = plan("-o json --compact --save json=compact.out --save text=compact.txt");

    assert!(whole.stdout.matches("long new").count() > 10);
    assert_eq!(compact.stdout.matches("long new").count(), 1);
    assert_eq!((saved("compact.out"), saved("compact.txt")), (compact.stdout.clone(), saved("whole.txt")));

    let mut report = compact.json();
    let values = report.as_object_mut().unwrap().remove("values").unwrap();
    put_back(&mut report, &values);
    assert_eq!(report, whole.json());
}

/// What the manual tells a reader to do.
fn put_back(part: &mut Value, values: &Value) {
    match part {
        Value::Array(items) => items.iter_mut().for_each(|item| put_back(item, values)),
        Value::Object(fields) => {
            for side in ["from", "to"] {
                if let Some(index) = fields.remove(&format!("{side}Index")) {
                    fields.insert(side.into(), values[index.as_u64().unwrap() as usize].clone());
                }
            }
            fields.values_mut().for_each(|field| put_back(field, values));
        }
        _ => {}
    }
}
