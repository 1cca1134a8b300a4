//! Who sizes a provider's pool, within which bounds, and how fast its nodes are replaced.

use serde_json::Value;

use super::owner_plan::Limits;
use super::provider_edits::ProviderView;
use crate::base::kinds::MACHINE_POOL;
use crate::load::owners::{Amount, MachineOwner};
use crate::load::provider_tables::{Comparison, Side};
use crate::load::request::providers::FieldPattern;
use crate::report::Size;

/// With any value but `false`, something outside Cluster API sets the replicas.
const MANAGED_BY: &str = "cluster.x-k8s.io/replicas-managed-by";

#[derive(Clone, Copy)]
pub(super) struct Sizing {
    pub bounds: Option<Size>,
    /// The provider then writes over the replicas, so that an edit to them is undone.
    pub is_autoscaled: bool,
}

pub(super) fn is_managed_outside(owner: &MachineOwner) -> bool {
    owner.resource.annotation(MANAGED_BY).is_some_and(|manager| manager != "false")
}

impl Sizing {
    /// Before and after the change.
    pub fn of(provider: Option<&ProviderView>, before: &MachineOwner, after: &MachineOwner) -> [Self; 2] {
        let table = provider.and_then(|it| Some((&it.comparison, it.comparison.table.rules.size.as_ref()?)));
        [(Side::Old, before), (Side::New, after)].map(|(side, owner)| {
            let is_annotated = owner.kind() == MACHINE_POOL && is_managed_outside(owner);
            let Some((comparison, size)) = table else { return Self { bounds: None, is_autoscaled: is_annotated } };
            let number = |field| usize::try_from(comparison.get(side, field)?.as_u64()?).ok();
            let bounds = number(&size.max).map(|max| Size { min: number(&size.min).unwrap_or(0).min(max), max });
            let by_cloud = size.autoscaled_if.as_ref().is_some_and(|tests| comparison.holds(side, tests) == Some(true));
            Self { bounds, is_autoscaled: is_annotated || by_cloud }
        })
    }

    /// The sizes that it may have reached.
    pub fn range(self) -> Option<Size> {
        self.bounds.filter(|_| self.is_autoscaled)
    }
}

/// `None` when the table does not say.
pub(super) fn limits(comparison: &Comparison, nodes: usize) -> Option<Limits> {
    let pace = comparison.table.rules.pace.as_ref()?;
    let value = |field: &Option<FieldPattern>| field.as_ref().and_then(|field| comparison.get(Side::New, field));
    let amount = |field| value(field).and_then(Amount::read);
    let percent = |field| value(field).and_then(Value::as_u64).map(|percent| percent.min(200) as usize);
    let hundredths = |amount| match amount {
        Amount::Count(count) => usize::saturating_mul(count, 100),
        Amount::Percent(percent) => percent.saturating_mul(nodes),
    };
    let share = |percent: usize| (percent * nodes).div_ceil(100);

    let surge = amount(&pace.surge).map(|it| hundredths(it).div_ceil(100));
    let surge = surge.or(percent(&pace.max_healthy_percent).map(|most| share(most.saturating_sub(100))));
    let unavailable = (amount(&pace.unavailable).map(|it| hundredths(it) / 100))
        .or(percent(&pace.unavailable_percent).map(share))
        .or(percent(&pace.min_healthy_percent).map(|least| share(100usize.saturating_sub(least))));
    let surge = surge.or(Some(pace.default_surge).filter(|surge| *surge > 0));
    if surge.is_none() && unavailable.is_none() {
        return None;
    }
    let surge = surge.unwrap_or(0).min(nodes);
    Some(Limits { surge, unavailable: unavailable.unwrap_or(0).max(usize::from(surge == 0)).min(nodes) })
}
