//! Finds the impls and functions that make up each machine, and plans them.
//!
//! The rewriter takes over each attribute that it can see, as it knows the whole crate and can give up a
//! probe that does not compile. Those inside `macro_rules!` or `cfg_attr` are left to the macro.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Span;
use quote::ToTokens;
use syn::{Attribute, Item};

use super::index::{Definition, Index, segments};
use super::items::{self, Located};
use super::load::Source;
use super::{Fault, Input, Planned, Subject, Wanted, naming, variants};
use crate::cover::marker;
use crate::edit::{Plan, Purpose};
use crate::machine::returned::type_name;
use crate::machine::{self, Declaration, Function, Machine, Surroundings, Values};
use crate::map::Region;
use crate::syntax::{self, RUNTIME};
use crate::unit::{Declared, Method};

/// An impl or a function that belongs to a machine.
struct Part<'a> {
    owner: &'a Located<'a>,
    functions: Vec<Function<'a>>,
    /// With its name filled in.
    declaration: Declaration,
    configured: Option<usize>,
}

impl Part<'_> {
    fn name(&self) -> &str {
        self.declaration.name.as_deref().unwrap_or_default()
    }
}

struct Crate<'a> {
    sources: &'a [Source],
    items: &'a [Located<'a>],
    index: Index<'a>,
    values: &'a BTreeMap<String, Values>,
}

pub(super) fn plan(
    input: &Input,
    sources: &[Source],
    items: &[Located],
    plans: &mut [Plan],
    planned: &mut Planned,
) {
    let krate =
        Crate { sources, items, index: Index::new(items, input.options.edition), values: input.values };
    let mut parts: Vec<Part> =
        items.iter().flat_map(|owner| krate.declared_parts(owner, &mut plans[owner.file])).collect();
    for wanted in input.machines {
        let found = krate.configured_parts(wanted, input.name);
        if found.is_empty() {
            planned.paths = krate.index.paths();
        }
        parts.extend(found);
    }
    let mut machines = BTreeMap::<&str, Vec<&Part>>::new();
    parts.iter().for_each(|part| machines.entry(part.name()).or_default().push(part));
    let mut objects = BTreeSet::new();
    for (name, parts) in machines {
        if let Err(message) = krate.plan_machine(&parts, &mut objects, plans, planned) {
            planned.faults.push(Fault { machine: name.to_owned(), message });
        }
    }
    krate.find_objects_for_macro(&mut objects);
    naming::name_enums(items, plans);
    naming::name_objects(&objects, items, plans);
}

fn named(declaration: &Declaration, default: impl FnOnce() -> Option<String>) -> Declaration {
    Declaration { name: declaration.name.clone().or_else(default), ..declaration.clone() }
}

impl<'a> Crate<'a> {
    /// Takes our attribute off an item, if it has one whose arguments are right.
    fn take_attributes(&self, attributes: &[Attribute], file: usize, plan: &mut Plan) -> Vec<Declaration> {
        let is_imported = || self.sources[file].text.contains("use statecov::machine;");
        let take = |attribute: &Attribute| {
            let path = segments(attribute.path());
            let is_ours = path == ["statecov", "machine"] || (path == ["machine"] && is_imported());
            let declaration = machine::parse_arguments(
                attribute.meta.require_list().ok().filter(|_| is_ours)?.tokens.clone(),
            )
            .ok()?;
            let group = plan.group(Purpose::Foundation, attribute.pound_token.span.start().line);
            plan.replace(
                group,
                syntax::between((attribute.pound_token.span, attribute.bracket_token.span.close())),
                "",
            );
            Some(declaration)
        };
        attributes.iter().filter_map(take).collect()
    }

    fn declared_parts(&self, owner: &'a Located<'a>, plan: &mut Plan) -> Vec<Part<'a>> {
        let (Some(default), functions) =
            (machine::default_name(&owner.item), machine::functions(&owner.item))
        else {
            return Vec::new();
        };
        let mut holders = vec![(items::attributes(&owner.item), functions.clone())];
        if let Item::Impl(_) = &*owner.item {
            holders.extend(functions.iter().map(|&function| (function.attributes, vec![function])));
        }
        let mut parts = Vec::new();
        for (attributes, functions) in holders {
            for declaration in self.take_attributes(attributes, owner.file, plan) {
                parts.push(Part {
                    owner,
                    functions: functions.clone(),
                    declaration: named(&declaration, || Some(default.clone())),
                    configured: None,
                });
            }
        }
        parts
    }

    fn configured_parts(&self, wanted: &Wanted, crate_name: &str) -> Vec<Part<'a>> {
        let split = |text: &str| -> Vec<String> {
            text.split('<')
                .next()
                .unwrap_or(text)
                .split("::")
                .map(|part| part.trim().trim_start_matches("r#").to_owned())
                .collect()
        };
        let resolve = |path: &[String]| match self.index.resolve(&[], path) {
            found if found.is_empty() && path.first().is_some_and(|first| first == crate_name) => {
                self.index.resolve(&[], &path[1..])
            }
            found => found,
        };
        let paths: Vec<Vec<String>> = match wanted.subject {
            Subject::Types(paths) => paths.iter().map(|path| split(path)).collect(),
            Subject::Function(path) => vec![split(path)],
        };
        let last = paths.first().and_then(|path| path.last()).cloned();
        let (types, method) = match wanted.subject {
            Subject::Types(_) => (paths.iter().flat_map(|path| resolve(path)).collect(), None),
            Subject::Function(_) => (resolve(&paths[0][..paths[0].len() - 1]), last.as_ref()),
        };
        let free: BTreeSet<Definition> = if method.is_some() { resolve(&paths[0]) } else { BTreeSet::new() };
        let part = |owner: &'a Located<'a>| {
            let mut functions = machine::functions(&owner.item);
            match &*owner.item {
                Item::Impl(it) if !self.self_type(owner, it).is_disjoint(&types) => {
                    functions.retain(|it| method.is_none_or(|name| it.signature.ident == name));
                }
                Item::Fn(it)
                    if free.contains(&[&owner.module[..], &[syntax::plain(&it.sig.ident)]].concat()) => {}
                _ => return None,
            }
            let declaration = named(wanted.declaration, || last.clone());
            (method.is_none() || !functions.is_empty()).then_some(Part {
                owner,
                functions,
                declaration,
                configured: Some(wanted.position),
            })
        };
        self.items.iter().filter_map(part).collect()
    }

    fn self_type(&self, owner: &Located, it: &syn::ItemImpl) -> BTreeSet<Definition> {
        match &*it.self_ty {
            syn::Type::Path(of)
                if !it.generics.type_params().any(|parameter| of.path.is_ident(&parameter.ident)) =>
            {
                self.index.resolve(&owner.module, &segments(&of.path))
            }
            _ => BTreeSet::new(),
        }
    }

    fn plan_machine(
        &self,
        parts: &[&Part<'a>],
        objects: &mut BTreeSet<String>,
        plans: &mut [Plan],
        planned: &mut Planned,
    ) -> Result<(), String> {
        let all = || parts.iter().flat_map(|part| &part.functions);
        let steps: Vec<String> = all().map(|it| syntax::plain(&it.signature.ident)).collect();
        let types: Vec<String> = parts
            .iter()
            .filter_map(
                |part| if let Item::Impl(it) = &*part.owner.item { type_name(&it.self_ty) } else { None },
            )
            .collect();
        let getter = |name: &str| all().find(|it| it.signature.ident == name).map(|it| it.body);
        let (mut has_step, mut has_event, mut readers) = (false, false, BTreeSet::new());
        let mut planned_bodies = BTreeSet::new();
        let mut last = None;
        for part in parts {
            let machine = Machine::new(&part.declaration, "", &getter)?
                .with_values(self.values.get(part.name()), &getter)?;
            let path = &self.sources[part.owner.file].path;
            let locate = |span: Span| format!("{path}:{}", span.start().line);
            let reader = self.private_reader(&machine, part.owner, &mut readers, plans);
            let around =
                Surroundings { locate: &locate, steps: &steps, types: &types, reader: reader.as_deref() };
            let mut declared = Declared {
                declaration: part.declaration.clone(),
                configured: part.configured,
                path: path.clone(),
                ..Declared::default()
            };
            declared.line = match &*part.owner.item {
                Item::Impl(it) => it.impl_token.span.start().line as u32,
                _ => part.functions.first().map_or(1, |it| it.signature.fn_token.span.start().line as u32),
            };
            let mut regions = Vec::new();
            for &function in &part.functions {
                let start = syntax::signature_start(function.signature);
                let (name, line) = (syntax::plain(&function.signature.ident), start.start().line as u32);
                let region = Region(syntax::hash(&[
                    &machine.name,
                    path,
                    &name,
                    &regions.len().to_string(),
                    &self.twin(part),
                ]));
                // A function may be named twice, by the attribute and in statecov.toml.
                let is_new = planned_bodies.insert((part.owner.file, start.byte_range().start));
                let Some(step) = is_new
                    .then(|| {
                        machine.plan_step(function, &marker(region), &around, &mut plans[part.owner.file])
                    })
                    .flatten()
                else {
                    continue;
                };
                (has_step, has_event) = (true, has_event || step.reads_event);
                regions.push(region);
                declared.methods.push(Method { name, line });
                let read = |names: Option<Vec<String>>, nests| {
                    variants::of_path(&self.index, part.owner, function, &names?, nests)
                };
                declared.states =
                    read(machine.state_names(), part.declaration.depth != Some(1)).unwrap_or(declared.states);
                declared.events = read(machine.event_names(), false).unwrap_or(declared.events);
                if machine.fields().next().is_none() {
                    naming::find_objects(function.signature.to_token_stream(), self.items, objects);
                    naming::find_objects(function.body.to_token_stream(), self.items, objects);
                }
            }
            planned.machines.push((declared, regions));
            last = Some((machine, &part.declaration));
        }
        let Some((machine, declaration)) = last else { return Ok(()) };
        machine.fields().for_each(|field| self.find_objects_in_field(field, objects));
        self.plan_elsewhere(&machine, &planned_bodies, plans);
        match (&declaration.event, has_step, has_event) {
            (_, false, _) if all().next().is_some() => Err(format!(
                "none of its functions has the variable that `state = {}` starts from",
                declaration.state
            )),
            (Some(event), true, false) if parts.iter().all(|part| part.declaration.event.is_some()) => Err(
                format!("none of its functions has the argument or local that `event = {event}` starts from"),
            ),
            _ => Ok(()),
        }
    }

    /// Tells apart the impls of one file without their lines, which an edit above them would change.
    fn twin(&self, part: &Part) -> String {
        let is_impl =
            |it: &&Located| it.file == part.owner.file && matches!(&*it.item, Item::Impl(_) | Item::Fn(_));
        self.items.iter().filter(is_impl).take_while(|it| !std::ptr::eq(*it, part.owner)).count().to_string()
    }

    fn plan_elsewhere(&self, machine: &Machine, steps: &BTreeSet<(usize, usize)>, plans: &mut [Plan]) {
        for owner in self.items.iter().filter(|owner| !owner.is_test) {
            let locate = |span: Span| format!("{}:{}", self.sources[owner.file].path, span.start().line);
            let is_step = |it: &Function| {
                it.signature.receiver().is_some()
                    && steps.contains(&(owner.file, syntax::signature_start(it.signature).byte_range().start))
            };
            for function in machine::functions(&owner.item).into_iter().filter(|it| !is_step(it)) {
                machine.plan_writes_elsewhere(function, &locate, &mut plans[owner.file]);
            }
        }
    }

    /// If an impl cannot see the state's field, gives the type a method that can, and names it.
    fn private_reader(
        &self,
        machine: &Machine,
        owner: &Located,
        made: &mut BTreeSet<(usize, String)>,
        plans: &mut [Plan],
    ) -> Option<String> {
        let Item::Impl(it) = &*owner.item else { return None };
        let home = self
            .index
            .item_of(&owner.module, &it.self_ty)
            .filter(|home| !owner.module.starts_with(&home.module))?;
        let Item::Struct(definition) = &*home.item else { return None };
        let first = machine.state_names()?.into_iter().nth(1)?;
        let field =
            definition.fields.iter().find(|field| field.ident.as_ref().is_none_or(|name| *name == first))?;
        if matches!(syntax::text(&field.vis).replace(' ', "").as_str(), "pub" | "pub(crate)") {
            return None;
        }
        let name = format!("__statecov_read_{:x}", syntax::hash(&[&machine.name]));
        if made.insert((home.file, definition.ident.to_string())) {
            let (head, naming) =
                (naming::impl_head(&definition.generics, &definition.ident, ""), machine.naming_from_root());
            let method = format!(
                "{head} {{ pub(crate) fn {name}(__statecov_root: &Self, __statecov_out: &mut {RUNTIME}::name::Name) {{ {naming} }} }}"
            );
            naming::append(
                &mut plans[home.file],
                Purpose::Step,
                syntax::ends_of(definition).1,
                &definition.attrs,
                &[method],
            );
            plans[home.file].groups.last_mut()?.readers.push((naming, machine.name.clone()));
        }
        Some(name)
    }

    fn find_objects_in_field(&self, name: &str, objects: &mut BTreeSet<String>) {
        for located in self.items {
            let Item::Struct(it) = &*located.item else { continue };
            for field in it.fields.iter().filter(|field| {
                field.ident.as_ref().map_or(name.starts_with(char::is_numeric), |ident| ident == name)
            }) {
                naming::find_objects(field.ty.to_token_stream(), self.items, objects);
            }
        }
    }

    /// An attribute that is left to the macro still needs its trait objects named.
    fn find_objects_for_macro(&self, objects: &mut BTreeSet<String>) {
        for source in self.sources.iter().filter(|source| source.text.contains("machine(")) {
            for (at, _) in source.text.match_indices("state = self.") {
                let place = source.text[at..].split([',', ')', '(']).next().unwrap_or_default();
                place.split('.').skip(1).for_each(|field| self.find_objects_in_field(field.trim(), objects));
            }
        }
    }
}
