//! Lists kinds side by side, then the kinds that their objects refer to, until nothing is left.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use capi_check_schema::syntax::is_dns_label;
use futures::future::{join_all, try_join_all};
use rayon::prelude::*;

use super::wanted::Wanted;
use super::{Denial, Error, Lookup, Purpose, Resource, Scope, Source, discover, references};
use crate::base::kinds::{self, Kind};
use crate::load::coverage::{Gap, KindName, Need};
use crate::load::manifest::Object;

/// Past this many, one list of the whole cluster is cheaper than one for each namespace.
const NAMESPACES_LISTED_SINGLY: usize = 8;

/// What was read, and what could not be.
#[derive(Default)]
pub(super) struct Found {
    pub objects: Vec<Arc<Object>>,
    pub gaps: Vec<Gap>,
}

pub(super) struct Reader<'a> {
    pub source: &'a dyn Source,
    pub scope: Scope<'a>,
    /// Each in its namespace.
    pub files: &'a [Arc<Object>],
    pub served: &'a [Resource],
    pub found: Found,
    /// One version is read of each kind.
    chosen: BTreeMap<KindName, Resource>,
    /// Each list that was tried, with the server's refusal if there was one.
    tried: BTreeMap<(KindName, Option<String>), Vec<Denial>>,
}

type Listed = Result<Vec<Arc<Object>>, Error>;

impl Found {
    pub fn extend(&mut self, more: Self) {
        self.objects.extend(more.objects);
        self.gaps.extend(more.gaps);
    }

    /// For what a check can do without: a refusal is a gap, and any other failure is still an error.
    pub fn unless_forbidden(read: Listed, gap: Gap) -> Result<Self, Error> {
        match read {
            Err(Error::Forbidden(_)) => Ok(Self { objects: Vec::new(), gaps: vec![gap] }),
            read => Ok(Self { objects: read?, gaps: Vec::new() }),
        }
    }
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a dyn Source, scope: Scope<'a>, files: &'a [Arc<Object>], served: &'a [Resource]) -> Self {
        let (found, chosen, tried) = Default::default();
        Self { source, scope, files, served, found, chosen, tried }
    }

    /// The kinds that were listed wherever they were wanted.
    pub fn listed_kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        let refused: BTreeSet<_> = self.tried.iter().filter(|(_, it)| !it.is_empty()).map(|((it, _), _)| it).collect();
        self.chosen.keys().filter(move |kind| !refused.contains(kind)).map(KindName::kind)
    }

    pub fn chosen(&self) -> impl Iterator<Item = &Resource> {
        self.chosen.values()
    }

    /// Reads these and the manifests' kinds, and follows references. Every missing right is named in one error.
    pub async fn read_with_references(&mut self, first: Vec<Wanted>) -> Result<(), Error> {
        // Kinds that no reference is known for yet wait their turn, so that references decide their version.
        let (mut wanted, mut later): (Vec<_>, Vec<_>) =
            first.into_iter().partition(|it| it.kind.kind().group == kinds::CORE_GROUP);
        let own = self.files.iter().filter(|object| object.group_kind().is_cluster_api());
        let counterparts = own.map(|it| Wanted::new(it.group_kind(), Some(it.namespace()), None).at(it.api_version()));
        wanted.extend(counterparts.chain(self.references(self.files)));

        let mut denials = Vec::new();
        while !wanted.is_empty() {
            let objects = self.read(&wanted).await?;
            denials.extend(wanted.iter().flat_map(|wanted| self.account_for(wanted)).collect::<Vec<_>>());
            wanted = self.references(&objects);
            wanted.append(&mut later);
            self.found.objects.extend(objects);
        }
        denials.sort();
        denials.dedup();
        if denials.is_empty() { Ok(()) } else { Err(Error::Forbidden(denials)) }
    }

    /// The objects of a kind in all namespaces, which do not become a part of the state. `None` if that is forbidden.
    pub async fn look_everywhere(&self, kind: Kind<'_>) -> Result<Option<Vec<Arc<Object>>>, Error> {
        let Some(resource) = self.chosen.get(&kind.into()) else { return Ok(Some(Vec::new())) };
        match self.list(resource, None).await {
            Err(Error::Forbidden(_)) => Ok(None),
            listed => listed.map(Some),
        }
    }

    /// Classes' references come first, since the topology controller works in their versions.
    fn references(&self, objects: &[Arc<Object>]) -> Vec<Wanted> {
        let (classes, others): (Vec<_>, Vec<_>) = objects.iter().partition(|object| object.is(kinds::CLUSTER_CLASS));
        let of = |objects: Vec<&Arc<Object>>| -> BTreeSet<_> {
            objects.into_par_iter().flat_map_iter(|object| references::of(object)).collect()
        };
        let relaxed = |wanted: Wanted| match self.scope.purpose {
            Purpose::Admission if wanted.kind.kind() != kinds::CLUSTER_CLASS => {
                Wanted { need: Some(Need::Admission), ..wanted }
            }
            _ => wanted,
        };
        of(classes).into_iter().chain(of(others).into_iter().map(relaxed)).collect()
    }

    async fn read(&mut self, wanted: &[Wanted]) -> Listed {
        let mut lists: BTreeMap<KindName, BTreeSet<Option<String>>> = BTreeMap::new();
        for wanted in wanted {
            let Some(resource) = self.choose(wanted).await? else { continue };
            let namespace = if resource.namespaced { wanted.namespace.clone() } else { None };
            if namespace.as_deref().is_none_or(is_dns_label) && self.attempt(wanted).is_none() {
                lists.entry(wanted.kind.clone()).or_default().insert(namespace);
            }
        }
        let answers = lists.iter().map(|(kind, namespaces)| self.list_in(&self.chosen[kind], namespaces));
        let answers = try_join_all(answers).await?;

        let mut objects = Vec::new();
        for (kind, answers) in lists.into_keys().zip(answers) {
            for (namespace, answer) in answers {
                let denials = match answer {
                    Err(Error::Forbidden(denials)) => denials,
                    answer => answer.map(|listed| objects.extend(listed)).map(|()| Vec::new())?,
                };
                self.tried.insert((kind.clone(), namespace), denials);
            }
        }
        Ok(objects)
    }

    /// Cluster API's own kinds are read as its controllers read them, and a provider's in the version first named.
    async fn choose(&mut self, wanted: &Wanted) -> Result<Option<Resource>, Error> {
        let kind = wanted.kind.kind();
        // A reference may name any kind. One to a built-in kind is a mistake, and must not make us list Secrets.
        if !self.chosen.contains_key(&wanted.kind) && kind.group.contains('.') {
            let is_own = kind.group == kinds::CORE_GROUP || kind.name.starts_with("Kubeadm");
            let api_version = if is_own { format!("{}/v1beta2", kind.group) } else { wanted.api_version.clone() };
            let resource = discover(self.source, kind, Some(&api_version)).await?;
            self.chosen.extend(resource.map(|resource| (wanted.kind.clone(), resource)));
        }
        Ok(self.chosen.get(&wanted.kind).cloned())
    }

    /// How the list that covers `wanted` went, if it was tried.
    fn attempt(&self, wanted: &Wanted) -> Option<&Vec<Denial>> {
        [None, wanted.namespace.clone()].into_iter().find_map(|place| self.tried.get(&(wanted.kind.clone(), place)))
    }

    /// Records a refusal as a gap, or gives it back when nothing can be said without the objects.
    fn account_for(&mut self, wanted: &Wanted) -> Vec<Denial> {
        let denials = self.attempt(wanted).cloned().unwrap_or_default();
        let Some(need) = wanted.need.filter(|_| !denials.is_empty()) else { return denials };
        self.found.gaps.push(Gap::new(need, wanted.kind.kind(), wanted.namespace.as_deref()));
        Vec::new()
    }

    async fn list_in(
        &self,
        resource: &Resource,
        namespaces: &BTreeSet<Option<String>>,
    ) -> Result<Vec<(Option<String>, Listed)>, Error> {
        if namespaces.contains(&None) {
            return Ok(vec![(None, self.list(resource, None).await)]);
        }
        if namespaces.len() > NAMESPACES_LISTED_SINGLY {
            match self.list(resource, None).await {
                // The user may well have rights in each of the namespaces.
                Err(Error::Forbidden(_)) => {}
                everything => return Ok(by_namespace(everything?, namespaces)),
            }
        }
        let lists = join_all(namespaces.iter().map(|namespace| self.list(resource, namespace.as_deref()))).await;
        Ok(namespaces.iter().cloned().zip(lists).collect())
    }

    async fn list(&self, resource: &Resource, namespace: Option<&str>) -> Listed {
        self.source.find(Lookup::list(resource, namespace)).await
    }
}

fn by_namespace(objects: Vec<Arc<Object>>, namespaces: &BTreeSet<Option<String>>) -> Vec<(Option<String>, Listed)> {
    let mut groups: BTreeMap<_, _> = namespaces.iter().flatten().map(|name| (name.as_str(), Vec::new())).collect();
    for object in objects {
        if let Some(group) = groups.get_mut(object.namespace()) {
            group.push(object);
        }
    }
    groups.into_iter().map(|(namespace, objects)| (Some(namespace.into()), Ok(objects))).collect()
}
