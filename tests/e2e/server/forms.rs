//! Files that come as `multipart/form-data`.

use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use super::{Ask, MIB, Server, example, gzip};

pub(super) const FORM: &str = "multipart/form-data; boundary=----cut";

#[derive(Clone, Default)]
pub(super) struct Form(Vec<u8>);

impl Form {
    /// The example's class and Cluster, before and after its Machines grow.
    pub fn of_change() -> Self {
        Self::of_base().file("files", "class.yaml", example("class.yaml")).file("files", "new.yaml", grown())
    }

    fn of_base() -> Self {
        Self::default().file("base", "was.yaml", example("class.yaml")).file(
            "base",
            "old.yaml",
            example("cluster.yaml"),
        )
    }

    pub fn file(self, name: &str, filename: &str, content: impl AsRef<[u8]>) -> Self {
        self.part(&format!("name=\"{name}\"; filename=\"{filename}\""), content.as_ref())
    }

    pub fn text(self, name: &str, content: &str) -> Self {
        self.part(&format!("name=\"{name}\""), content.as_bytes())
    }

    fn part(mut self, names: &str, content: &[u8]) -> Self {
        let head = format!("------cut\r\nContent-Disposition: form-data; {names}\r\n\r\n");
        self.0.extend([head.as_bytes(), content, b"\r\n"].concat());
        self
    }

    pub fn bytes(self) -> Vec<u8> {
        [&self.0[..], b"------cut--\r\n"].concat()
    }
}

impl Server {
    pub(super) fn post_form(&self, path: &str, form: Form) -> RequestBuilder {
        self.post(path).header("Content-Type", FORM).body(form.bytes())
    }
}

fn grown() -> String {
    example("cluster.yaml").replace("small", "large")
}

#[test]
fn a_form_gets_the_report_of_the_same_files_in_json_on_every_route() {
    let server = Server::start(&[]);
    let specification = server.get("/openapi.json").ok();
    let mut routes = 0;
    for (path, item) in specification["paths"].as_object().unwrap().iter().filter(|(_, it)| it["post"].is_object()) {
        let content = &item["post"]["requestBody"]["content"];
        let mut request = content["application/json"]["example"].clone();
        request.as_object_mut().unwrap().remove("options");
        let mut form = Form::default();
        for (name, files) in request.as_object().unwrap() {
            assert_eq!(content["multipart/form-data"]["schema"]["properties"][name]["items"]["format"], "binary");
            for file in files.as_array().unwrap() {
                form = form.file(name, file["name"].as_str().unwrap(), file["content"].as_str().unwrap());
            }
        }
        let path = format!("{path}?at=2031-01-01T00:00:00Z");
        assert_eq!(server.post_form(&path, form).ok(), server.post(&path).json(&request).ok(), "{path}");
        routes += 1;
    }
    assert_eq!(routes, 7);
}

#[test]
fn delete_and_previous_reach_the_plan() {
    let server = Server::start(&[]);
    let deletion = Form::of_base().file("delete", "gone.yaml", example("cluster.yaml"));
    assert_eq!(server.post_form("/v1/plan", deletion).ok()["summary"]["deletedClusters"], 1);

    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: other}}";
    let pruning = (Form::default().file("state", "state.yaml", example("state.yaml")))
        .file("previous", "was.yaml", example("state.yaml"))
        .file("files", "rest.yaml", namespace);
    assert_eq!(server.post_form("/v1/plan?prune=true", pruning).ok()["summary"]["deletedClusters"], 1);
}

#[test]
fn findings_name_the_uploaded_file_however_it_was_saved() {
    let server = Server::start(&[]);
    let wrong = example("cluster.yaml").replace("small", "huge");
    let form = |name, content: &[u8]| {
        Form::default().file("files", "class.yaml", example("class.yaml")).file("files", name, content)
    };
    let check = |form| server.post_form("/v1/validate", form).ok();
    let report = check(form("büro.yaml", wrong.as_bytes()));
    let place =
        |report: &Value| json!([report["findings"][0]["source"]["file"], report["findings"][0]["source"]["line"]]);
    assert_eq!(place(&report), json!(["büro.yaml", 10]));

    let windows = format!("\u{feff}{}", wrong.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(check(form("büro.yaml", windows.as_bytes())), report);
    assert_eq!(check(form("büro.yaml", &utf16)), report);
    let zipped = server.post("/v1/validate").body(gzip(&form("büro.yaml", wrong.as_bytes()).bytes()));
    assert_eq!(zipped.header("Content-Type", FORM).header("Content-Encoding", "gzip").ok(), report);
    assert_eq!(place(&check(form("class.yaml", wrong.as_bytes()))), json!(["class.yaml (files 2)", 10]));
}

#[test]
fn pickers_that_were_left_empty_count_as_not_sent() {
    let server = Server::start(&[]);
    let plan = |form| server.post_form("/v1/plan", form).ok();
    let report = plan(Form::of_change());
    assert_eq!(report["summary"]["replace"], 3);
    assert_eq!(plan(Form::of_change().file("state", "", "").file("files", "", "")), report);
    assert_eq!(plan(Form::of_change().text("state", "string").text("files", "string")), report);
}

#[test]
fn what_the_server_cannot_render_crosses_the_gates_unless_it_is_vouched_for() {
    let server = Server::start(&[]);
    let release = |size: &str| {
        json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "workers"},
            "spec": {"values": {"size": size}}})
        .to_string()
    };
    let unchanged = Form::of_base().file("files", "shop.yaml", example("cluster.yaml"));
    let edited = unchanged.clone().file("base", "a.yaml", release("small")).file("files", "b.yaml", release("large"));
    for form in [edited, unchanged.file("files", "out.yaml", "Error: no such chart")] {
        let passed = |query: &str| {
            let answer = server.post_form(&format!("/v1/plan?maxReplace=0{query}"), form.clone()).answers(200);
            answer.headers()["capi-check-passed"] == "true"
        };
        assert_eq!([passed(""), passed("&rendered=true")], [false, true]);
    }

    let file = |name: &str, content: String| json!({"name": name, "content": content});
    let lost_base = json!({"files": [file("shop.yaml", grown())],
        "base": [file("class.yaml", example("class.yaml")), file("shop.yaml", String::new())]});
    assert!(server.post("/v1/plan?rendered=true").json(&lost_base).refused(422).contains("a file of base is empty"));
    let lost_state = json!({"files": [file("shop.yaml", grown())], "state": lost_base["base"]});
    for route in ["/v1/plan", "/v1/ocm/check", "/v1/ocm/apply"] {
        assert!(server.post(route).json(&lost_state).refused(422).contains("a file of state is empty"), "{route}");
    }
}

#[test]
fn an_encoded_part_is_refused() {
    let encoded = Form::of_base().part("name=\"files\"\r\nContent-Transfer-Encoding: quoted-printable", b"kind: =41");
    assert!(Server::start(&[]).post_form("/v1/plan", encoded).refused(415).contains("Content-Transfer-Encoding"));
}

#[test]
fn an_upload_that_holds_nothing_never_looks_like_no_change() {
    let server = Server::start(&[]);
    let unchanged = || Form::of_base().file("files", "class.yaml", example("class.yaml"));
    for name in ["files", "base", "state", "delete", "previous"] {
        for blank in [&b""[..], b"\r\n", b"\xef\xbb\xbf", b"\xff\xfe\n\0"] {
            let detail = server.post_form("/v1/plan", unchanged().file(name, "out.yaml", blank)).refused(422);
            assert!(detail.starts_with(&format!("out.yaml in {name} holds no Kubernetes object")), "{detail}");
        }
        let without_at = server.post_form("/v1/plan", unchanged().text(name, "new.yaml")).refused(422);
        assert!(without_at.contains(&format!("-F {name}=@FILE")), "{without_at}");
        let as_text = server.post_form("/v1/plan", unchanged().text(name, "")).refused(422);
        assert!(as_text.starts_with(&format!("the part {name} is empty")), "{as_text}");
    }
    // Without its base the Cluster would look new, and pass the gate.
    let class = example("class.yaml");
    let lost_base = Form::default().text("base", "").file("state", "class.yaml", class);
    server
        .post_form("/v1/plan?maxReplace=0", lost_base.file("files", "shop.yaml", example("cluster.yaml")))
        .refused(422);
    server.post_form("/v1/plan", unchanged().file("base", "out.yaml", "error: no such folder")).refused(422);
    server.post_form("/v1/plan", unchanged().file("files", "later.yaml", "# nothing yet")).ok();
}

#[test]
fn a_form_that_is_cut_anywhere_is_refused() {
    let server = Server::start(&[]);
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}";
    let whole = Form::default().file("files", "a", namespace).file("files", "b", namespace).bytes();
    for length in (0..whole.len() - "\r\n".len()).rev().step_by(3) {
        server.post("/v1/validate").header("Content-Type", FORM).body(whole[..length].to_vec()).refused(400);
    }
}

#[test]
fn the_limits_hold_for_forms() {
    let server = Server::start(&["--max-body-mib", "1"]);
    let padded = |bytes| Form::of_change().file("files", "long.yaml", "# padding\r\n".repeat(bytes / 11));
    assert_eq!(server.post_form("/v1/plan", padded(MIB / 2)).ok()["summary"]["replace"], 3);
    assert!(server.post_form("/v1/plan", padded(MIB)).refused(413).contains("1 MiB"));
    let zipped = server.post("/v1/plan").header("Content-Type", FORM).body(gzip(&padded(2 * MIB).bytes()));
    zipped.header("Content-Encoding", "gzip").refused(413);

    let crowded = (0..10_000).fold(Form::of_change(), |form, _| form.text("state", ""));
    assert!(server.post_form("/v1/plan", crowded).refused(413).contains("10000 parts"));
    server.wait_until_idle();
}

#[test]
fn only_our_own_page_and_named_origins_may_post_forms() {
    let (named, other) = ("https://dashboard.example.com", "https://other.example.com");
    let server = Server::start(&["--cors-origin", named]);
    let cases = [
        (Some("same-origin"), "https://behind-a-proxy.example.com", 200),
        (None, &*server.url, 200),
        (Some("cross-site"), named, 200),
        (Some("cross-site"), other, 403),
        (Some("same-site"), other, 403),
        (None, other, 403),
        (None, "null", 403),
    ];
    for (site, origin, status) in cases {
        let request = server.post_form("/v1/plan", Form::of_change()).header("Origin", origin);
        site.into_iter().fold(request, |request, site| request.header("Sec-Fetch-Site", site)).answers(status);
    }
}
