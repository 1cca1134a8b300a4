//! What can go wrong between two requests. The library is called directly, so that a test can step in at that point.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use capi_check::live::{Error as Failure, Resource};
use capi_check::ocm::live::{self, Api, WriteMode};
use capi_check::ocm::{ApplyOptions, Inventory, SyncOptions, Verb};
use capi_check::report::{OperationAction, Report};
use capi_check::{Error, Inputs, Manifests, Object};
use reqwest::Method;

use super::*;

/// The real server, behind something that runs before each request and may fail it.
struct Hooked<F>(F);

impl<F: Fn(&Method, &str) -> Option<Failure> + Sync> Api for Hooked<F> {
    fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Vec<u8>, Failure> {
        self.0(&method, path).map_or(Ok(()), Err)?;
        let reply = server().send(method.as_str(), path, body.unwrap_or(&Value::Null));
        if reply.status >= 300 {
            return Err(refusal(reply.status, reply.body["message"].as_str().unwrap()));
        }
        Ok(reply.body.to_string().into())
    }

    fn list(&self, resource: &Resource) -> Result<Vec<Arc<Object>>, Failure> {
        panic!("a write needs no list of {resource}")
    }

    fn server(&self) -> &str {
        server().url()
    }
}

fn inputs(objects: &[Value]) -> Inputs {
    let mut inputs = Inputs::at("2030-01-01T00:00:00Z".parse().unwrap());
    inputs.files = objects.iter().map(|object| Manifests::read("test.json", object.to_string().into())).collect();
    inputs
}

fn sync(api: &dyn Api, namespace: &str) -> Report {
    let [source, target] = ["source", "copy"].map(|name| format!("{namespace}/{name}").parse().unwrap());
    let options = SyncOptions { source, target, labels: Default::default() };
    live::sync_secret(api, api, &inputs(&[]), &options, WriteMode::Write).unwrap()
}

fn timeout() -> Failure {
    Failure::Unreachable { server: server().url().into(), cause: "no answer".into() }
}

fn refusal(status: u16, message: &str) -> Failure {
    Failure::Refused { request: String::new(), status, message: message.into() }
}

#[test]
fn a_conflict_is_retried_on_the_new_object_but_not_for_ever() {
    let copy = copy_of("ocm-conflict/source", secret("ocm-conflict", "copy", "a", "old"));
    let place = server().path_of(&copy);
    server().load([secret("ocm-conflict", "source", "a", "new"), copy]);
    for (rivals, action) in [(usize::MAX, OperationAction::Failed), (2, OperationAction::Update)] {
        let updates = AtomicUsize::new(0);
        let api = Hooked(|method: &Method, _: &str| {
            if method == Method::PUT && updates.fetch_add(1, Relaxed) < rivals {
                server().send(
                    "PATCH",
                    &place,
                    &json!({"metadata": {"labels": {"rival": updates.load(Relaxed).to_string()}}}),
                );
            }
            None
        });
        assert_eq!(sync(&api, "ocm-conflict").operations[0].action, action);
    }
    let stored = server().get(&place).body;
    assert_eq!((&stored["data"]["a"], &stored["metadata"]["labels"]["rival"]), (&json!("bmV3"), &json!("2")));
}

#[test]
fn a_source_that_gives_no_clear_answer_is_not_absent() {
    let copy = copy_of("ocm-unclear/source", secret("ocm-unclear", "copy", "a", "b"));
    server().load([copy.clone()]);
    let status = |status| refusal(status, "from a proxy");
    for failure in [timeout(), status(500), status(404)] {
        let report =
            sync(&Hooked(|_: &Method, path: &str| path.ends_with("source").then(|| failure.clone())), "ocm-unclear");
        assert_eq!(report.findings[0].code, "unreadable-object");
        assert_eq!(server().get(&server().path_of(&copy)).status, 200);
    }
}

#[test]
fn a_copy_that_something_else_deletes_first_is_no_change() {
    server().load([copy_of("ocm-vanishing/source", secret("ocm-vanishing", "copy", "a", "b"))]);
    let api = Hooked(|method: &Method, path: &str| {
        if method == Method::DELETE {
            server().send("DELETE", path, &Value::Null);
        }
        None
    });
    let report = sync(&api, "ocm-vanishing");
    assert!(report.passed() && !report.operations[0].changed);
}

#[test]
fn every_object_is_recorded_before_the_first_write_and_stays_so_if_its_write_gets_no_answer() {
    server().load([namespace("ocm-ahead")]);
    let inputs = inputs(&["one", "two"].map(|name| secret("ocm-ahead", name, "a", "b")));
    let mut options = ApplyOptions::default();
    options.inventory = Some(Inventory::default());
    let recorded = AtomicUsize::new(0);
    let save = |ahead: &Inventory| {
        recorded.store(ahead.related_resources.len(), Relaxed);
        Ok::<_, Error>(())
    };
    let api = Hooked(|method: &Method, _: &str| {
        assert_eq!(recorded.load(Relaxed), 2);
        (method == Method::POST).then(timeout)
    });
    let (report, inventory) = live::run_batch(&api, Verb::Apply, &inputs, &options, WriteMode::Write, save).unwrap();
    assert_eq!((report.summary.errors, inventory.as_ref().unwrap().related_resources.len()), (2, 2));

    options.inventory = inventory;
    let (report, inventory) =
        live::run_batch(&Hooked(|_: &Method, _: &str| None), Verb::Apply, &inputs, &options, WriteMode::Write, save)
            .unwrap();
    assert_eq!((report.passed(), inventory), (true, options.inventory));
}
