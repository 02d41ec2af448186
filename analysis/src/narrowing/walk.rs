//! The state of one walk through a step: what is live, the variables, and the edges that it passes.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use proc_macro2::LineColumn;

use super::edge::{Edge, Stops, Survey};
use super::live::{History, Live, Moment, Test};
use super::machine::{Machine, Route};
use super::macro_call::MacroCall;
use super::value::{Access, Case, Held, Spot, Term, Value};
use super::workspace::{Id, Types, Workspace};
use crate::deed::Deed;

/// Answers that hold in every walk of a machine.
#[derive(Default)]
pub(super) struct Cache {
    /// What a path means in a function, and whether it is called there.
    pub paths: HashMap<(Id, Vec<String>, bool), Term>,
    pub fields: HashMap<(Types, Option<String>, String), Types>,
    pub methods: HashMap<(Types, String, usize, bool), Rc<[Id]>>,
    /// These two go by a node's address, since all that a macro's rule writes has one position.
    /// Each tree lives in the workspace or in here.
    pub macros: HashMap<*const syn::Macro, Rc<MacroCall>>,
    pub closures: HashMap<*const syn::ExprClosure, Rc<syn::ExprClosure>>,
    /// The functions that take long to walk.
    pub heavy: HashSet<Id>,
    /// Whether a step took so long that heavy functions are summed up from then on.
    pub is_coarse: bool,
    /// The functions that were seen to write the state.
    pub writers: Vec<Id>,
}

#[derive(Clone)]
pub(super) struct Local {
    pub name: String,
    pub value: Value,
    /// What it may have been given since.
    pub assigned: Vec<Value>,
    /// Whether a call could change it.
    pub is_mutable: bool,
    /// The closure that may run when it is dropped.
    pub on_drop: Option<usize>,
}

pub(super) struct Closure {
    pub code: Rc<syn::ExprClosure>,
    pub function: Id,
    pub is_own: bool,
    pub captured: Vec<Local>,
}

/// Several ways that come together, each with its value.
#[derive(Default)]
pub(super) struct Joined {
    cases: Vec<Case>,
    pub live: Live,
}

/// Where a decision started. A run counts it in the state of that time, though it may write the state.
pub(super) struct Outset {
    time: Moment,
    states: Live,
}

/// A loop or a labelled block.
#[derive(Default)]
pub(super) struct Target {
    pub label: Option<String>,
    pub is_loop: bool,
    pub breaks: Joined,
    pub continues: Live,
}

/// The inside of one function or closure.
pub(super) struct Frame {
    pub function: Id,
    /// Whether it is the machine's own code. Other code is walked only for the value that it gives.
    pub is_own: bool,
    /// Innermost last.
    pub locals: Vec<Local>,
    /// The first that is neither a parameter nor captured.
    pub first_variable: usize,
    /// How many locals came before each open block.
    pub blocks: Vec<usize>,
    pub targets: Vec<Target>,
    pub exits: Joined,
}

impl Frame {
    pub fn new(function: Id, is_own: bool) -> Self {
        Self {
            function,
            is_own,
            locals: Vec::new(),
            first_variable: 0,
            blocks: Vec::new(),
            targets: Vec::new(),
            exits: Joined::default(),
        }
    }
}

/// All calls of a function with some arguments, taken together.
#[derive(Clone, Default)]
pub(super) struct Summary {
    pub called_in: Live,
    pub returns_in: Live,
    pub writes: bool,
}

/// A call: the function, what is live, and the arguments.
pub(super) type Call = (Id, Live, Vec<Value>);

pub(super) struct Walk<'w, 'a> {
    pub machine: &'w Machine<'a>,
    pub workspace: &'a Workspace<'a>,
    pub route: &'w Route,
    pub stops: &'w Stops,
    /// The states that were seen at edges where the source does not show them.
    pub learned: &'w HashMap<Edge, Live>,
    pub cache: &'w mut Cache,
    pub survey: &'w mut Survey,
    /// The steps that were called on another instance.
    pub called_on_peers: Vec<Id>,
    pub history: History,
    pub live: Live,
    pub frame: Frame,
    /// The calls that are open, with states in the place of moments.
    pub stack: Vec<Call>,
    /// What each call that wrote nothing gave, and where it returned.
    pub results: HashMap<Call, (Value, Live)>,
    pub closures: Vec<Rc<Closure>>,
    /// What each heavy function was found to do with some arguments.
    pub summaries: HashMap<(Id, Vec<Value>), Summary>,
    /// How many macros are being expanded.
    pub open_macros: usize,
    /// How many moments have crossed edges.
    pub work: usize,
    /// How many calls have been walked.
    pub calls: usize,
    /// Whether the state may have changed in a way that the source does not show.
    pub is_unsure: bool,
}

impl Walk<'_, '_> {
    pub fn edge(&self, at: LineColumn, deed: Deed) -> Edge {
        Edge {
            file: self.frame.function.file,
            position: at.into(),
            deed,
        }
    }

    /// Takes what is live across an edge.
    pub fn cross(&mut self, at: LineColumn, deed: Deed) {
        self.cross_since(None, at, deed);
    }

    /// The point from which a decision is evaluated.
    pub fn outset(&self) -> Outset {
        Outset {
            time: self.history.now(),
            states: self.history.states(&self.live),
        }
    }

    /// The states that a run counts some moments in: those at the outset, or with none their own.
    pub fn counted_in(&self, live: &Live, outset: Option<&Outset>) -> Live {
        let Some(outset) = outset else {
            return self.history.states(live);
        };
        let (mut known, mut forgotten) = (Vec::new(), 0);
        for (moment, layers) in live.iter() {
            match self.history.at(moment, outset.time) {
                Some(then) => known.push((self.history.state(then), layers)),
                None => forgotten |= layers,
            }
        }
        known.extend(outset.states.filter(|_| forgotten).iter());
        known.into_iter().collect()
    }

    fn cross_since(&mut self, outset: Option<&Outset>, at: LineColumn, deed: Deed) {
        self.work += 1 + self.live.len();
        if !self.frame.is_own {
            return;
        }
        let edge = self.edge(at, deed);
        let mut states = self.counted_in(&self.live, outset);
        if let Some(seen) = self.learned.get(&edge) {
            let missing = seen.without(&states);
            self.live.add(&self.history.afresh(&missing));
            states.add(&missing);
        }
        if let Some(stop) = self.stops.get(&edge) {
            self.survey.stopped.entry(edge).or_default().add(&states);
            states = states.without(stop);
            let any_passes = states.any_layers();
            let time = outset.map_or(self.history.now(), |it| it.time);
            let history = &self.history;
            self.live = self.live.filter(|at| match history.at(at, time) {
                Some(then) => !stop.layers(history.state(then)),
                None => any_passes,
            });
        }
        self.survey.passed.entry(edge).or_default().add(&states);
    }

    /// Takes each side of a test across its edge. The ways of a decision have its outset.
    pub fn cross_both(
        &mut self,
        test: Test,
        outset: Option<&Outset>,
        at: LineColumn,
        [yes, no]: [Deed; 2],
    ) -> Test {
        self.live = test.yes;
        self.cross_since(outset, at, yes);
        let yes = std::mem::replace(&mut self.live, test.no);
        self.cross_since(outset, at, no);
        let no = std::mem::take(&mut self.live);
        Test { yes, no }
    }

    /// How many moments, or cases of a value, are kept apart.
    pub fn room(&self) -> usize {
        2 * self.machine.nowhere() + 64
    }

    /// Forgets how the live states came about, if there are too many ways.
    pub fn simplify(&mut self) {
        if self.live.len() > self.room() {
            self.live = self.history.afresh(&self.history.states(&self.live));
        }
    }

    /// The cases of a value that apply now, which may be after some writes.
    fn applicable(&self, value: &Value) -> Vec<Case> {
        let cases = match value {
            Value::Always(term) => {
                let (term, live) = (term.clone(), self.live.clone());
                return vec![Case { term, live }];
            }
            Value::Cases(cases) => cases,
        };
        let time = cases.iter().map(|case| case.live.time()).max().unwrap_or(0);
        let mut found = Vec::new();
        for case in cases {
            let live = if self.live.time() <= time {
                self.live.and(&case.live)
            } else {
                let anywhere = case.live.any_layers();
                self.live.filter(|at| match self.history.at(at, time) {
                    Some(then) => case.live.layers(then),
                    None => anywhere,
                })
            };
            if !live.is_empty() {
                let term = case.term.clone();
                found.push(Case { term, live });
            }
        }
        found
    }

    /// Adds that the value is unknown wherever no case applies.
    fn complete(&self, mut cases: Vec<Case>) -> Vec<Case> {
        let covered: Live = cases.iter().flat_map(|case| case.live.iter()).collect();
        let (term, live) = (Term::Unknown, self.live.without(&covered));
        if !live.is_empty() {
            cases.push(Case { term, live });
        }
        cases
    }

    /// What a value is in each live moment.
    pub fn cases(&self, value: &Value) -> Vec<Case> {
        self.complete(self.applicable(value))
    }

    /// The same as a value.
    pub fn current(&self, value: &Value) -> Value {
        match value {
            Value::Always(_) => value.clone(),
            Value::Cases(_) => Value::of(self.cases(value)),
        }
    }

    /// Ends this way, to go on where `joined` is joined.
    pub fn leave(&mut self, value: &Value, joined: &mut Joined) {
        joined.cases.extend(self.cases(value));
        joined.live.add(&std::mem::take(&mut self.live));
    }

    pub fn join(&mut self, joined: Joined) -> Value {
        self.live = joined.live;
        match Value::of(joined.cases) {
            Value::Cases(cases) if cases.len() > self.room() => Value::UNKNOWN,
            value => value,
        }
    }

    /// Leaves the function with a value.
    pub fn exit(&mut self, value: &Value) {
        let mut exits = std::mem::take(&mut self.frame.exits);
        self.leave(value, &mut exits);
        self.frame.exits = exits;
    }

    /// Walks each case of a value by itself, and joins what they give.
    pub fn for_each_case(
        &mut self,
        cases: Vec<Case>,
        mut walk: impl FnMut(&mut Self, &Term) -> Value,
    ) -> Value {
        let mut joined = Joined::default();
        for case in cases {
            self.live = case.live;
            let value = walk(self, &case.term);
            self.leave(&value, &mut joined);
        }
        self.join(joined)
    }

    /// Walks code that may or may not run.
    pub fn maybe(&mut self, walk: impl FnOnce(&mut Self)) {
        let before = self.live.clone();
        walk(self);
        self.live.add(&before);
    }

    /// Walks code that runs in no state, so that its edges say so.
    pub fn never(&mut self, walk: impl FnOnce(&mut Self)) {
        let before = std::mem::take(&mut self.live);
        walk(self);
        self.live = before;
    }

    /// Makes a copy of a place that is used by value. What is around the state keeps showing it.
    pub fn settled(&self, term: Term) -> Term {
        match &term {
            Term::Held(held) if held.access == Access::Place => match held.spot {
                Spot::Around(_) => held.with(Access::Mutable),
                _ => held.with(Access::Copy(self.live.time())),
            },
            _ => term,
        }
    }

    /// The state whose value something has, as seen at a moment.
    pub fn state_of(&self, held: &Held, moment: usize) -> Option<usize> {
        let then = match held.access {
            Access::Copy(time) => self.history.at(moment, time)?,
            _ => moment,
        };
        Some(self.history.state(then))
    }

    pub fn declare(&mut self, name: String, value: Value, is_mutable: bool) {
        self.frame.locals.push(Local {
            name,
            value,
            assigned: Vec::new(),
            is_mutable,
            on_drop: None,
        });
    }

    pub fn local(&self, name: &str) -> Option<usize> {
        self.frame.locals.iter().rposition(|it| it.name == name)
    }

    pub fn read(&self, local: usize) -> Value {
        let local = &self.frame.locals[local];
        if local.assigned.is_empty() {
            return self.current(&local.value);
        }
        let values = std::iter::once(&local.value).chain(&local.assigned);
        Value::of(self.complete(values.flat_map(|it| self.applicable(it)).collect()))
    }

    /// Adds to what a variable may hold. What it held stays possible, since another way may not assign it.
    pub fn assign(&mut self, local: usize, value: &Value) {
        /// A variable that counts has no end of values.
        const MOST_ASSIGNMENTS: usize = 40;
        let mut cases = self.cases(value);
        if self.frame.locals[local].assigned.len() >= MOST_ASSIGNMENTS {
            cases = self.cases(&Value::UNKNOWN);
        }
        let known = &self.frame.locals[local];
        if known.value == Value::UNKNOWN {
            return;
        }
        let has = |case: &Case| {
            let covers = |old: &Case| {
                (old.term == case.term || old.term == Term::Unknown)
                    && case.live.without(&old.live).is_empty()
            };
            let mut values = known.assigned.iter();
            values.any(|it| matches!(it, Value::Cases(old) if old.iter().any(covers)))
        };
        if !cases.iter().all(has) {
            self.frame.locals[local].assigned.push(Value::Cases(cases));
        }
    }

    /// Notes that a variable may have been changed in a way that is not followed.
    pub fn forget(&mut self, local: usize) {
        let is_fixed = |term: &Term| match term {
            Term::Named(_) | Term::Number(_) => false,
            Term::Held(held) => match (&held.spot, held.access) {
                // A trait object keeps its type.
                (Spot::State(_), Access::Copy(_)) => self.are_states_types(),
                _ => true,
            },
            _ => true,
        };
        let known = &self.frame.locals[local];
        let mut values = std::iter::once(&known.value).chain(&known.assigned);
        if !values.all(|value| value.terms().all(is_fixed)) {
            self.assign(local, &Value::UNKNOWN);
        }
    }

    /// Whether each state is a type, as with typestate and the state pattern.
    pub fn are_states_types(&self) -> bool {
        self.machine.enums.is_empty() && !self.machine.state_types.is_empty()
    }
}
