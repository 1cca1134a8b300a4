use fastrand::Rng;

use super::*;
use crate::base::labels::{DEFER_UPGRADE, PAUSED, UPGRADE_CONCURRENCY};
use crate::report::{Action, Owner};

const ROUNDS: u64 = 32;

fn varied(rng: &mut Rng) -> Objects {
    (0..rng.usize(0..5)).fold(chain(), |fleet, _| {
        let worker = |rng: &mut Rng, field: &str| format!("{WORKERS}.{}.{field}", rng.usize(0..2));
        match rng.usize(0..8) {
            0 | 1 => fleet.set(CLUSTER, &worker(rng, "replicas"), json!(rng.usize(0..6))),
            2 => fleet.set(CLUSTER, &worker(rng, "rollout.strategy"), surging(rng.usize(0..4), rng.usize(1..3))),
            3 => {
                let hold = if rng.bool() { DEFER_UPGRADE } else { PAUSED };
                fleet.set(CLUSTER, &worker(rng, "metadata.annotations"), json!({hold: ""}))
            }
            4 => fleet.set(CLUSTER, "metadata.annotations", json!({UPGRADE_CONCURRENCY: "2"})),
            5 => fleet.set(CLUSTER, "spec.topology.controlPlane.replicas", json!(1 + 2 * rng.usize(0..3))),
            6 => {
                fleet.set(CLUSTER, &format!("{WORKERS}.2"), json!({"name": "extra", "class": "general", "replicas": 2}))
            }
            _ => fleet.set("KubeadmConfigTemplate/", "spec.template.spec.postKubeadmCommands", json!(["sync"])),
        }
    })
}

fn check_owner(report: &Report, owner: &Owner) {
    let verdicts =
        |action| report.machines.iter().filter(|it| it.owner.name == owner.name && it.action == action).count();
    let (replace, delete) = (verdicts(Action::Replace), verdicts(Action::Delete));
    let own: Vec<_> = report.timeline.iter().filter(|step| step.owner.name == owner.name).collect();
    let sum = |count: fn(&Step) -> usize| own.iter().map(|step| count(step)).sum::<usize>();
    assert!(own.is_sorted_by(|a, b| a.stage < b.stage), "an owner takes one step at a time");
    assert_eq!(sum(|step| step.held), verdicts(Action::Held));
    assert_eq!(sum(|step| step.create) + delete, sum(|step| step.delete) + owner.create, "it ends at its size");

    // One step has the verdicts. Any other only replaces again.
    let mut rest = own.iter().filter(|step| !step.may_be_cut_short);
    let first = rest.next().map_or((0, 0, 0), |step| (step.create, step.delete, step.unknown));
    assert_eq!(first, (replace + owner.create, replace + delete, verdicts(Action::Unknown)));
    assert!(rest.all(|step| step.create == step.delete && step.create <= replace + owner.create));
}

#[test]
fn the_stages_add_up_to_the_verdicts() {
    let (mut staged, mut repeated, mut held) = (0, 0, 0);
    for seed in 0..ROUNDS {
        let rng = &mut Rng::with_seed(seed);
        let (from, to) = (varied(rng), at(&varied(rng), VERSIONS[rng.usize(0..VERSIONS.len())]));
        let report = if seed % 2 == 0 { between(&from, &to) } else { against(&from.running(), &to) };
        report.owners.iter().for_each(|owner| check_owner(&report, owner));

        let (summary, all) = (report.summary, &report.timeline);
        assert_eq!(summary.provision, all.iter().map(|step| step.create).sum::<usize>(), "seed {seed}");
        assert!(summary.provision >= summary.replace + summary.create, "seed {seed}");
        assert!(summary.extra_hosts >= summary.create, "seed {seed}");
        assert!(summary.lower_bound || summary.unknown == 0, "seed {seed}");
        let last = all.last().map_or(0, |step| step.stage);
        for stage in 1..=last {
            let side_by_side: Vec<_> = all.iter().filter(|it| it.stage == stage).map(|it| it.extra_hosts).collect();
            assert!(!side_by_side.is_empty(), "seed {seed}: stage {stage} is empty");
            assert!(side_by_side.iter().sum::<usize>() <= summary.extra_hosts, "seed {seed}: stage {stage}");
        }
        staged += usize::from(last > 1);
        repeated += usize::from(summary.provision > summary.replace + summary.create);
        held += usize::from(summary.held > 0);
    }
    assert!(staged > 8 && repeated > 4 && held > 0, "{staged} {repeated} {held}");
}
