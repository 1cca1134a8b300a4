//! Renderers that fail, hang or never stop printing.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use super::*;

fn render(repository: &Repository, script: &str, more: &[&str]) -> Outcome {
    repository.plugin().args(["plan", "--base-ref", "HEAD", "--render", script]).args(more).run()
}

#[test]
fn a_failure_gives_the_side_and_the_message_as_text() {
    let repository = Repository::of(&OVERLAY);
    repository.edit("prod/kustomization.yaml", "../base", "../bass");
    assert_refused(repository.plan("-k prod"), &["prod in the work tree", "../bass"]);
    commit(&repository.top);
    repository.edit("prod/kustomization.yaml", "../bass", "../base");
    assert_refused(repository.plan("-k prod"), &["prod at HEAD", "HEAD:bass", "the last commit that renders"]);

    let coloured = render(&repository, r"printf '\033[31mno\033]0;title\007 luck' >&2; exit 3", &[]);
    assert!(!coloured.stderr.contains(['\x1b', '\x07']));
    assert_refused(coloured, &["no luck", "exit status: 3"]);
    assert_refused(render(&repository, "false | cat base/cluster.yaml", &[]), &["exit status: 1"]);
    assert_refused(render(&repository, "true", &[]), &["prints no Kubernetes object"]);
    assert_eq!(repository.leftovers(), 0);
}

#[test]
fn endless_output_is_refused() {
    let validate = Repository::of(&OVERLAY).run("validate --render yes");
    assert_refused(validate, &["more than the limit of 256 MiB"]);
}

/// Runs the plugin on a renderer whose child holds a pipe open, and returns once that child is gone too.
fn outlasting(repository: &Repository, more: &[&str], meanwhile: impl FnOnce(u32)) -> Option<i32> {
    let pipe = repository.home.path().join("pipe");
    Command::new("mkfifo").arg(&pipe).run().exits(0);
    // Only the base hangs, so that its folder exists by then.
    let script =
        format!("[ -d .git ] || {{ (echo started; sleep 3600) > {} & wait; }}; cat base/cluster.yaml", pipe.display());
    let mut plan = repository.plugin();
    plan.args(["plan", "--base-ref", "HEAD", "--render", &script]).args(more).stderr(Stdio::null());
    let mut plugin = plan.spawn().unwrap();
    let mut pipe = BufReader::new(fs::File::open(pipe).unwrap());
    pipe.read_line(&mut String::new()).unwrap();
    meanwhile(plugin.id());
    pipe.read_to_end(&mut Vec::new()).unwrap();
    plugin.wait().unwrap().code()
}

#[test]
fn the_time_limit_and_signals_stop_all_that_a_renderer_started() {
    let slow = Repository::of(&OVERLAY);
    assert_eq!(outlasting(&slow, &["--render-timeout", "3s"], |_| ()), Some(2));
    assert_eq!(slow.leftovers(), 0);
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let interrupted = Repository::of(&OVERLAY);
        let interrupt = |id| _ = Command::new("sh").args(["-c", &format!("kill -{signal} {id}")]).run().exits(0);
        assert_eq!((outlasting(&interrupted, &[], interrupt), interrupted.leftovers()), (Some(status), 0));
    }
}
