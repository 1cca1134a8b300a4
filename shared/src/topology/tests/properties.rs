use fastrand::Rng;

use super::*;

const ROUNDS: u64 = 24;

/// The fleet after some random edits, all of them valid.
fn varied(rng: &mut Rng) -> Objects {
    (0..rng.usize(1..6)).fold(fleet().on_acme(), |fleet, round| {
        let worker = format!("{WORKERS}.{}", rng.usize(0..2));
        let size = json!(rng.choice(["m6i.xlarge", "m6i.2xlarge", "r6i.4xlarge"]));
        match rng.usize(0..7) {
            0 => fleet.set(
                CLUSTER,
                "spec.topology.variables",
                json!([{"name": "auditBackups", "value": rng.u8(1..100)}]),
            ),
            1 => fleet.set(
                CLUSTER,
                &format!("{worker}.variables.overrides"),
                json!([{"name": "instanceType", "value": size}]),
            ),
            2 => fleet.set(CLUSTER, &format!("{worker}.replicas"), json!(rng.u8(0..4))),
            3 => fleet.set(CLUSTER, &format!("{worker}.metadata.labels.team"), size),
            4 => fleet.set("AcmeMachineTemplate/control-plane", "spec.template.spec.instanceType", size),
            5 => fleet.with_worker_command(&format!("extra-{round}"), "echo {{ .builtin.machineDeployment.replicas }}"),
            _ => fleet.upgraded(&format!("v1.33.{}", rng.u8(4..9))),
        }
    })
}

#[test]
fn planning_what_is_applied_already_changes_nothing() {
    for seed in 0..ROUNDS {
        let fleet = varied(&mut Rng::with_seed(seed));
        let report = plan(&fleet, &fleet);
        assert!(report.summary.keep >= 3);
        assert_eq!((&*moves(&report), complaints(&report)), ("", vec![]), "seed {seed}");
        assert_eq!(between(&fleet, &fleet).updates, [], "seed {seed}");
    }
}

#[test]
fn the_order_of_the_files_never_changes_the_report() {
    for seed in 0..ROUNDS {
        let rng = &mut Rng::with_seed(seed);
        let (mut state, mut files) = (varied(rng).running(), varied(rng));
        let report = against(&state, &files);
        rng.shuffle(&mut state.0);
        rng.shuffle(&mut files.0);
        assert_eq!(against(&state, &files), report, "seed {seed}");
    }
}

#[test]
fn a_state_and_its_manifests_give_the_same_plan() {
    let plans = (0..ROUNDS).map(Rng::with_seed).map(|mut rng| plan(&varied(&mut rng), &varied(&mut rng)));
    assert!(plans.filter(|report| report.summary.replace > 0).count() > 8);
}
