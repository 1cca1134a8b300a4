use super::*;

/// The Machines got their bootstrap data at minute 10, and a healthy Node at this time of their first day.
fn up_at(state: &Objects, machines: &str, time: &str) -> Objects {
    let condition = |name: &str, time: &str| json!({"type": name, "status": "True", "lastTransitionTime": format!("2030-01-01T{time}Z")});
    let conditions = json!([condition("BootstrapConfigReady", "00:10:00"), condition("NodeHealthy", time)]);
    state.set(&format!("Machine/{machines}"), "status.conditions", conditions)
}

fn minutes(state: &Objects) -> Option<(u64, u64)> {
    let report = against(state, &rotated(&plain()));
    assert_eq!(totals(&report).rounds, Some(4));
    totals(&report).duration.map(|time| (time.min_seconds / 60, time.max_seconds / 60))
}

#[test]
fn a_duration_comes_from_the_owners_machines_or_else_the_clusters() {
    let state = up_at(&plain().running(), "plane-0", "00:30:00");
    assert_eq!(minutes(&state), Some((80, 80)));
    assert_eq!(minutes(&up_at(&up_at(&state, "web-0", "00:12:00"), "web-1", "00:15:00")), Some((8, 20)));
}

#[test]
fn without_evidence_there_are_rounds_and_no_time() {
    let state = plain().running();
    assert_eq!(minutes(&state), None);
    assert_eq!(minutes(&up_at(&state, "web-", "00:10:01")), None, "a status that was written anew");
    assert_eq!(minutes(&up_at(&state, "web-", "20:00:00")), None, "a Node that recovered later");
    assert_eq!(totals(&between(&plain(), &rotated(&plain()))).duration, None);
}
