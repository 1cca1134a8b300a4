//! Who can let a plan past the action's gates. A stub stands for `gh`, and needs `jq`.

use capi_check_tests::{Outcome, Run};
use serde_json::{Value, json};

use super::{Site, example, write};

/// Answers from the files `reviews` and `comments`. `ada` is the author, and `eve` may only read.
const GH: &str = r#"
[[ $GH_HOST == git.example.invalid && $GH_TOKEN == sesame && -z $FORBIDDEN ]] || exit 9
case $2 in
  graphql) [[ $9 == number=12 ]] || exit 9
    if [[ $7 == *'reviews('*'states: [APPROVED, COMMENTED]'* ]]; then file=reviews; else file=comments; fi
    jq '{data: {repository: {pullRequest: {author: {login: "ada"}, said: {nodes: .}}}}}' "$HOME/$file" | jq -r "$5" ;;
  repos/o/r/collaborators/eve/permission) echo read ;;
  repos/o/r/collaborators/*/permission) echo write ;;
esac"#;

/// A site whose work tree replaces Machines, and the digest of that plan.
fn rollout() -> (Site, String) {
    let site = Site::new();
    site.stub("gh", GH);
    site.edit_class();
    plan(&site, "reviews", &[], &[]).exits(1);
    let summary = site.read("summary");
    let digest = summary.split("`/capi-check approve ").nth(1).unwrap().split('`').next().unwrap().to_owned();
    (site, digest)
}

fn said(login: &str, body: &str) -> Value {
    json!({"author": {"__typename": "User", "login": login}, "body": body, "lastEditedAt": null})
}

fn plan(site: &Site, place: &str, words: &[Value], variables: &[(&str, &str)]) -> Outcome {
    ["reviews", "comments"].iter().for_each(|file| write(&site.at(file), "[]"));
    write(&site.at(place), json!(words).to_string());
    write(&site.at("summary"), "");
    let mut command = site.script("action/plan", "origin");
    command.envs(["BASE", "STATE", "LIVE"].map(|name| (name, "")));
    command.envs([("FILES", "fleet"), ("ARGS", "--fail-on replace"), ("BASE_REF", "HEAD"), ("PULL_REQUEST", "12")]);
    command.envs([("GITHUB_SERVER_URL", "https://git.example.invalid"), ("GITHUB_REPOSITORY", "o/r")]);
    command.envs([("APPROVALS", "true"), ("APPROVALS_TOKEN", "sesame")]);
    command.env("GITHUB_OUTPUT", site.at("outputs")).env("GITHUB_STEP_SUMMARY", site.at("summary"));
    command.envs(variables.iter().copied()).run()
}

#[test]
fn a_writer_approves_one_plan_by_a_review_or_a_comment() {
    let (site, digest) = rollout();
    let words = [said("bob", "Why?"), said("bob", &format!("/capi-check approve {digest}\r\nAs agreed."))];
    for place in ["reviews", "comments"] {
        assert!(plan(&site, place, &words, &[]).exits(0).stdout.contains("bob has approved"));
        assert!(site.read("summary").contains("Gate approved (--fail-on replace)"));
    }
    let queue = "refs/heads/gh-readonly-queue/main/pr-12-0a1b";
    plan(
        &site,
        "reviews",
        &words,
        &[("PULL_REQUEST", ""), ("GITHUB_EVENT_NAME", "merge_group"), ("GITHUB_REF", queue)],
    )
    .exits(0);
    plan(&site, "reviews", &words, &[("APPROVALS", "false")]).exits(1);
    assert!(plan(&site, "reviews", &words, &[("FORBIDDEN", "1")]).exits(1).stdout.contains("pull-requests: read"));

    write(
        &site.at("origin/fleet/class.yaml"),
        example("change/class.yaml").replace(".auditBackups 20", ".auditBackups 21"),
    );
    plan(&site, "reviews", &words, &[]).exits(1);
    site.git("origin", "checkout -q .");
    plan(&site, "reviews", &words, &[]).exits(0);
}

#[test]
fn nobody_else_approves_and_no_other_words_do() {
    let (site, digest) = rollout();
    let command = format!("/capi-check approve {digest}");
    let (mut edited, mut of_bot) = (said("bob", &command), said("github-actions", &command));
    edited["lastEditedAt"] = json!("2030-01-01T00:00:00Z");
    of_bot["author"]["__typename"] = json!("Bot");
    let words = [
        said("ada", &command),
        said("eve", &command),
        edited,
        of_bot,
        json!({"author": null, "body": command}),
        said("bob", &format!("> {command}")),
        said("bob", &format!("Never write\n{command}")),
        said("bob", &format!("{command}?")),
        said("bob", &command[..command.len() - 1]),
        said("bob", &site.read("summary")),
    ];
    assert!(!plan(&site, "comments", &words, &[]).exits(1).stdout.contains("could not be read"));
}
