//! The formats of an answer.

use capi_check::report::Report;
use reqwest::blocking::RequestBuilder;
use serde_json::Value;

use super::forms::Form;
use super::memory::long_reply;
use super::{Ask, MIB, Server, example};

const BROWSER: &str = "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,*/*;q=0.8";

fn text_of(request: RequestBuilder) -> String {
    request.answers(200).text().unwrap()
}

#[test]
fn the_parameter_or_else_accept_chooses_the_format() {
    let server = Server::start(&[]);
    let cases = [
        ("", "*/*", "application/json"),
        ("", "application/xml", "application/json"),
        ("", "not a type", "application/json"),
        ("", "text/plain, application/json, */*", "application/json"),
        ("", "text/html;q=0, */*", "application/json"),
        ("", "text/plain, */*", "text/plain"),
        ("", "text/*", "text/plain"),
        ("", "application/json;q=0.5, text/markdown", "text/markdown"),
        ("", BROWSER, "text/html"),
        ("format=json", BROWSER, "application/json"),
        ("format=text", "application/json", "text/plain"),
    ];
    for (query, accept, media_type) in cases {
        let request = server.post_form(&format!("/v1/plan?{query}"), Form::of_change());
        let response = request.header("Accept", accept).answers(200);
        let headers = response.headers().clone();
        assert!(headers["content-type"].to_str().unwrap().starts_with(media_type), "{accept}: {headers:?}");
        assert!(headers.get_all("vary").iter().any(|it| it == "accept"), "{headers:?}");
        assert_eq!(headers["x-content-type-options"], "nosniff");
        assert_eq!(response.json::<Value>().is_ok(), media_type == "application/json");
    }
}

#[test]
fn readable_answers_name_parameters_and_no_flags() {
    let server = Server::start(&[]);
    for format in ["text", "markdown", "html"] {
        let path = format!("/v1/plan?format={format}&maxReplace=1&failOn=replace&capiVersion=v1.12");
        let answer = text_of(server.post_form(&path, Form::of_change()));
        for words in ["maxReplace=1", "failOn=replace", "approve=", "from capiVersion"] {
            assert!(answer.contains(words), "{words}: {answer}");
        }
        for flag in ["--max-replace", "--fail-on", "--approve", "--capi-version", "\x1b"] {
            assert!(!answer.contains(flag), "{flag}: {answer}");
        }
    }
    let preview = text_of(server.post_yaml("/v1/ocm/apply?format=text", example("agent.yaml")));
    assert!(preview.contains("create") && !preview.contains("(--write"), "{preview}");
}

#[test]
fn a_page_is_sandboxed_and_a_files_name_stays_text() {
    let form = Form::default().file("files", "<img src=x>.yaml", "kind: [");
    let server = Server::start(&[]);
    let response = server.post_form("/v1/validate?format=html", form).answers(200);
    assert!(response.headers()["content-security-policy"].to_str().unwrap().starts_with("sandbox allow-scripts"));
    let page = response.text().unwrap();
    assert!(page.contains("&#60;img src=x") && !page.contains("<img src=x"), "{page}");
}

#[test]
fn the_text_of_render_is_yaml_that_also_says_what_is_wrong() {
    let server = Server::start(&[]);
    let render = |cluster: String| {
        let text = text_of(server.post_yaml("/v1/render?format=text", cluster + "---\n" + &example("class.yaml")));
        (capi_check::Manifests::read("answer", text.clone().into()), text)
    };
    let (objects, text) = render(example("cluster.yaml"));
    assert!(
        objects.faults().is_empty() && objects.objects().iter().any(|it| it.kind() == "KubeadmControlPlane"),
        "{text}"
    );
    let (objects, text) = render(example("cluster.yaml").replace("small", "huge"));
    assert!(objects.faults().is_empty() && text.contains("huge"), "{text}");
}

#[test]
fn a_long_report_is_streamed_and_its_memory_given_back() {
    let server = Server::start(&["--max-memory-mib", "64"]);
    let (path, body) = long_reply(16 * MIB);
    let response = server.post_yaml(&path, body).answers(200);
    assert_eq!(response.content_length(), None);
    let report: Value = response.json().unwrap();
    assert_eq!(report["findings"].as_array().unwrap().len(), 512);
    server.wait_until_idle();
}

#[test]
fn the_compact_form_expands_to_the_full_report() {
    let class = |command: &str| example("class.yaml").replace("swapoff -a", &command.repeat(100));
    // A template cannot change, so the new one has another name.
    let renamed = class("echo new; ")
        .replace("KubeadmControlPlaneTemplate, name: standard", "KubeadmControlPlaneTemplate, name: next")
        .replace(
            "KubeadmControlPlaneTemplate\nmetadata: {name: standard",
            "KubeadmControlPlaneTemplate\nmetadata: {name: next",
        );
    let form = (Form::default().file("base", "was.yaml", class("echo old; ")))
        .file("base", "shop.yaml", example("cluster.yaml"))
        .file("files", "class.yaml", renamed);
    let server = Server::start(&[]);
    let [full, mut compact] = [false, true].map(|is_compact| {
        let request = server.post_form(&format!("/v1/plan?compact={is_compact}"), form.clone());
        request.answers(200).json::<Report>().unwrap()
    });
    assert!(full.values.is_empty() && !compact.values.is_empty());
    compact.expand().unwrap();
    assert!(compact == full);
}
