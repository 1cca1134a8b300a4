//! The comment on a pull request or a merge request. Stubs stand for `gh` and `curl`, and need `jq`.

use capi_check_tests::{Outcome, Run};

use super::{Site, write};

/// Keeps the comments in the file `comments`, one JSON object a line, and the methods that wrote in `calls`.
const GH: &str = r#"
[[ $GH_HOST == git.example.invalid ]] || exit 9
case $2 in
  user) [[ $KIND == User ]] && echo ada || { echo '{"message": "Forbidden"}'; exit 1; } ;;
  --paginate) jq --slurp "$5" comments ;;
  *) [[ -z $FORBIDDEN ]] || exit 1
     echo "$4 $5" >>calls
     jq -nc --rawfile body "${7#body=@}" '{id: 7, $body, user: {login: "ada", type: env.KIND}}' >comments ;;
esac"#;

const CURL: &str = r#"
[[ $(cat) == "PRIVATE-TOKEN: sesame" && $* != *sesame* ]] || exit 22
case ${!#} in
  */user) echo '{"id": 3}' ;;
  *\&page=1) jq -n '[range(100) | {id: ., body: "words", author: {id: 3}}]' ;;
  *\&page=2) jq --slurp . comments ;;
  *) echo "$7 ${10}" >>calls
     jq -nc --rawfile body "${9#body@}" '{id: 700, $body, author: {id: 3}}' >comments ;;
esac"#;

fn site() -> Site {
    let site = Site::new();
    site.stub("gh", GH);
    site.stub("curl", CURL);
    write(&site.at("comments"), "");
    write(&site.at("plan.md"), "the plan");
    site
}

fn comment(site: &Site, variables: &[(&str, &str)]) -> Outcome {
    let mut command = site.script("action/comment", ".");
    command.envs([("GITHUB_SERVER_URL", "https://git.example.invalid"), ("GITHUB_REPOSITORY", "o/r")]);
    command.envs(["GITHUB_WORKFLOW", "GITHUB_JOB", "SUBJECT", "GH_TOKEN"].map(|name| (name, "any")));
    command.envs([("MARKDOWN", "plan.md"), ("PULL_REQUEST", "1"), ("READ_ONLY", "false"), ("KIND", "Bot")]);
    command.envs(variables.iter().copied()).run()
}

#[test]
fn a_job_keeps_one_comment_with_either_kind_of_token() {
    for kind in ["Bot", "User"] {
        let site = site();
        for subject in ["prod", "prod", "staging"] {
            comment(&site, &[("KIND", kind), ("SUBJECT", subject)]).exits(0);
        }
        let (new, edit) = ("POST repos/o/r/issues/1/comments\n", "PATCH repos/o/r/issues/comments/7\n");
        assert_eq!(site.read("calls"), [new, edit, new].concat(), "{kind}");
        assert!(site.read("comments").contains("the plan"));
    }
}

#[test]
fn a_refused_comment_fails_only_a_job_that_could_have_the_right() {
    let site = site();
    assert!(comment(&site, &[("FORBIDDEN", "1"), ("READ_ONLY", "true")]).exits(0).stdout.contains("::notice::"));
    assert!(comment(&site, &[("FORBIDDEN", "1")]).exits(2).stdout.contains("pull-requests: write"));
}

#[test]
fn a_merge_request_keeps_one_note_which_never_outlives_its_plan() {
    let site = site();
    for (token, file) in [("", "plan.md"), ("sesame", "plan.md"), ("sesame", "unwritten.md")] {
        let mut command = site.script("gitlab/comment", ".");
        command.envs([("CI_API_V4_URL", "api"), ("CI_JOB_NAME", "plan"), ("GITLAB_TOKEN", token)]);
        command.envs([("CI_MERGE_REQUEST_PROJECT_ID", "5"), ("CI_MERGE_REQUEST_IID", "1")]).arg(file).run().exits(0);
    }
    let notes = "api/projects/5/merge_requests/1/notes";
    assert_eq!(site.read("calls"), format!("POST {notes}\nPUT {notes}/700\n"));
    assert!(site.read("comments").contains("could not run"));
}
