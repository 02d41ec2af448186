//! Lets a function that is handed an instance read its state, whatever that function can see of the type.

use std::collections::BTreeMap;

use statecov_analysis::items::Located;
use statecov_analysis::syntax;
use statecov_analysis::types::type_name;
use syn::{Item, ItemImpl};

use super::leads::Root;
use super::naming;
use crate::edit::{Plan, Purpose};
use crate::machine::Probes;
use crate::machine::path::reader;
use crate::names::GUEST;
use crate::writes::{Leads, asks_for_instance};

/// One impl of a machine's type.
struct Home<'a> {
    file: usize,
    block: &'a ItemImpl,
    machine: String,
    /// The call by which a guest meets the instance.
    meeting: String,
}

/// The impls of each type that is a machine, by the type's path and name.
#[derive(Default)]
pub(super) struct Hosts<'a>(BTreeMap<(Vec<String>, String), Vec<Home<'a>>>);

impl<'a> Hosts<'a> {
    /// `private_reader` is the method that reads the state, if the impl cannot see its field.
    pub fn add(
        &mut self,
        machine: &Probes,
        owner: &'a Located<'a>,
        root: &Root,
        private_reader: Option<&str>,
    ) {
        let Item::Impl(block) = &*owner.item else {
            return;
        };
        let is_in_self =
            !machine.state.is_empty() && machine.state.iter().all(|it| it.place.root == "self");
        let is_own_type = block.trait_.is_none() || root.definition.is_some();
        let Some(name) = type_name(&block.self_ty).filter(|_| is_in_self && is_own_type) else {
            return;
        };
        let read = match private_reader {
            Some(method) => reader(&format!("__statecov_root.{method}(__statecov_out)")),
            None => reader(&machine.naming_from_root()),
        };
        let name = root.path.last().cloned().unwrap_or(name);
        let homes = self.0.entry((root.path.clone(), name)).or_default();
        homes.push(Home {
            file: owner.file,
            block,
            machine: machine.name.clone(),
            meeting: format!(
                "__statecov_guest.meet(&{}, self, {read});",
                machine.description()
            ),
        });
    }

    /// Implements the runtime's `Host` beside each type's most general impl, whose bounds the `state` may need.
    pub fn plan(self, items: &[Located], leads: &mut Leads, plans: &mut [Plan]) {
        for ((_, name), mut homes) in self.0 {
            homes.sort_by_key(|Home { block, .. }| {
                let has_condition = !syntax::conditions(&block.attrs).is_empty();
                (has_condition, block.trait_.is_some())
            });
            let mut meetings = BTreeMap::new();
            for home in &homes {
                meetings.entry(&home.machine).or_insert(&*home.meeting);
            }
            let Home { file, block, .. } = homes[0];
            let host = format!(
                "impl{} {GUEST}::Host for {} {} {{ #[inline] fn receive(&self, __statecov_guest: &mut {GUEST}::Guest) {{ {} }} }}",
                syntax::text(&block.generics.split_for_impl().0),
                syntax::text(&block.self_ty),
                syntax::text(&block.generics.where_clause),
                String::from_iter(meetings.into_values())
            );
            let end = block.brace_token.span.close();
            naming::append(
                &mut plans[file],
                Purpose::Optional,
                end,
                &block.attrs,
                &[host],
            );
            leads.types.insert(name);
        }
        for located in items.iter().filter(|it| !it.is_test) {
            if matches!(&*located.item, Item::Trait(it) if asks_for_instance(it)) {
                leads.traits.extend(located.name());
            }
        }
    }
}
