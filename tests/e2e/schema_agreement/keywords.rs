//! Generated schemas as CRDs, and generated values as objects.

use std::collections::BTreeMap;

use capi_check_tests::{ApiServer, Reply, open_crd};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{GROUP, NAMESPACE, assert_none, errors, generate};

/// Objects are stored through a version that takes anything, so that an update can start from an invalid one.
const OPEN: &str = "v1alpha1";
const CHECKED: &str = "v1";
const SCHEMAS: usize = 300;

/// A CRD whose spec has one generated schema under each of `f0`, `f1` and so on.
struct Subject {
    server: &'static ApiServer,
    kind: &'static str,
    schemas: Vec<Value>,
    crd: Value,
}

impl Subject {
    fn install(kind: &'static str, random: &mut Rng) -> Self {
        let schemas: Vec<Value> = (0..SCHEMAS).map(|_| generate::schema(random)).collect();
        let fields: Value =
            schemas.iter().enumerate().map(|(index, schema)| (format!("f{index}"), schema.clone())).collect();
        let mut crd = open_crd(GROUP, kind, &[OPEN, CHECKED], "Namespaced");
        crd["spec"]["versions"][1]["schema"]["openAPIV3Schema"] =
            json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
        let server = ApiServer::shared();
        server.load([crd.clone()]);
        Self { server, kind, schemas, crd }
    }

    /// Object `number` sets one field, so that each verdict is about one schema.
    fn object(&self, version: &str, number: usize, value: Value) -> Value {
        json!({
            "apiVersion": format!("{GROUP}/{version}"), "kind": self.kind,
            "metadata": {"name": format!("o{number}"), "namespace": NAMESPACE},
            "spec": {format!("f{}", number % SCHEMAS): value},
        })
    }

    fn schema_of(&self, number: usize) -> &Value {
        &self.schemas[number % SCHEMAS]
    }

    fn dry_run(&self, method: &str, path: &str, object: &Value) -> Reply {
        let reply = self.server.send(method, &format!("{path}?dryRun=All&fieldValidation=Strict"), object);
        assert!([200, 201, 400, 422].contains(&reply.status), "{reply:?}");
        reply
    }

    /// `replies` are the server's answers to `objects`, given `stored`.
    fn assert_agreement(&self, stored: &[Value], objects: &[Value], replies: &[Reply]) {
        let errors = errors(&[std::slice::from_ref(&self.crd), objects].concat(), stored);
        let refusals: BTreeMap<&str, &str> =
            errors.iter().map(|error| (error.object.as_ref().unwrap().name.as_str(), error.message.as_str())).collect();

        let mut differences = Vec::new();
        for (number, (object, reply)) in objects.iter().zip(replies).enumerate() {
            let ours = refusals.get(object["metadata"]["name"].as_str().unwrap());
            if ours.is_none() != (reply.status < 300) {
                let old = stored.get(number).map_or(&Value::Null, |old| &old["spec"]);
                let (schema, new, theirs) = (self.schema_of(number), &object["spec"], &reply.body["message"]);
                differences.push(format!("schema {schema}\n  {old} to {new}\n  we say {ours:?}, the server {theirs}"));
            }
        }
        assert_none(&differences, objects.len());
        assert!((objects.len() / 5..objects.len() * 4 / 5).contains(&refusals.len()), "{} refused", refusals.len());
    }
}

/// kubectl apply leaves out null fields when it creates an object.
fn as_created(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.iter().filter(|(_, it)| !it.is_null()).map(|(name, it)| (name, as_created(it))).collect()
        }
        Value::Array(items) => items.iter().map(as_created).collect(),
        _ => value.clone(),
    }
}

#[test]
fn verdicts_on_new_objects_agree() {
    let random = &mut super::random(1);
    let subject = Subject::install("Creation", random);
    let object = |number| subject.object(CHECKED, number, generate::value(random, subject.schema_of(number)));
    let objects: Vec<Value> = (0..SCHEMAS * 10).map(object).collect();
    let collection = format!("/apis/{GROUP}/{CHECKED}/namespaces/{NAMESPACE}/creations");
    let replies: Vec<Reply> = objects.iter().map(|it| subject.dry_run("POST", &collection, &as_created(it))).collect();
    subject.assert_agreement(&[], &objects, &replies);
}

#[test]
fn verdicts_on_updates_agree() {
    let random = &mut super::random(2);
    let subject = Subject::install("Update", random);
    let values: Vec<Value> =
        (0..SCHEMAS * 3).map(|number| generate::value(random, subject.schema_of(number))).collect();
    subject.server.load(values.iter().enumerate().map(|(number, value)| subject.object(OPEN, number, value.clone())));

    let (mut stored, mut objects, mut replies) = (Vec::new(), Vec::new(), Vec::new());
    for (number, value) in values.into_iter().enumerate() {
        let object = subject.object(CHECKED, number, generate::edited(random, subject.schema_of(number), value));
        let path = subject.server.path_of(&object);
        stored.push(subject.server.get(&path).body);
        // This is what kubectl apply sends for an object that it did not create.
        replies.push(subject.dry_run("PATCH", &path, &object));
        objects.push(object);
    }
    subject.assert_agreement(&stored, &objects, &replies);
}
