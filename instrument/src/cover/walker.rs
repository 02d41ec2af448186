//! What the walk through a file keeps, and the text that all probes share.

use std::collections::HashMap;
use std::ops::Range;

use proc_macro2::Span;
use statecov_analysis::effects::may_call;
use statecov_analysis::expansion::{Expander, Survivors};
use statecov_analysis::krate::Crate;
use statecov_analysis::load::Source;
use statecov_analysis::macros::Macros;
use statecov_analysis::masks::Masks;
use statecov_analysis::operands::Types;
use statecov_analysis::{lex, syntax};
use syn::{Attribute, Expr};

use crate::edit::{GroupId, Plan, Purpose};
use crate::map::{Block, FileMap, FunctionId, Gap, GapKind, Region, Site, Slot};
use crate::names::{CRATES_MACROS, NUMBER_PREFIX, RUNTIME, RUNTIME_IN_MACRO};
use crate::options::Options;
use statecov_analysis::macros::Template;
use std::rc::Rc;

/// When the code being walked runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Time {
    /// At compile time only, or it is not measured.
    Never,
    /// At run time.
    Run,
    /// At either: it is in a `const fn`.
    Both,
}

/// The locals that the probes of one function, closure or async block need.
///
/// They are declared at the head of the body, so recursion and `.await` cannot mix two evaluations.
/// Decisions that are not inside one another share them.
#[derive(Default)]
pub(super) struct Cells {
    pub vectors: Depth,
    pub operands: Depth,
    pub is_async: bool,
    /// In a macro, no body is at hand to declare them. The next block or expression that can, does.
    pub need_home: bool,
    /// Whether [`RUNNING`] is among them.
    pub knows_time: bool,
}

/// The local that is false at compile time.
pub(super) const RUNNING: &str = "__statecov_r";

#[derive(Default)]
pub(super) struct Depth {
    pub now: usize,
    pub most: usize,
}

impl Depth {
    pub fn take(&mut self) -> usize {
        self.now += 1;
        self.most = self.most.max(self.now);
        self.now - 1
    }
}

/// The `macro_rules!` being walked.
pub(super) struct Definition {
    /// Whether other crates may expand it. A probe that fails only there cannot be given up.
    pub is_exported: bool,
    /// The `cfg` attributes around the code at hand.
    pub conditions: String,
    /// Its regions, each with its `cfg` attributes. They are marked beside it, as it may never be expanded.
    pub regions: Vec<(Region, String)>,
}

pub(super) struct Walker<'a> {
    pub path: &'a str,
    pub source: &'a str,
    pub edition: u16,
    pub options: &'a Options,
    /// Whether the exported macro of this name must do without probes.
    pub is_spared: &'a dyn Fn(&str) -> bool,
    pub macros: &'a Macros,
    /// What a call keeps of its arguments. None if its macro must not be looked up.
    pub survivors: &'a mut dyn FnMut(&syn::Macro) -> Option<Survivors>,
    pub plan: &'a mut Plan,
    pub map: FileMap,
    pub slots: u32,
    /// The key and first slot of the block that is open.
    pub block: Option<(u64, u32)>,
    /// How often each key has been used, as two functions may have the same text.
    pub keys: HashMap<u64, u32>,
    pub regions: u32,
    pub region: Option<Region>,
    /// A region whose marker must ride on the next probe, having no place of its own.
    pub unmarked: Option<Region>,
    pub function: Option<FunctionId>,
    pub names: Vec<String>,
    /// See [`crate::map::Function::impl_types`].
    pub impl_types: String,
    pub definition: Option<Definition>,
    /// The last token and the `cfg` attributes of a call that has no room for the markers of the definitions in it.
    pub full_call: Option<(Span, String)>,
    /// Whether the macro around the code at hand rewrites each `?`, except in other macros, as `try_stream!` does.
    pub rewrites_tries: bool,
    /// The rule at hand.
    pub template: Option<Rc<Template>>,
    /// The group that last took counters.
    pub counting: GroupId,
    pub time: Time,
    pub cells: Cells,
    pub types: Types,
    pub masks: Masks,
    /// A counter that has just run, and so also counts what the next expression starts with.
    pub fresh: Option<Slot>,
    /// The line on which the latest counted thing starts.
    pub line: usize,
}

/// A statement that makes rustc list the region in its dep-info, if `cfg` keeps the statement.
pub(crate) fn marker(region: Region) -> String {
    format!(
        "let _ = {RUNTIME}::kept!(\"{}{:x}\");",
        crate::names::REGION_PREFIX,
        region.0
    )
}

pub(super) fn ends(expr: &Expr) -> (Span, Span) {
    (syntax::first(expr), syntax::last(expr))
}

impl Walker<'_> {
    /// Runs `walk` with a block of counters open: the present one, or a new one for this source.
    pub fn in_block(&mut self, source: Range<usize>, walk: impl FnOnce(&mut Self)) {
        if self.block.is_some() {
            return walk(self);
        }
        let text = &self.source[source];

        let hash = crate::names::hash(&[self.path, text, &self.options.digest()]);
        let twin = self
            .keys
            .entry(hash)
            .and_modify(|count| *count += 1)
            .or_default();
        let hash = crate::names::hash(&[&hash.to_string(), &twin.to_string()]);
        // The spread keeps blocks apart in the runtime's table, and the top bit is the runtime's flag.
        let key =
            ((hash >> (Block::OFFSET_BITS + 1)) | 1) << Block::OFFSET_BITS | (hash % 4096) << 5;
        let first = self.slots;
        (self.block, self.regions) = (Some((key, first)), 0);
        walk(self);
        self.block = None;
        if self.slots > first {
            self.map.blocks.push(Block {
                key,
                slots: first..self.slots,
            });
        }
    }

    pub fn new_region(&mut self) -> Region {
        self.regions += 1;
        Region(self.block.map_or(0, |(key, _)| key) + u64::from(self.regions))
    }

    /// Runs `walk` in a region of its own, whose marker it must place, or leave to its first probe.
    pub fn in_region<T>(&mut self, conditions: &str, walk: impl FnOnce(&mut Self) -> T) -> T {
        let region = self.new_region();
        let outer = (self.region.replace(region), self.unmarked.take());
        let outer_conditions = self.definition.as_ref().map(|it| it.conditions.clone());
        match &mut self.definition {
            Some(definition) => {
                // What depends on a variable cannot be settled beside the definition, and so counts.
                if !conditions.contains('$') {
                    definition.conditions += conditions;
                }
                definition
                    .regions
                    .push((region, definition.conditions.clone()));
            }
            None => self.unmarked = Some(region),
        }
        let result = walk(self);
        (self.region, self.unmarked) = outer;
        if let (Some(definition), Some(conditions)) = (&mut self.definition, outer_conditions) {
            definition.conditions = conditions;
        }
        result
    }

    /// The same, if `cfg` can remove the owner of these attributes.
    pub fn in_region_if<T>(
        &mut self,
        attributes: &[Attribute],
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        match syntax::conditions(attributes) {
            conditions if conditions.is_empty() || self.block.is_none() => walk(self),
            conditions => self.in_region(&conditions, walk),
        }
    }

    /// The marker of the present region, unless it has been placed. It goes into a wrap of this group.
    pub fn take_marker(&mut self, group: GroupId) -> String {
        let Some(region) = self.unmarked.take() else {
            return String::new();
        };
        self.plan.groups[group.0].regions.push(region.0);
        marker(region)
    }

    pub fn template(&self) -> Option<&Template> {
        self.template.as_deref()
    }

    /// Whether a macro's variables could give an expression another shape than it seems to have.
    pub fn is_loose(&self, expr: &Expr) -> bool {
        self.template()
            .is_some_and(|it| it.is_loose(&syntax::range(expr)))
    }

    pub fn runtime(&self) -> &'static str {
        if self.definition.is_some() {
            RUNTIME_IN_MACRO
        } else {
            RUNTIME
        }
    }

    /// The declarations of the cells that have been used.
    fn declarations(&self) -> String {
        let (mut text, runtime) = (String::new(), self.runtime());
        if self.cells.knows_time {
            text += &format!("let {RUNNING} = {runtime}::constant::is_running();");
        }
        for cell in 0..self.cells.vectors.most {
            text += &format!(
                "let mut __statecov_v{cell} = 0u64; let mut __statecov_m{cell} = {runtime}::NOW;"
            );
        }
        for cell in 0..self.cells.operands.most {
            text += &format!("let mut __statecov_o{cell} = {runtime}::Operand::NONE;");
        }
        text
    }

    /// Runs `walk` with new cells, and gives their declarations. Code that `may_be_long` has many probes to a run.
    pub fn with_cells(
        &mut self,
        is_async: bool,
        may_be_long: bool,
        walk: impl FnOnce(&mut Self),
    ) -> String {
        let outer = std::mem::replace(
            &mut self.cells,
            Cells {
                is_async,
                knows_time: may_be_long && self.time == Time::Both,
                ..Cells::default()
            },
        );
        walk(self);
        let declarations = self.declarations();
        self.cells = outer;
        declarations
    }

    /// Counters that no probe counts, so that what reads them is uncovered.
    pub fn uncounted(&mut self, count: u32) -> Slot {
        self.slots += count;
        Slot(self.slots - count)
    }

    pub fn site(&self, ends: (Span, Span)) -> Site {
        Site {
            span: ends.into(),
            function: self.function,
            region: self.region.unwrap_or(Region(0)),
        }
    }

    pub fn gap(&mut self, ends: (Span, Span), kind: GapKind) {
        self.map.gaps.push(Gap {
            span: ends.into(),
            region: self.region.filter(|_| self.unmarked.is_none()),
            kind,
        });
    }

    pub fn group(&mut self, purpose: Purpose, at: Span) -> GroupId {
        self.plan.group(purpose, at.start().line)
    }

    /// Sets aside neighbouring counters for a group, and gives the first.
    pub fn slots(&mut self, group: GroupId, count: u32) -> Slot {
        self.plan.groups[group.0]
            .slots
            .extend(self.slots..self.slots + count);
        self.counting = group;
        self.uncounted(count)
    }

    pub fn number_of(&self, slot: Slot) -> u64 {
        self.block
            .map_or(0, |(key, first)| key + u64::from(slot.0 - first))
    }

    /// A probe's number as an argument.
    pub fn argument(&mut self, number: u64) -> String {
        match self.take_marker(self.counting) {
            marker if marker.is_empty() => format!("{NUMBER_PREFIX}{number:016x}"),
            marker => format!("{{ {marker} {NUMBER_PREFIX}{number:016x} }}"),
        }
    }

    pub fn number(&mut self, slot: Slot) -> String {
        self.argument(self.number_of(slot))
    }

    /// Whether a state may change while this is evaluated, so that its count must say when it started.
    pub fn needs_moment(&self, expr: &Expr) -> bool {
        self.options.stateful && may_call(expr)
    }

    /// Source on one line, for the report.
    pub fn text(&self, expr: &Expr) -> String {
        lex::one_line(&self.source[syntax::range(expr)])
    }

    /// Notes the locals that a pattern binds.
    pub fn bind(&mut self, pattern: &syn::Pat, value: Option<&Expr>) {
        self.types.bind(pattern, value, self.cells.is_async);
    }

    /// Walks code that the compiler evaluates. Only closures in it can run later.
    pub fn at_compile_time(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.time, Time::Never);
        walk(self);
        self.time = outer;
    }
}

/// Adds a file's coverage probes to the plan.
pub(crate) fn plan(
    krate: &Crate,
    source: &Source,
    file: &syn::File,
    options: &Options,
    is_spared: &dyn Fn(&str) -> bool,
    expander: &mut Expander,
    plan: &mut Plan,
) -> FileMap {
    // All the crates that share a file must find the same code in it.
    let own_macros = is_spared(CRATES_MACROS).then(|| Macros::of(std::slice::from_ref(source)));
    let mut walker = Walker {
        path: &source.path,
        source: &source.text,
        edition: krate.build.edition,
        options,
        is_spared,
        macros: own_macros.as_ref().unwrap_or(krate.macros),
        survivors: &mut |call| own_macros.is_none().then(|| expander.survivors_in(call)),
        plan,
        map: FileMap::default(),
        slots: 0,
        block: None,
        keys: HashMap::new(),
        regions: 0,
        region: None,
        unmarked: None,
        function: None,
        names: Vec::new(),
        impl_types: String::new(),
        definition: None,
        full_call: None,
        rewrites_tries: false,
        template: None,
        counting: GroupId(0),
        time: Time::Never,
        cells: Cells::default(),
        types: Types::of(file),
        masks: Masks::of(file),
        fresh: None,
        line: 0,
    };
    file.items.iter().for_each(|item| walker.item(item));
    super::thin::thin(walker.plan, &walker.map, options.metrics);
    walker.map
}
