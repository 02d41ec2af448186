//! Plans each machine's probes across the crate.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Span;
use quote::ToTokens;
use statecov_analysis::cfg::is_test_code;
use statecov_analysis::declaration::{Declared, Method};
use statecov_analysis::function::{Function, functions, parameter};
use statecov_analysis::items::Located;
use statecov_analysis::krate::Crate;
use statecov_analysis::objects::Objects;
use statecov_analysis::parts::Part;
use statecov_analysis::place::Place;
use statecov_analysis::route::Holders;
use statecov_analysis::signatures::Signatures;
use statecov_analysis::state_types::{self, Qualified};
use statecov_analysis::types::{held, referent, type_name};
use statecov_analysis::{syntax, variants};
use syn::Item;

use super::hosts::Hosts;
use super::leads::{Finder, Root};
use super::naming;
use super::planned::{Fault, Planned, Request};
use crate::cover::marker;
use crate::edit::{Plan, Purpose, labelled};
use crate::machine::{InModule, Probes, Surroundings, waits};
use crate::map::Region;
use crate::names::RUNTIME;
use crate::unit::Unmeasured;
use crate::writes::{self, Announced, Found, Lookup, Steps};

struct Planner<'a> {
    krate: &'a Crate<'a>,
    request: &'a Request<'a>,
    plans: &'a mut [Plan],
    planned: &'a mut Planned,
    objects: Objects<'a>,
    finder: Finder<'a>,
    steps: Steps<'a>,
    hosts: Hosts<'a>,
}

/// What planning one machine has found so far.
#[derive(Default)]
struct Progress {
    /// Each step's file and first byte.
    steps: BTreeSet<(usize, usize)>,
    has_event: bool,
    /// The types that have been given a reader, each with its file.
    readers: BTreeSet<(usize, String)>,
}

/// The rewriter takes over each attribute that it can see, as it knows the whole crate and can give up a
/// probe that does not compile. Those inside `macro_rules!` are left to the macro.
pub(super) fn plan<'a>(
    krate: &'a Crate<'a>,
    request: &Request,
    plans: &mut [Plan],
    planned: &mut Planned,
) -> Vec<Found> {
    let mut parts: Vec<Part> = krate
        .items
        .iter()
        .flat_map(|owner| krate.declared_parts(owner))
        .collect();
    for wanted in request.machines {
        let found = krate.configured_parts(wanted);
        if found.is_empty() {
            planned.paths = krate.resolver.paths();
        }
        parts.extend(found);
    }
    let mut machines = BTreeMap::<&str, Vec<&Part>>::new();
    for part in &parts {
        machines.entry(part.name()).or_default().push(part);
        if let Some(attribute) = &part.attribute {
            let (plan, ends) = (&mut plans[part.owner.file], syntax::ends_of(attribute));
            let group = plan.group(Purpose::Foundation, ends.0.start().line);
            plan.replace(group, syntax::between(ends), "allow(unused)");
        }
    }
    let signatures = Signatures::of(krate);
    let mut planner = Planner {
        krate,
        request,
        plans,
        planned,
        objects: Objects::new(krate.items, &krate.resolver),
        finder: Finder {
            with_history: &request.options.with_history,
            krate,
            signatures: &signatures,
            judged: request.judged,
            leads: request.leads.clone(),
            added: BTreeSet::new(),
        },
        steps: Steps::new(),
        hosts: Hosts::default(),
    };
    for (name, parts) in machines {
        if let Err(message) = planner.plan_machine(&parts) {
            planner.planned.faults.push(Fault {
                machine: name.to_owned(),
                message,
            });
        }
    }
    request
        .judged
        .announced
        .iter()
        .for_each(|it| planner.follow_announced(it));
    planner.plan_waits();
    naming::name_enums(krate.items, krate.macros, planner.plans);
    for (file, it) in planner.objects.traits() {
        let qualified = Qualified::in_objects(krate, it);
        naming::name_object(it, &qualified, &mut planner.plans[file]);
    }
    let Planner {
        finder: Finder { mut leads, .. },
        steps,
        hosts,
        plans,
        planned,
        ..
    } = planner;
    hosts.plan(krate.items, &mut leads, plans);
    planned.leads.clone_from(&leads);
    if leads.all.is_empty() {
        // A crate that depends on this one may lend it any state.
        leads.holders.add(Holders {
            is_scalar: false,
            ..Holders::UNKNOWN
        });
    }
    writes::plan(&signatures, krate, request, &leads, &steps, plans)
}

fn first_line(part: &Part) -> u32 {
    let start = match &*part.owner.item {
        Item::Impl(it) => Some(it.impl_token.span),
        _ => part.functions.first().map(|it| it.signature.fn_token.span),
    };
    start.map_or(1, |span| span.start().line as u32)
}

fn position(owner: &Located, function: &Function) -> (usize, usize) {
    (owner.file, function.start().byte_range().start)
}

impl<'a> Planner<'a> {
    fn plan_machine(&mut self, parts: &[&'a Part<'a>]) -> Result<(), String> {
        let methods: Vec<Function> = parts
            .iter()
            .flat_map(|part| part.functions.clone())
            .collect();
        let definitions: BTreeSet<_> = parts.iter().flat_map(|part| &part.types).collect();
        let mut types: Vec<String> = definitions
            .iter()
            .filter_map(|path| path.last().cloned())
            .collect();
        types.extend(
            methods
                .iter()
                .filter_map(|it| type_name(&it.owner?.self_ty)),
        );
        let are_known = parts.iter().all(|part| !part.types.is_empty());
        let type_paths = Vec::from_iter(
            definitions
                .iter()
                .filter(|_| are_known)
                .map(|&it| it.clone()),
        );
        let qualified = Qualified::in_typestate(self.krate, parts);
        let default_state = match Vec::from_iter(definitions)[..] {
            [only] => state_types::default_state(self.krate, only, &qualified),
            _ => None,
        };
        let (mut progress, mut last) = (Progress::default(), None);
        for part in parts {
            let mut machine = Probes::new(&part.declaration, "", &methods)?
                .with_values(self.request.values.get(part.name()), &methods)?;
            machine.default_state.clone_from(&default_state);
            machine.qualified.clone_from(&qualified);
            machine.keeps_journal = self.request.options.keeps_journal;
            let path = &self.krate.source(part.owner).path;
            machine.at = format!("{path}:{}", first_line(part));
            let root = self.root_of(&machine, part);
            self.finder.follow(&mut machine, &root, self.plans);
            let reader = self.private_reader(&machine, part.owner, &mut progress);
            let around = Surroundings {
                locate: &|span: Span| format!("{path}:{}", span.start().line),
                methods: &methods,
                types: &types,
                type_paths: &type_paths,
                reader: reader.as_deref(),
                definitions: Some(&InModule(self.krate, &part.owner.module)),
            };
            self.plan_part(&machine, part, &around, &mut progress);
            self.hosts
                .add(&machine, part.owner, &root, reader.as_deref());
            self.list_generated_methods(part);
            last = Some((machine, &part.declaration));
        }
        let Some((machine, declaration)) = last else {
            return Ok(());
        };
        if machine.state.is_empty() {
            let traits = methods.iter().filter_map(|it| it.owner?.trait_.as_ref());
            let names = traits.map(|it| syntax::last_name(&it.0));
            self.objects.find_held(&names.collect());
        }
        self.plan_conversions(&machine, &methods, &types, &type_paths, &progress);
        for field in machine
            .state
            .iter()
            .filter_map(|it| it.place.fields().last())
        {
            self.objects.find_in_field(field);
        }
        match (
            &declaration.event,
            progress.steps.is_empty(),
            progress.has_event,
        ) {
            (_, true, _) if !methods.is_empty() => Err(format!(
                "none of its functions has the variable that `state = {}` starts from",
                declaration.state
            )),
            (Some(event), false, false)
                if parts.iter().all(|part| part.declaration.event.is_some()) =>
            {
                Err(format!(
                    "none of its functions has the argument or local that `event = {event}` starts from"
                ))
            }
            _ => Ok(()),
        }
    }

    fn plan_part(
        &mut self,
        machine: &Probes,
        part: &Part<'a>,
        around: &Surroundings,
        progress: &mut Progress,
    ) {
        let (owner, path) = (part.owner, &self.krate.source(part.owner).path);
        let mut declared = Declared {
            declaration: part.declaration.clone(),
            configured: part.configured,
            path: path.clone(),
            line: first_line(part),
            ..Declared::default()
        };
        let (mut regions, twin) = (Vec::new(), self.twin(owner));
        for &function in &part.functions {
            let name = function.name();
            let region = Region(crate::names::hash(&[
                &machine.name,
                path,
                &name,
                &regions.len().to_string(),
                &twin,
            ]));
            // A function may be named twice, by the attribute and in statecov.toml.
            if progress.steps.contains(&position(owner, &function)) {
                continue;
            }
            let plan = &mut self.plans[owner.file];
            let Some(step) = machine.plan_step(function, &marker(region), around, plan) else {
                continue;
            };
            progress.steps.insert(position(owner, &function));
            progress.has_event |= step.reads_event;
            if step.lends {
                self.finder.leads.lenders.insert(name.clone());
            }
            if let (true, Some(owner)) = (step.is_lookup, function.owner_name()) {
                self.finder.leads.lookups.insert(Lookup {
                    owner,
                    method: name.clone(),
                    description: machine.description(),
                });
            }
            self.steps
                .entry(position(owner, &function))
                .or_default()
                .push((machine.name.clone(), step));
            regions.push(region);
            let line = function.start().start().line as u32;
            declared.methods.push(Method { name, line });

            let find = |place: Option<&Place>, ignores_none| {
                variants::enum_at(&self.krate.resolver, owner, function, place?, ignores_none)
            };
            let is_none_transient = part.declaration.transient.iter().any(|it| it == "None");
            if let Some(found) = find(machine.state_place(), is_none_transient) {
                declared.states = found.variants(
                    &self.krate.resolver,
                    part.declaration.depth.unwrap_or(u8::MAX),
                );
            }
            if machine.is_stateless() {
                declared.states = match around.type_paths {
                    [] => around.types.to_vec(),
                    paths => paths.iter().map(|it| machine.qualified.name(it)).collect(),
                };
            }
            if let Some(found) = find(machine.event_place(), false) {
                declared.events = found.variants(&self.krate.resolver, 1);
            }
            if !machine.has_fields() {
                self.objects.find(function.signature.to_token_stream());
                self.objects.find(function.body.to_token_stream());
            }
        }
        if let Some(event) = machine.event_place().filter(|_| declared.events.is_empty()) {
            let krate = self.krate;
            declared.event_names = krate.matched_constants(&owner.module, around.methods, event);
        }
        self.planned.machines.push((declared, regions));
    }

    /// Looks among all other functions for those that turn one typestate into another.
    fn plan_conversions(
        &mut self,
        machine: &Probes,
        methods: &[Function],
        types: &[String],
        type_paths: &[Vec<String>],
        progress: &Progress,
    ) {
        for owner in self.krate.items.iter().filter(|it| !it.is_test) {
            let path = &self.krate.source(owner).path;
            let around = Surroundings {
                locate: &|span: Span| format!("{path}:{}", span.start().line),
                methods,
                types,
                type_paths,
                reader: None,
                definitions: Some(&InModule(self.krate, &owner.module)),
            };
            for function in functions(&owner.item) {
                if !progress.steps.contains(&position(owner, &function))
                    && !is_test_code(function.attributes)
                {
                    machine.plan_conversion(function, &around, &mut self.plans[owner.file]);
                }
            }
        }
    }

    /// Tells apart the impls of one file without their lines, which an edit above them would change.
    fn twin(&self, owner: &Located) -> String {
        let is_impl = |it: &&Located| {
            it.file == owner.file && matches!(&*it.item, Item::Impl(_) | Item::Fn(_))
        };
        let is_before = |it: &&Located| !std::ptr::addr_eq(*it, owner);
        self.krate
            .items
            .iter()
            .filter(is_impl)
            .take_while(is_before)
            .count()
            .to_string()
    }

    /// Says where a macro defines methods. Their writes are seen, but a call that writes nothing makes no stay.
    fn list_generated_methods(&mut self, part: &Part) {
        let Item::Impl(it) = &*part.owner.item else {
            return;
        };
        for item in &it.items {
            let syn::ImplItem::Macro(call) = item else {
                continue;
            };
            let name = syntax::last_name(&call.mac.path);
            let takes_self =
                |call: &syn::Macro| syntax::mentions(&call.tokens, &|word| word == "self");
            let defines_method = |located: &Located| {
                matches!(&*located.item, Item::Macro(it) if it.ident.as_ref().is_some_and(|it| *it == name)
                    && takes_self(&it.mac))
            };
            if takes_self(&call.mac) || self.krate.items.iter().any(defines_method) {
                self.planned.unparsed.push(Unmeasured {
                    path: self.krate.source(part.owner).path.clone(),
                    line: call.mac.bang_token.span.start().line as u32,
                    reason: format!(
                        "the methods that `{name}!` defines make no steps of `{}`",
                        part.name()
                    ),
                });
            }
        }
    }

    /// The type of the variable that a part's state starts from.
    fn root_of(&self, machine: &Probes, part: &Part) -> Root<'a> {
        let (resolver, module) = (&self.krate.resolver, &part.owner.module);
        let name = machine.state.first().map_or("self", |it| &it.place.root);
        let path = if name == "self" {
            resolver.self_type(part.owner).pop_first()
        } else {
            let declared = part
                .functions
                .iter()
                .find_map(|it| parameter(it.signature, name));
            declared.and_then(|it| resolver.item_of(module, held(&it.ty))?.path())
        };
        Root {
            definition: path.as_ref().and_then(|it| resolver.definition(it)),
            path: path.unwrap_or_default(),
        }
    }

    /// Finds the fields of a machine whose steps its attribute plans.
    fn follow_announced(&mut self, Announced { owner, declaration }: &Announced) {
        let Ok(mut machine) = Probes::new(declaration, "", &[]) else {
            return;
        };
        let mut named = self
            .krate
            .items
            .iter()
            .filter(|it| it.name().as_ref() == Some(owner));
        let definition = named.next().filter(|_| named.next().is_none());
        let is_method = machine.state.iter().all(|it| it.place.root == "self");
        let path = definition
            .and_then(Located::path)
            .unwrap_or_else(|| vec![owner.clone()]);
        let root = if is_method {
            Root { path, definition }
        } else {
            Root {
                path: Vec::new(),
                definition: None,
            }
        };
        self.finder.follow(&mut machine, &root, self.plans);
    }

    /// Each async body's waits are planned once, for all the machines that it is a step of.
    fn plan_waits(&mut self) {
        for (&(file, _), steps) in &self.steps {
            let (bodies, guards): (Vec<_>, Vec<_>) =
                steps.iter().filter_map(|(_, it)| it.task.clone()).unzip();
            if let Some(body) = bodies.first() {
                waits::plan(
                    body,
                    &guards,
                    Some(&InModule(self.krate, &[])),
                    &mut self.plans[file],
                );
            }
        }
    }

    /// If an impl cannot see the state's field, gives the type a method that can, and names it.
    fn private_reader(
        &mut self,
        machine: &Probes,
        owner: &Located,
        progress: &mut Progress,
    ) -> Option<String> {
        let Item::Impl(it) = &*owner.item else {
            return None;
        };
        let home = self
            .krate
            .resolver
            .item_of(&owner.module, referent(&it.self_ty))?;
        let Item::Struct(definition) = &*home.item else {
            return None;
        };
        let is_hidden = |(member, field): (syn::Member, &syn::Field)| {
            machine.starts_at_field(&syntax::text(&member)) && !syntax::is_seen_everywhere(field)
        };
        if owner.module.starts_with(&home.module)
            || !definition
                .fields
                .members()
                .zip(&definition.fields)
                .any(is_hidden)
        {
            return None;
        }
        let name = format!("__statecov_read_{:x}", crate::names::hash(&[&machine.name]));
        if progress
            .readers
            .insert((home.file, definition.ident.to_string()))
        {
            let head = naming::impl_head(&definition.generics, &definition.ident, "");
            let naming = labelled(&machine.name, &machine.naming_from_root());
            let method = format!(
                "{head} {{ pub(crate) fn {name}(&self, __statecov_out: &mut {RUNTIME}::name::Name) \
                 {{ let __statecov_root = self; {naming} }} }}"
            );
            let (plan, end) = (&mut self.plans[home.file], syntax::ends_of(definition).1);
            naming::append(plan, Purpose::Step, end, &definition.attrs, &[method]);
        }
        Some(name)
    }
}
