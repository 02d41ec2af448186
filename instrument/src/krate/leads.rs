//! Follows each machine's state through the crate's types, and makes the fields on the way known.

use std::collections::BTreeSet;

use statecov_analysis::items::Located;
use statecov_analysis::krate::Crate;
use statecov_analysis::route::{Hop, Route, has_unknown_macro};
use statecov_analysis::signatures::Signatures;
use statecov_analysis::{syntax, variants};
use syn::Item;

use super::naming;
use crate::edit::{Layer, Plan, Purpose, labelled};
use crate::machine::Probes;
use crate::machine::path::{StatePath, reader};
use crate::names::{FIELD_NOTE, RUNTIME, hash};
use crate::writes::{Judged, Lead, Leads, Subject};

pub(super) struct Finder<'a> {
    pub krate: &'a Crate<'a>,
    pub signatures: &'a Signatures<'a>,
    pub judged: &'a Judged,
    /// See [`Options::with_history`](crate::options::Options::with_history).
    pub with_history: &'a BTreeSet<String>,
    pub leads: Leads,
    /// The fields and the methods that have been added to the source.
    pub added: BTreeSet<u64>,
}

/// The type of the variable that a state starts from.
pub(super) struct Root<'a> {
    /// From the crate's root. Empty if it is not known.
    pub path: Vec<String>,
    pub definition: Option<&'a Located<'a>>,
}

impl<'a> Finder<'a> {
    /// Gives a machine the paths that the crate's types show, and notes the fields that they start with.
    pub fn follow(&mut self, machine: &mut Probes, root: &Root<'a>, plans: &mut [Plan]) {
        let routes: Vec<Route> = machine
            .state
            .iter()
            .map(|it| Route::of(self.signatures, root.definition, &it.place))
            .collect();
        for (index, route) in routes.iter().enumerate() {
            let inputs = machine.state[index].inputs.clone();
            if route.is_packed && route.place.links.len() == route.hops.len() {
                machine.state[index] = StatePath::copied(&route.place);
            } else if !machine.state[index].is_whole() {
                let mut path = StatePath::along(route.place.clone(), route.can_get);
                path.inputs = inputs;
                path.handovers = self.handovers(machine, index, route);
                self.add_handovers(machine, &path, route, plans);
                machine.state[index] = path;
            }
            machine.is_fragile |= route.is_fragile;
            self.leads.holders.add(route.holders);
            self.leads
                .fields
                .extend(route.hops.iter().map(|it| it.name.clone()));
            let inner = route.hops.iter().skip(1);
            self.leads
                .types
                .extend(inner.filter_map(|it| it.home?.0.name()));
            if route.place.root != "self" {
                self.leads.variables.insert(route.place.root.clone());
            }
        }
        if root.path.is_empty() {
            return;
        }
        let attributes = root
            .definition
            .map_or(&[][..], |it| syntax::item_attributes(&it.item));
        let is_made_unseen = ["Default", "Clone", "Deserialize"]
            .iter()
            .any(|it| syntax::derives(attributes, it));
        let is_one_field = matches!(&machine.state[..], [only] if only.inputs.is_none())
            && !routes[0].hops.is_empty();
        machine.family = is_one_field.then(|| self.family(root, &routes[0].hops[0].name));
        machine.sees_births = is_one_field
            && !machine.transient.is_empty()
            && root.definition.is_some()
            && !is_made_unseen
            && !has_unknown_macro(attributes);
        let has_history = self.with_history.contains(&machine.name);
        for (path, route) in machine.state.iter().zip(&routes) {
            let mut lead = Lead {
                machine: machine.name.clone(),
                description: machine.description(),
                family: 0,
                owner: root.path.clone(),
                hops: route
                    .hops
                    .iter()
                    .map(|it| (it.name.clone(), it.home.and_then(|it| it.0.name())))
                    .collect(),
                subject: if is_one_field {
                    Subject::Field
                } else {
                    Subject::Instance
                },
                readers: (1..=path.plain_prefix().1)
                    .map(|links| reader(&path.walk_from(links, machine.has_names)))
                    .collect(),
                naming: machine.naming_instance(),
                state: route.state.and_then(Located::name),
                holders: route.holders,
                is_nested: route
                    .state
                    .is_some_and(|it| variants::is_nested(&self.krate.resolver, it)),
                is_listed: false,
                is_porous: false,
                is_opaque: path.is_opaque(),
                is_fragile: route.is_fragile,
                needs_births: is_one_field
                    && (machine.sees_births || has_history || route.is_behind_shared_pointer),
            };
            let Some(inputs) = &path.inputs else {
                self.add(lead, root, plans);
                continue;
            };
            lead.subject = Subject::Input;
            let is_field = |name: &&String| {
                root.definition
                    .is_none_or(|it| self.krate.resolver.field(it, name).is_some())
            };
            for name in inputs.iter().filter(is_field).collect::<Vec<_>>() {
                self.add(
                    Lead {
                        hops: vec![(name.clone(), None)],
                        ..lead.clone()
                    },
                    root,
                    plans,
                );
            }
        }
    }

    fn family(&self, root: &Root, field: &str) -> u64 {
        hash(&[self.krate.build.name, &root.path.join("::"), field])
    }

    /// Notes a lead, and has rustc list the uses of its field.
    fn add(&mut self, mut lead: Lead, root: &Root<'a>, plans: &mut [Plan]) {
        if lead.hops.is_empty() || (lead.subject == Subject::Field && lead.readers.is_empty()) {
            return;
        }
        lead.family = self.family(root, lead.field());
        let home = root
            .definition
            .and_then(|it| Some((it, self.krate.resolver.field(it, lead.field())?.0)));
        let has_macro =
            home.is_none_or(|(it, _)| has_unknown_macro(syntax::item_attributes(&it.item)));
        lead.is_porous = has_macro || self.judged.porous.contains(&lead.family);
        if let Some((owner, field)) = home.filter(|(_, it)| {
            !has_macro
                && !it
                    .attrs
                    .iter()
                    .any(|it| syntax::has_word(&it.meta, &["deprecated"]))
        }) {
            lead.is_listed = true;
            if self.added.insert(lead.family) {
                let (plan, first) = (&mut plans[owner.file], syntax::ends_of(field).0);
                // A lint that is off by default reports these, so no `deny(warnings)` in a doctest minds.
                let attribute = format!(
                    "#[deprecated(since = \"TBD\", note = \"{FIELD_NOTE}{:x}\")]",
                    lead.family
                );
                let group = plan.group(Purpose::Foundation, first.start().line);
                plan.wrap(group, Layer::Call, first.byte_range(), attribute, "");
            }
        }
        self.leads.push(lead);
    }

    /// Names a method for each later field that may be out of sight where the first is used.
    fn handovers(&self, machine: &Probes, part: usize, route: &Route) -> Vec<Option<String>> {
        let name = |(index, hop): (usize, &Hop)| {
            let (owner, field) = hop.home.filter(|_| index > 0)?;
            let is_generic = matches!(&*owner.item, Item::Struct(it) if it.generics.type_params().any(|it| syntax::has_word(&field.ty, &[&it.ident.to_string()])));
            let way = route
                .hops
                .iter()
                .map(|it| it.name.as_str())
                .collect::<Vec<_>>()
                .join(".");
            (!syntax::is_public(&field.vis) && !is_generic).then(|| {
                format!(
                    "__statecov_{:x}_{part}_{index}",
                    hash(&[&machine.name, &way])
                )
            })
        };
        route.hops.iter().enumerate().map(name).collect()
    }

    fn add_handovers(
        &mut self,
        machine: &Probes,
        path: &StatePath,
        route: &Route,
        plans: &mut [Plan],
    ) {
        for (index, (name, hop)) in path.handovers.iter().zip(&route.hops).enumerate() {
            let (Some(name), Some((owner, _)), None) = (name, hop.home, &path.inputs) else {
                continue;
            };
            let Item::Struct(it) = &*owner.item else {
                continue;
            };
            if !self
                .added
                .insert(hash(&[name, &owner.path().unwrap_or_default().join("::")]))
            {
                continue;
            }
            let (head, walk) = (
                naming::impl_head(&it.generics, &it.ident, ""),
                path.walk_from_owner(index, machine.has_names),
            );
            let methods = format!(
                "{head} {{ #[doc(hidden)] #[inline(always)] pub fn {name}_owner(&self) -> &Self {{ self }} \
                 #[doc(hidden)] pub fn {name}(&self, __statecov_out: &mut {RUNTIME}::name::Name) {{ let __statecov_root = self; {} }} }}",
                labelled(&machine.name, &walk)
            );
            naming::append(
                &mut plans[owner.file],
                Purpose::Step,
                syntax::ends_of(it).1,
                &it.attrs,
                &[methods],
            );
        }
    }
}
