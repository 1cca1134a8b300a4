use serde_json::{Value, json};

use super::pointer::apply;
use super::values::look_up;
use crate::load::model::Op;

fn document() -> Value {
    json!({"list": [{"name": "a"}], "map": {"a/b": 1, "~": 2}, "nothing": null})
}

#[test]
fn operations_write_where_the_pointer_says() {
    let cases = [
        (Op::Add, "/list/-", "list[b]", "/list/1"),
        (Op::Add, "/list/0", "list[b]", "/list/0"),
        (Op::Add, "/list/0/child", "list[a].child", "/list/0/child"),
        (Op::Add, "/map/a~1b", "map.a/b", "/map/a~1b"),
        (Op::Replace, "/map/~0", "map.~", "/map/~0"),
    ];
    for (op, pointer, path, found_at) in cases {
        let mut document = document();
        assert_eq!(apply(&mut document, op, pointer, json!({"name": "b"})).unwrap().path.to_string(), path);
        assert_eq!(document.pointer(found_at), Some(&json!({"name": "b"})), "{pointer}");
    }
}

#[test]
fn no_parent_is_created_and_only_add_makes_a_field() {
    let cases = [
        (Op::Add, "/absent/-", "/absent"),
        (Op::Add, "/nothing/field", "/nothing"),
        (Op::Add, "/list/2", "/list/2"),
        (Op::Replace, "/map/c", "/map/c"),
        (Op::Remove, "/map/c", "/map/c"),
    ];
    for (op, pointer, missing) in cases {
        assert_eq!(apply(&mut document(), op, pointer, json!(1)).unwrap_err().pointer, missing);
    }
}

#[test]
fn a_variable_path_takes_one_index_a_segment() {
    let variables = document();
    let found = |path| look_up(variables.as_object().unwrap(), path).cloned();
    assert_eq!(found("list[0].name"), Some(json!("a")));
    assert_eq!(["list[1]", "list[-1]", "list[0", "map.c", "map[0]"].map(found), [None, None, None, None, None]);
}

#[test]
fn fuzzed_pointers_either_write_their_value_or_change_nothing() {
    let pieces = [
        "/",
        "/list",
        "/map",
        "/nothing",
        "/0",
        "/-",
        "/-1",
        "/99999999999999999999",
        "~",
        "~0",
        "~1",
        "é",
        "[",
        "]",
        ".",
    ];
    let mut rng = fastrand::Rng::with_seed(7);
    let mut written = 0;
    for _ in 0..20_000 {
        let pointer: String = (0..rng.usize(0..5)).map(|_| rng.choice(pieces).unwrap()).collect();
        let (mut patched, op) = (document(), rng.choice([Op::Add, Op::Replace]).unwrap());
        look_up(document().as_object().unwrap(), &pointer.replace('/', "."));
        match apply(&mut patched, op, &pointer, json!("new")) {
            Ok(applied) => written += usize::from(applied.path.get(&patched).expect(&pointer) == "new"),
            Err(_) => assert_eq!(patched, document(), "{pointer}"),
        }
    }
    assert!(written > 1000);
}
