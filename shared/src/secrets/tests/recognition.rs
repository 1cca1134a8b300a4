//! Secrets that only their name, their shape or their place gives away.

use super::*;
use crate::sensitive::{Search, Seek, is_secret_name, rewrite};

pub(super) fn masked(text: &str) -> String {
    Search::default().replace(text, Seek::All, |_, _| "#".into()).unwrap_or(text.into())
}

#[test]
fn a_name_counts_when_it_ends_in_a_word_for_a_credential() {
    let secret = "vcenterPassword PGPASSWORD passwd dbPass db_pw rootPasswordHash password2 apiToken aadClientSecret \
        AWS_SECRET_ACCESS_KEY api-key pasword passwrod";
    let others = "credsSecretName passwordSecretRef tokenFile httpTokens bypass NOPASSWD sshKeyName key pullSecret";
    secret.split(' ').for_each(|name| assert!(is_secret_name(name), "{name}"));
    others.split(' ').for_each(|name| assert!(!is_secret_name(name), "{name}"));
}

#[test]
fn only_cluster_apis_annotations_may_equal_a_weak_password() {
    let names = ["cluster.x-k8s.io/a", "topology.cluster.x-k8s.io/a", "multicluster.x-k8s.io/a", "x-k8s.io/a"];
    let mut annotations = Value::from_iter(names.map(|name| (name, "admin")));
    let search = Search::new(["admin"]);
    rewrite("annotations", &mut annotations, Seek::All, &|text, seek| search.replace(text, seek, |_, _| "#".into()));
    assert_eq!(names.map(|name| annotations[name].as_str().unwrap()), ["admin", "admin", "#", "#"]);
}

#[test]
fn well_known_shapes_are_cut_out_and_the_rest_stays() {
    let key = |lines: &str| format!("-----BEGIN RSA PRIVATE KEY-----{lines}-----END RSA PRIVATE KEY-----");
    assert_eq!(masked(&key("\n  MIIEow+/x\n  Zm9v==\n")), key("\n  #\n  #\n"));
    assert_eq!(masked(&key(r"\nMIIEow+/x\nZm9v==\n")), key(r"\n#\n#\n"));
    assert_eq!(masked(&format!("use ghp_{} now", "a1".repeat(18))), "use # now");
    assert_eq!(masked(&format!("id AKIA{}", "A1".repeat(8))), "id #");
    for (text, expected) in [
        ("proxy=http://me:p@ss@proxy:3128/", "proxy=http://me:#@proxy:3128/"),
        ("https://me:hunter2@a,https://b", "https://me:#@a,https://b"),
        ("https://me:hun,ter2@a,https://you:p@ss@b;ftp://c/@d", "https://me:#@a,https://you:#@b;ftp://c/@d"),
        ("https://a:6443,https://me:hunter2@b", "https://a:6443,https://me:#@b"),
        ("'https://a,https://me:$hunter2@b'", "'https://a,https://me:#@b'"),
        ("curl -H 'Authorization: Bearer abc.def-123' x", "curl -H 'Authorization: Bearer #' x"),
        ("curl -s -u me:hunter2 https://x", "curl -s -u me:# https://x"),
        ("user = me\npassword = \"two words\"\nport = 1", "user = me\npassword = \"#\"\nport = 1"),
        ("a:\n  password: two words\n  b: c", "a:\n  password: #\n  b: c"),
        ("token: |\n  one\n  two\nnext: 1", "token: |\n  #\n  #\nnext: 1"),
        (r#"{"aadClientSecret":"x\"y","tenant":"t"}"#, r##"{"aadClientSecret":"#","tenant":"t"}"##),
        ("export DB_PASSWORD=hunter2 && run", "export DB_PASSWORD=# && run"),
        ("echo \"password=hunter2\" > f", "echo \"password=#\" > f"),
        ("login --password hunter2 --user me", "login --password # --user me"),
        ("get https://x/?token=abc&b=c", "get https://x/?token=#&b=c"),
        ("docker login -u me -p hunter2 host", "docker login -u me -p # host"),
        ("echo 'root:hunter2' | chpasswd", "echo 'root:#' | chpasswd"),
        ("curl -sSfLu me:hunter2 https://x", "curl -sSfLu me:# https://x"),
        ("curl -s \\\n  -u \\\n  me:hunter2 x", "curl -s \\\n  -u \\\n  me:# x"),
        ("tool --password \\\n  hunter2 \\\n  --user me", "tool --password \\\n  # \\\n  --user me"),
        ("docker login \\\n  -p hunter2 host", "docker login \\\n  -p # host"),
        ("aws configure set aws_secret_access_key hunter2 && x", "aws configure set aws_secret_access_key # && x"),
        (
            "aws configure --profile a set aws_session_token 'a b'",
            "aws configure --profile a set aws_session_token '#'",
        ),
        ("export DB_PASSWORD='$hunter2'; curl -u 'me:$(x)'", "export DB_PASSWORD='#'; curl -u 'me:#'"),
        ("HTTP_PROXY=me:hunter2@proxy run", "HTTP_PROXY=me:#@proxy run"),
        ("me:hunter2@proxy:3128", "me:#@proxy:3128"),
        ("me:hunter2@mirror.example/v2", "me:#@mirror.example/v2"),
        ("<a><user>me</user><password>hunter2</password></a>", "<a><user>me</user><password>#</password></a>"),
        ("<db:apiKey a=\"b\">\n <![CDATA[x]]>\n</db:apiKey>", "<db:apiKey a=\"b\">\n <![CDATA[#]]>\n</db:apiKey>"),
        ("<add key=\"dbPassword\" value=\"hunter2\"/>", "<add key=\"dbPassword\" value=\"#\"/>"),
        ("machine x login me password hunter2 account a", "machine x login me password # account a"),
        ("machine x\n  password hunter2\n  login me", "machine x\n  password #\n  login me"),
        ("authentication { auth_type PASS auth_pass hunter2 }", "authentication { auth_type PASS auth_pass # }"),
        ("port 1\nrequirepass hunter2\nldap_password \"a b\";", "port 1\nrequirepass #\nldap_password \"#\";"),
        ("- name: key1\n  secret: c2VjcmV0IGlzIHNlY3VyZQ==", "- name: key1\n  secret: #"),
    ] {
        assert_eq!(masked(text), expected);
    }
    for harmless in [
        "ops ALL=(ALL) NOPASSWD:ALL",
        "credsSecretName: vsphere-creds\nsecret: my-creds\ntokenFile: /a\npassword: false",
        "login --password $PASS --token=${TOKEN} --password-stdin",
        "password: {{ .login }}\n{{ printf \"token=%s\" .a }} {{ $password := \"x\" }}",
        "https://host:8443/a@b docker://host/image:tag@sha256:00",
        "curl -u \"me:$PASS\" && sh -c 'login --password $PASS'",
        "aws configure set region north\nproxy_pass http://backend;\npasswd root\npassword include system-auth",
        "pull image:tag@sha256:00 && git clone git@host:22/a && HTTP_PROXY=http://proxy:3128 mail mailto:a@b",
        "mailto:jane@example.com serviceAccount:ci@shop.iam.example --user=oidc:jane@example.com",
        "client-key: /etc/kubernetes/key.pem",
        "-----BEGIN CERTIFICATE-----\nMIIEow\n-----END CERTIFICATE-----",
    ] {
        assert_eq!(masked(harmless), harmless);
    }
}

#[test]
fn no_text_makes_the_search_panic() {
    let parts = [
        "password",
        "--token",
        ":",
        "=",
        " ",
        "\n",
        "\"",
        "\\\"",
        "'",
        "é",
        "|",
        "{{",
        "://",
        "{",
        "}",
        ",",
        "- ",
        "\\\n",
        "stringData: ",
        "name: password\nvalue:",
        "<password>",
        "</",
        "@",
        "-----BEGIN PRIVATE KEY-----",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut soup = || (0..random.usize(1..10)).map(|_| random.choice(parts).unwrap()).collect::<String>();
    let hits = (0..20_000).map(|_| soup()).filter(|text| masked(text) != *text).count();
    assert!(hits > 200, "{hits}");
}

#[test]
fn a_providers_secret_is_withheld_everywhere_and_its_change_is_still_seen() {
    let with = |secret: &str| {
        let spec = json!({"adminPassword": secret, "credsSecretName": "creds", "url": format!("https://me:{secret}@host"),
            "env": [{"name": "API_TOKEN", "value": secret}]});
        fleet(&["idle"], "none").on_acme().set("AcmeMachineTemplate/", "spec.template.spec", spec)
    };
    let (old, new) = (with("hunter1"), with("hunter2"));
    let saved = snapshot_of(&old);
    let inputs = against(&reopened(&old), &new);
    let reports = [planned(&between(&old, &new)), planned(&inputs), planned_remotely(&between(&old, &new))];
    for report in reports.iter().map(text) {
        assert!(!report.contains("hunter") && report.contains("https://me:(withheld, changed)@host"), "{report}");
    }
    assert!(!saved.contains("hunter") && saved.contains(r#""credsSecretName":"creds""#), "{saved}");
    assert!(!text(&planned(&against(&reopened(&old), &old))).contains("adminPassword"));
}

#[test]
fn a_finding_quotes_no_line_that_may_hold_a_secret() {
    let header = |kind: &str, group: &str| {
        format!("apiVersion: {group}\nkind: {kind}\nmetadata: {{name: a, namespace: retail}}\n")
    };
    let config = header("KubeadmConfig", "bootstrap.cluster.x-k8s.io/v1beta2");
    let cluster = header("Cluster", "cluster.x-k8s.io/v1beta2")
        + "spec:\n  topology:\n    classRef: {name: standard}\n    version: v1.33.1\n";
    for document in [
        format!("{config}spec:\n  users:\n  - name: me\n    password: hunter2\n"),
        format!("{config}spec:\n  users:\n  - name: me\n    pswd: hunter2\n"),
        format!("{config}spec:\n  users:\n  - {{name: me, kennwort: hunter2}}\n"),
        format!("{config}spec:\n  usres: [{{name: me, passwd: hunter2}}]\n"),
        format!("{cluster}    variables:\n    - name: login\n      valeu: hunter2\n"),
        format!("{cluster}    variables:\n    - {{nmae: login, value: hunter2}}\n"),
        format!("{cluster}    varaibles: [{{name: login, value: hunter2}}]\n"),
    ] {
        let report = validate(&inputs(&format!("{document}---{CLASS}")), &Options::default()).unwrap();
        assert!(report.findings.iter().any(|it| it.object.as_ref().is_some_and(|it| it.name == "a")), "{document}");
        assert!(!text(&report).contains("hunter"), "{}", text(&report));
    }
    let secret = header("Secret", "v1") + "stringdata: {key: hunter2}\n";
    assert!(!format!("{:?}", sent(&Upload::new(&inputs(&secret), Salt::new(1)))).contains("hunter"));
}

#[test]
fn a_variable_is_withheld_where_a_patch_puts_it_in_a_secrets_place() {
    for (command, value) in [
        ("use-mirror http://{{ .login }}", "me:SECRET@mirror"),
        ("use-mirror http://me:{{ .proxy.key }}@mirror", "SECRET"),
        ("mysql -p{{ .login }}", "SECRET"),
        ("mysql {{ .login }}", "-pSECRET"),
        ("curl {{ .login }} https://mirror", "-s -u me:SECRET"),
        ("curl -u {{ .login | quote }} https://mirror", "me:SECRET"),
        ("join --token {{ with .proxy }}{{ .key }}{{ end }}", "SECRET"),
        ("export API_KEY={{ with .login }}{{ . }}{{ end }}", "SECRET"),
        (r#"{{ printf "curl -u %s https://mirror" .login }}"#, "me:SECRET"),
        (r#"use-mirror {{ printf "http://%s:%s@mirror" .proxy.user .proxy.key }}"#, "SECRET"),
        (r#"{{ $flag := print "--token=" .login }}join {{ $flag }}"#, "SECRET"),
        (r#"{{ list "sshpass" "-p" .login "ssh" | join " " }}"#, "SECRET"),
        (r#"{{ define "word" }}{{ .login }}{{ end }}mysql -p{{ template "word" . }}"#, "SECRET"),
        (r#"{{ define "db" }}mysql -p{{ .word }}{{ end }}{{ template "db" (dict "word" .proxy.key) }}"#, "SECRET"),
    ] {
        let [old, new] = ["hunter1", "hunter2"].map(|secret| fleet(&[command], &value.replace("SECRET", secret)));
        let state = old.running();
        assert!(json!(state.only("KubeadmConfig/").0).to_string().contains("hunter1"), "{command}");
        for inputs in [between(&old, &new), against(&state, &new), against(&reopened(&state), &new)] {
            let report = planned(&inputs);
            assert!(!text(&report).contains("hunter") && report.summary.replace == 3, "{command}: {}", text(&report));
        }
        assert!(!snapshot_of(&state).contains("hunter"), "{command}");
    }
    for command in ["use-mirror http://{{ .login }}", r#"{{ printf "use-mirror http://%s" .login }}"#] {
        let [old, new] = ["a.example", "b.example"].map(|host| fleet(&[command], host));
        assert!(!text(&planned(&between(&old, &new))).contains("withheld"), "{command}");
    }
    let broken = against(&Objects::default(), &fleet(&["mysql -p{{ .login | qoute }}"], "hunter1"));
    assert!(!text(&validate(&broken, &Options::default()).unwrap()).contains("hunter"));
}

#[test]
fn one_variable_or_its_default_may_be_the_context_of_another() {
    let with = |tool: &str, is_default: bool, secret: &str| {
        let objects = fleet(&["{{ .proxy.user }} -p{{ .login }} {{ .builtin.cluster.name }}"], secret);
        let user = "spec.variables.1.schema.openAPIV3Schema.properties.user.default";
        match is_default {
            true => objects.set("ClusterClass/", user, json!(tool)).set(
                "Cluster/",
                "spec.topology.variables.1.value",
                json!({}),
            ),
            false => objects.set("Cluster/", "spec.topology.variables.1.value", json!({"user": tool})),
        }
    };
    for is_default in [false, true] {
        let [old, new] = ["hunter1", "hunter2"].map(|secret| with("mysql", is_default, secret));
        let state = old.running();
        for inputs in [between(&old, &new), against(&state, &new), against(&reopened(&state), &new)] {
            let report = planned(&inputs);
            assert!(!text(&report).contains("hunter") && report.summary.replace == 3, "{}", text(&report));
        }
        assert!(!snapshot_of(&state).contains("hunter"));
        assert_eq!(planned(&against(&reopened(&state), &old)).summary.keep, 3);

        let [old, new] = ["8080", "8443"].map(|port| with("listen", is_default, port));
        assert!(!text(&planned(&between(&old, &new))).contains("withheld"));
    }
}

#[test]
fn the_context_is_whatever_the_template_prints_for_each_group() {
    let with_variables = |template: &str, login: Value| {
        let objects = fleet(&[template], "8080").set("Cluster/", "spec.topology.variables.0.value", login);
        objects.set("Cluster/", "spec.topology.variables.1.value", json!({"user": "mysql"}))
    };
    let mut cases = Vec::from_iter(
        [
            (
                "{{ if .proxy.key }}{{ .proxy.key }}{{ else }}{{ .proxy.user }}{{ end }} -p{{ .login }}",
                json!("hunter1"),
            ),
            (r#"{{ .proxy.key | default "mysql" }} -p{{ .login }}"#, json!("hunter1")),
            ("{{ .proxy.user }}{{ range .login }} {{ . }}{{ end }}", json!(["-h8080", "-phunter1"])),
            (
                "export{{ range .login }} {{ .k }}={{ .v | default 1 }}{{ end }}",
                json!([{"k": "DEBUG"}, {"k": "API_KEY", "v": "hunter1"}, {"k": "PORT", "v": "8080"}]),
            ),
        ]
        .map(|(template, login)| with_variables(template, login)),
    );
    let overridden = with_variables("{{ .proxy.user }} -p{{ .login }}", json!("8080"));
    let overrides = json!([{"name": "login", "value": "hunter1"}, {"name": "proxy", "value": {"user": "mysql"}}]);
    cases.push((overridden.set("Cluster/", "spec.topology.variables.1.value.user", json!("listen"))).set(
        "Cluster/",
        "spec.topology.controlPlane.variables.overrides",
        overrides,
    ));
    for objects in cases {
        let saved = snapshot_of(&objects);
        let has_port = json!(objects.0).to_string().contains("8080");
        assert!(!saved.contains("hunter") && saved.contains("8080") == has_port, "{saved}");
    }
}

#[test]
fn a_default_is_withheld_when_a_cluster_supplies_its_context() {
    let [old, new] = ["hunterAAA", "hunterBBB"].map(|secret| {
        fleet(&["{{ .proxy.user }} -p{{ .login }}"], "")
            .set("ClusterClass/", "spec.variables.0.schema.openAPIV3Schema.default", json!(secret))
            .set("Cluster/", "spec.topology.variables", json!([{"name": "proxy", "value": {"user": "mysql"}}]))
    });
    for text in [text(&planned(&between(&old, &new))), snapshot_of(&old)] {
        assert!(!text.contains("hunter"), "{text}");
    }
}
