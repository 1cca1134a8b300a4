//! Secrets are sent through templates, and sought in all that leaves the core. Every format is made from the report.

use capi_check_go::template::{Dialect, Template, names_and_arities};
use fastrand::Rng;

use super::*;
use crate::sensitive::{Search, Seek};
use crate::testing::moves;
use crate::{render, rollout};

/// The ways in which a secret can be an argument.
const SECRETS: [&str; 11] = [
    ".login",
    ".proxy.key",
    ".proxy",
    r#"(splitList "-" .login)"#,
    r#"(b64enc .login)"#,
    r#"(b32enc .login)"#,
    r#"(len .login)"#,
    r#"(dict .login .login)"#,
    r#"(toJson .proxy)"#,
    r#"(print "1.2.3-" .login)"#,
    r#"(print "https://host/" .login ".d")"#,
];
const OTHERS: [&str; 10] = [
    "7",
    "1",
    r#""key""#,
    r#""[a-z]+""#,
    r#""%v""#,
    r#"">=1.0.0-0""#,
    "true",
    r#"(list 1 2)"#,
    r#"(dict "a" 1)"#,
    ".proxy",
];

/// Shorter stretches of a secret, or of what is made of it, are in any report by chance.
const TRACE_CHARACTERS: usize = 7;

fn password(random: &mut Rng) -> String {
    [(); 2].map(|()| (0..9).map(|_| random.alphanumeric()).collect::<String>()).join("-")
}

fn output(template: &str, login: &str) -> Option<String> {
    let data = json!({"login": login, "proxy": {"user": "squid", "key": login}});
    Some(Template::parse(template, Dialect::Patch).unwrap().render(data.as_object()?).ok()?.text)
}

/// Up to two calls with a secret that succeed. Those whose result depends on it come first.
fn calls(name: &str, arity: usize, logins: &[String; 2], random: &mut Rng) -> Vec<String> {
    let mut call = || {
        let count = (arity + random.usize(..2)).max(1);
        let mut arguments: Vec<_> = (0..count).map(|_| random.choice(OTHERS).unwrap()).collect();
        arguments[random.usize(..count)] = random.choice(SECRETS).unwrap();
        let template = format!(r#"{{{{ print "run " ({name} {}) | trunc 200 | toJson }}}}"#, arguments.join(" "));
        let [a, b] = [output(&template, &logins[0])?, output(&template, &logins[1])?];
        Some((a == b, template))
    };
    let tries = 40 * arity.clamp(1, 3);
    let found: std::collections::BTreeSet<_> = (0..tries).filter_map(|_| call()).take(4).collect();
    found.into_iter().take(2).map(|(_, template)| template).collect()
}

/// The stretches of one text that the other lacks.
fn traces(text: &str, other: &str) -> Vec<String> {
    let characters: Vec<_> = text.chars().collect();
    let stretches = characters.windows(TRACE_CHARACTERS).map(String::from_iter);
    let is_own = |stretch: &String| stretch.chars().all(char::is_alphanumeric) && !other.contains(stretch);
    stretches.filter(is_own).collect()
}

/// All that is given out while the password changes, and after the patches have stopped using it.
fn everything(old: &Objects, new: &Objects) -> Vec<(&'static str, String)> {
    let (before, after) = (marked(&old.running()), marked(&new.running()));
    let halfway = after.without("KubeadmConfig/").and(&before.only("KubeadmConfig/"));
    let (old, new, without) =
        (marked(old), marked(new), marked(&fleet(&["idle"], "none").set("ClusterClass/", "spec.patches", Value::Null)));
    let options = Options::default();
    let saved = reopened(&before);
    let reports = [
        ("a plan between manifests", planned(&between(&old, &new))),
        ("a plan against a state", planned(&against(&before, &new))),
        ("a plan that drops the patches", planned(&against(&before, &without))),
        ("a plan that drops them from a snapshot", planned(&against(&saved, &without))),
        ("a rollout", rollout(&against(&halfway, &Objects::default()), &options).unwrap()),
    ];
    for (what, report) in &reports {
        assert_eq!(moves(report), "controlPlane replace 3", "{what}: {:?}", report.findings);
    }
    let rendered = render(&against(&Objects::default(), &new), &options).unwrap();
    let remote = planned_remotely(&against(&before, &new));
    let reports = reports.into_iter().chain([("render", rendered), ("a remote plan", remote)]);
    let reports = reports.map(|(what, report)| (what, text(&report)));
    let reports = reports.inspect(|(what, text)| assert!(!text.to_lowercase().contains("sha256:"), "{what}: {text}"));
    let upload = format!("{:?}", sent(&Upload::new(&against(&halfway, &old), Salt::new(9))));
    reports.chain([("a snapshot", snapshot_of(&halfway)), ("an upload", upload)]).collect()
}

#[track_caller]
fn assert_no_trace(templates: &[impl AsRef<str>], [old, new]: &[String; 2]) {
    let given_out = everything(&fleet(templates, old), &fleet(templates, new));
    let mut sought = Vec::new();
    for template in templates.iter().map(AsRef::as_ref).chain(["{{ .login }}"]) {
        let [a, b] = [old, new].map(|login| output(template, login).unwrap());
        sought.extend([traces(&a, &b), traces(&b, &a)].concat().into_iter().map(|trace| (trace, template)));
    }
    let search = aho_corasick::AhoCorasick::new(sought.iter().map(|(trace, _)| trace)).unwrap();
    for (what, text) in given_out {
        // A digest may hold seven given digits by chance.
        let text = Search::default().replace(&text, Seek::Tokens, |_, _| " ".into()).unwrap_or(text);
        assert_eq!(search.find(&text).map(|found| &sought[found.pattern()]), None, "{what}");
    }
}

#[test]
fn no_function_lets_a_secret_out() {
    let mut random = Rng::with_seed(10);
    let logins = [(); 2].map(|()| password(&mut random));
    let mut templates = Vec::new();
    for (name, arity) in names_and_arities() {
        let calls = calls(name, arity, &logins, &mut random);
        // It fails or is unpredictable, so only a message can give the secret away.
        if calls.is_empty() {
            let template = format!("run {{{{ {name}{} }}}}", " .login".repeat(arity));
            let inputs = against(&Objects::default(), &marked(&fleet(&[template], &logins[0])));
            let report = text(&render(&inputs, &Options::default()).unwrap());
            assert!(!traces(&logins[0], "").iter().any(|trace| report.contains(trace)), "{name}: {report}");
        }
        templates.extend(calls);
    }
    assert!(templates.len() > 300, "only {} calls succeeded", templates.len());
    for templates in templates.chunks(90) {
        assert_no_trace(&[templates, &["use {{ .login }}".into()]].concat(), &logins);
    }
}

#[test]
fn no_construct_lets_a_secret_out() {
    let mut random = Rng::with_seed(11);
    let logins = [(); 2].map(|()| password(&mut random));
    for template in [
        "say x{{ .login }}",
        "mysql -p{{ .login }}",
        "{{ .login | sha256sum }}",
        "say {{ with .proxy }}{{ .key | upper | swapcase }}{{ end }}",
        r#"{{ define "x" }}{{ sha1sum . }}{{ end }}say {{ template "x" .login }}"#,
        r#"{{ $d := dict }}{{ $_ := set $d "k" .login }}say {{ $d.k | b32enc | lower }}"#,
        r#"say {{ range reverse (splitList "" .login) }}{{ . }}{{ end }}"#,
        r#"say {{ range splitList "" .login }}{{ if lt . "a" }}U{{ else }}l{{ end }}{{ sha1sum . | trunc 1 }}{{ end }}"#,
        r#"say {{ index . (print "lo" "gin") | sha256sum }}"#,
        r#"{{ if contains "-" .login }}say {{ sha256sum .login }}{{ else }}idle{{ end }}"#,
        "|\n  first\n  {{ .login | sha1sum }} and {{ .proxy.key | substr 1 9 }}\n  last",
    ] {
        assert_no_trace(&[template], &logins);
    }
}

#[test]
fn keys_names_and_numbers_that_come_from_a_secret_are_withheld() {
    let config = "/spec/template/spec/kubeadmConfigSpec";
    let operations = [
        ("files/-", "{path: '/etc/{{ sha1sum .login }}', content: hello}"),
        ("clusterConfiguration", "{featureGates: {'g{{ sha1sum .login }}': true}}"),
        ("verbosity", "{{ adler32sum .login }}"),
    ];
    let operations = operations
        .map(|(path, text)| json!({"op": "add", "path": format!("{config}/{path}"), "valueFrom": {"template": text}}));
    let [old, new] = ["first-pass-1", "other-pass-2"].map(|login| marked(&patched(operations.to_vec(), login)));
    let state = marked(&patched(operations.to_vec(), "first-pass-1").running());
    let rendered = render(&against(&Objects::default(), &old), &Options::default()).unwrap();
    for text in [text(&rendered), text(&planned(&between(&old, &new))), snapshot_of(&state)] {
        for (template, login) in ["{{ sha1sum .login }}", "{{ adler32sum .login }}"]
            .iter()
            .flat_map(|it| [(it, "first-pass-1"), (it, "other-pass-2")])
        {
            assert!(!text.contains(&output(template, login).unwrap()), "{template} is in {text}");
        }
        assert!(text.contains("hello"), "{text}");
    }
    let unchanged = planned(&against(&reopened(&state), &old));
    assert_eq!(moves(&unchanged), "", "{:?}", unchanged.machines[0]);
}

#[test]
fn a_former_password_of_letters_is_withheld_as_a_key_or_a_name() {
    for (path, template) in [
        ("clusterConfiguration", "{featureGates: { {{ .login }}: true, Plain: true}}"),
        ("clusterConfiguration", "{apiServer: {extraArgs: [{name: {{ .login }}, value: Plain}]}}"),
    ] {
        let path = COMMANDS.replace("preKubeadmCommands/-", path);
        let operation = json!({"op": "add", "path": path, "valueFrom": {"template": template}});
        let [before, after] = ["batterystaple", "correcthorse"].map(|login| patched(vec![operation.clone()], login));
        let [before, after] = [before, after].map(|objects| marked(&objects.running()));
        let halfway = after.without("KubeadmConfig/").and(&before.only("KubeadmConfig/"));
        let report = rollout(&against(&halfway, &Objects::default()), &Options::default()).unwrap();
        assert_eq!(moves(&report), "controlPlane replace 3");
        let saved = snapshot_of(&halfway);
        assert!(saved.contains("Plain"));
        for text in [text(&report), saved] {
            assert!(!text.contains("battery") && !text.contains("horse"), "{text}");
        }
    }
}

#[test]
fn the_rest_of_a_file_and_of_a_command_stays_readable() {
    let script = "|\n  cluster {{ .builtin.cluster.name }}\n  login {{ .proxy.user }} -p{{ .login }} -v\n  sum={{ sha256sum .login }};";
    let [old, new] =
        ["batterystaple", "correcthorse"].map(|it| marked(&fleet(&[script, "hi {{ upper .proxy.user }}"], it)));
    let report = planned(&between(&old, &new));
    let change = crate::testing::first_change(&report);
    assert_eq!(change.from, Some(json!("cluster shop\nlogin squid -p(withheld) -v\nsum=(withheld);").into()));
    assert_eq!(
        change.to,
        Some(json!("cluster shop\nlogin squid -p(withheld, changed) -v\nsum=(withheld, changed);").into())
    );
    let rendered = text(&render(&against(&Objects::default(), &new), &Options::default()).unwrap());
    assert!(["hi SQUID", "sysctl --system", "welcome"].iter().all(|line| rendered.contains(line)), "{rendered}");
}

#[test]
fn a_command_that_stops_using_a_password_is_shown() {
    let [old, new] = ["use {{ .login }}", "use nothing"].map(|it| marked(&fleet(&[it], "batterystaple")));
    let report = planned(&between(&old, &new));
    let change = crate::testing::first_change(&report);
    assert_eq!((&change.from, &change.to), (&Some(json!("use (withheld)").into()), &Some(json!("use nothing").into())));
}

#[test]
fn no_message_quotes_what_was_made_of_a_secret() {
    let sum = output("{{ sha1sum .login }}", "first-pass-1").unwrap();
    let rule = json!([{"rule": "self == ''", "messageExpression": "'bad: ' + self.substring(1, 9)"}]);
    let file = json!({"op": "add", "path": COMMANDS.replace("preKubeadmCommands", "files"),
        "valueFrom": {"template": "{path: '/{{ sha1sum .login }}', content: a}"}});
    for objects in [
        fleet(&["{{ fail (sha1sum .login) }}"], "first-pass-1"),
        fleet(&["*a{{ sha1sum .login }}"], "first-pass-1"),
        patched(vec![file.clone(), file], "first-pass-1"),
        fleet(&["idle"], "first-pass-1")
            .set("ClusterClass/", "spec.variables.0.schema.openAPIV3Schema.maxLength", json!(20))
            .set("ClusterClass/", "spec.variables.0.schema.openAPIV3Schema.x-kubernetes-validations", rule),
    ] {
        let report = validate(&against(&Objects::default(), &marked(&objects)), &Options::default()).unwrap();
        assert!(
            report.summary.errors > 0 && !text(&report).contains(&sum) && !text(&report).contains("irst-pas"),
            "{report:#?}"
        );
    }
    let plain = marked(&fleet(&[r#"{{ if .login }}{{ fail "no logins here" }}{{ end }}"#], "first-pass-1"));
    assert!(
        text(&validate(&against(&Objects::default(), &plain), &Options::default()).unwrap())
            .contains("fail: no logins here")
    );
}
