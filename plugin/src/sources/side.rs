//! All the sources of one side, with their variables filled in.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use capi_check::gitops::ApplierKind;
use capi_check::{Manifests, Object};
use rayon::prelude::*;
use regex::regex;

use super::appliers;
use super::part::{Maker, Part};
use super::render::{Rendered, render};
use super::tree::Tree;
use super::variables::{Missing, Values, substitute};
use super::{Recipe, Source, follow};
use crate::files::git::Origin;
use crate::files::{passed_over, real_path};

/// The index of a source, and of one of its parts.
type PartIndex = (usize, usize);
/// Each object by its kind and name, as its part and its index there.
type ByName = HashMap<(String, String), Vec<(PartIndex, usize)>>;

pub(super) struct Side<'a> {
    pub tree: Tree<'a>,
    pub recipe: &'a Recipe,
    /// In the order of the recipe's.
    pub sources: Vec<Rendered>,
    by_name: OnceLock<ByName>,
    origin: OnceLock<Origin>,
}

/// The values that a part is applied with.
struct Filling {
    values: Values,
    missing: Missing,
    /// The Flux Kustomization that has them.
    flux: Option<String>,
}

pub(super) fn render_all(recipe: &Recipe, tree: Tree) -> Result<Vec<Rendered>> {
    let sources: Vec<_> = recipe.sources.par_iter().map(|source| render(source, tree, recipe)).collect();
    sources.into_iter().collect()
}

pub(super) fn has_applier(sources: &[Rendered]) -> bool {
    let mut objects = sources.iter().flat_map(|source| &source.parts).flat_map(Part::objects);
    objects.any(|(_, object)| ApplierKind::of(object).is_some())
}

impl<'a> Side<'a> {
    pub fn new(recipe: &'a Recipe, tree: Tree<'a>, sources: Vec<Rendered>) -> Result<Self> {
        let mut side = Self { tree, recipe, sources, by_name: OnceLock::new(), origin: OnceLock::new() };
        let given = recipe.variables.read(tree)?;
        for at in 0..recipe.sources.len() {
            follow::follow(&mut side, at, given.as_ref())?;
        }
        let mut fillings = side.fillings(given);
        let mut sources = side.sources;
        for (at, source) in sources.iter_mut().enumerate() {
            let parts = std::mem::take(&mut source.parts).into_iter().enumerate();
            let parts: Vec<_> = parts.map(|(index, part)| (part, fillings.remove(&(at, index)))).collect();
            let filled: Vec<_> = parts.into_par_iter().map(|(part, fillings)| fill(part, fillings)).collect();
            let filled = filled.into_iter().collect::<Result<Vec<_>>>();
            source.parts = filled.map_err(|error| tree.failure("substitute", &error))?.into_iter().flatten().collect();
        }
        Ok(Self { tree, recipe, sources, by_name: OnceLock::new(), origin: side.origin })
    }

    /// The repository that appliers are followed in.
    pub fn origin(&self) -> &Origin {
        let start = self.recipe.sources.iter().find_map(|source| match source {
            Source::Flux(path) | Source::ArgoCd(path) => Some(&**path),
            _ => None,
        });
        self.origin.get_or_init(|| Origin::around(start.unwrap_or(Path::new("."))))
    }

    /// The user's variables reach every part. Those of a Flux Kustomization reach the parts under its path.
    fn fillings(&self, given: Option<Values>) -> HashMap<PartIndex, Vec<Filling>> {
        let mut appliers = appliers::all_of(self);
        appliers.retain(|applier| applier.kind == ApplierKind::Kustomization && applier.unseen.is_none());
        let variables: Vec<_> = appliers.iter().map(|applier| applier.variables(self)).collect();
        let mut fillings = HashMap::new();
        let has_variables = |part: &Part| part.text.as_ref().is_some_and(|text| regex!(r"\$[${]").is_match(text));
        // Flux has substituted in these.
        let is_flux = |source: usize| matches!(self.recipe.sources[source], Source::Flux(_));
        for (index, part) in self.indexed_parts().filter(|((at, _), part)| has_variables(part) && !is_flux(*at)) {
            let place = part.place().filter(|_| !appliers.is_empty()).map(real_path).unwrap_or_default();
            let nearest = appliers.iter().filter_map(|applier| applier.depth_over(&place)).max();
            let mut of_part = Vec::new();
            for (applier, variables) in appliers.iter().zip(&variables) {
                if let Some((values, missing)) = variables
                    && nearest.is_some()
                    && applier.depth_over(&place) == nearest
                {
                    let flux = Some(applier.object.name().into());
                    let mut filling = Filling { values: values.clone(), missing: *missing, flux };
                    if let Some(given) = &given {
                        filling.values.extend(given.clone());
                        filling.missing = Missing::Fails;
                    }
                    of_part.push(filling);
                }
            }
            if of_part.is_empty() {
                of_part.extend(given.clone().map(|values| Filling { values, missing: Missing::Fails, flux: None }));
            }
            if !of_part.is_empty() {
                fillings.insert(index, of_part);
            }
        }
        fillings
    }

    pub fn source_mut(&mut self, index: usize) -> &mut Rendered {
        self.by_name.take();
        &mut self.sources[index]
    }

    /// The values that went into the manifests and must be withheld.
    pub fn secrets(&self) -> impl Iterator<Item = &String> {
        let used = self.parts().flat_map(|part| &part.substitutions.uses).map(|it| &it.variable);
        let of_flux = self.sources.iter().flat_map(|source| &source.secrets);
        used.filter(|variable| variable.is_secret).map(|variable| &variable.value).chain(of_flux)
    }

    fn indexed_parts(&self) -> impl Iterator<Item = (PartIndex, &Part)> {
        let sources = self.sources.iter().enumerate();
        sources.flat_map(|(at, source)| source.parts.iter().enumerate().map(move |(index, part)| ((at, index), part)))
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.sources.iter().flat_map(|source| &source.parts)
    }

    pub fn named<'s>(&'s self, kind: &str, name: &str) -> impl Iterator<Item = (&'s Part, &'s Object)> + use<'s, 'a> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            for (index, part) in self.indexed_parts() {
                for (at, object) in part.manifests.objects().iter().enumerate() {
                    by_name.entry((object.kind().into(), object.name().into())).or_default().push((index, at));
                }
            }
            by_name
        });
        by_name.get(&(kind.into(), name.into())).into_iter().flatten().map(|&((source, part), object)| {
            let part = &self.sources[source].parts[part];
            (part, &*part.manifests.objects()[object])
        })
    }

    /// The real paths of the files that went into a renderer, or gave variables.
    pub fn rendered_files(&self) -> HashSet<PathBuf> {
        let inputs = self.parts().flat_map(Part::inputs).map(|file| file.place.clone());
        inputs.chain(self.recipe.variables.files.iter().map(|path| real_path(&self.tree.locate(path)))).collect()
    }

    /// The objects, and a warning for each file that a search passed over and `is_named` picks by its source and key.
    pub fn manifests(&self, is_named: impl Fn(&Path, &Path) -> bool) -> Manifests {
        let mut candidates = Vec::new();
        for source in &self.sources {
            let Some((path, place)) = &source.folder else { continue };
            let is_wanted = |below: &Path| !self.recipe.exclusions.has_file(path, below) && is_named(path, below);
            candidates.extend(passed_over::candidates(place, is_wanted));
        }
        let read = self.parts().filter_map(Part::place).map(PathBuf::from).chain(self.rendered_files());
        let warnings = passed_over::warnings(candidates, read, |place| self.tree.name_of(place));
        self.parts().map(|part| part.manifests.clone()).chain([warnings]).collect()
    }
}

/// One copy of a part for each different outcome: several Flux Kustomizations may apply one template.
fn fill(mut part: Part, fillings: Option<Vec<Filling>>) -> Result<Vec<Part>> {
    let (Some(fillings), Some(template)) = (fillings, part.text.clone()) else { return Ok(vec![part]) };
    let (mut copies, mut seen) = (Vec::new(), HashSet::new());
    for Filling { values, missing, flux } in fillings {
        // Flux substitutes in what Kustomize prints, which has no needless quotes.
        let quoted = regex!(r#"(?m)([:-] )["'](\$\{[^"'{} ]+\})["']( *\r?)$"#);
        let is_unprinted = flux.is_some() && matches!(part.maker, Maker::Author(_));
        let template = if is_unprinted { quoted.replace_all(&template, "$1$2$3") } else { template.as_str().into() };
        let (text, substitutions) = substitute(&part.name, &template, &values, missing)?;
        if seen.is_empty() {
            seen.insert(text.clone());
            part.rewrite(text, substitutions);
        } else if seen.insert(text.clone()) {
            let mut copy = part.copy_named(format!("{} <{}>", part.name, flux.unwrap_or_default()));
            copy.rewrite(text, substitutions);
            copies.push(copy);
        }
    }
    Ok([part].into_iter().chain(copies).collect())
}
