//! The structure of a state's values.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;

/// A set of positions in the values of a machine's state.
pub type States = fixedbitset::FixedBitSet;

/// The parts of a tuple, or else the text itself.
pub fn tuple_parts(text: &str) -> Vec<&str> {
    let Some(inner) = text
        .trim()
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
    else {
        return vec![text.trim()];
    };
    let mut depth = 0;
    let at_top = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    inner
        .split(at_top)
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .collect()
}

/// A position in [`Shapes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ShapeId(usize);

impl ShapeId {
    /// The whole state.
    pub const ROOT: Self = Self(0);
}

/// The values that one place can hold: the state, a part of it, or an enum nested in it.
#[derive(Debug, Default)]
pub(super) struct Shape {
    /// The variant, number or type that each state has here, if it has this place.
    names: HashMap<usize, Rc<str>>,
    states: HashMap<Rc<str>, Vec<usize>>,
    /// The `rx` of a state that is called `rx::Wait`.
    modules: HashMap<usize, Vec<String>>,
    /// The enums that are nested in its variants.
    inner: HashMap<Rc<str>, ShapeId>,
    pub parts: Vec<ShapeId>,
    /// Which part of the whole state it is, or is in.
    pub part: Option<usize>,
}

impl Shape {
    pub fn name(&self, state: usize) -> Option<&Rc<str>> {
        self.names.get(&state)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.states.keys().map(|name| &**name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.states.contains_key(name)
    }

    /// The states that have this name here, in order.
    pub fn states(&self, name: &str) -> &[usize] {
        self.states.get(name).map_or(&[], Vec::as_slice)
    }

    /// Of those, the ones whose modules best fit the type of this name in a module.
    pub fn states_in(&self, module: &[String], name: &str) -> Vec<usize> {
        let fit = |state: &usize| {
            let own = self.modules.get(state).map_or(&[][..], Vec::as_slice);
            module.ends_with(own).then_some(own.len())
        };
        let fitting = self.states(name).iter().filter(|it| fit(it).is_some());
        fitting.copied().max_set_by_key(fit)
    }

    pub fn inner(&self, variant: &str) -> Option<ShapeId> {
        self.inner.get(variant).copied()
    }

    /// Whether a state has this place.
    pub fn is_in(&self, state: usize) -> bool {
        !self.parts.is_empty() || self.names.contains_key(&state)
    }
}

#[derive(Debug)]
pub(super) struct Shapes {
    all: Vec<Shape>,
    /// The parts of each state.
    parts: Vec<Vec<String>>,
}

impl std::ops::Index<ShapeId> for Shapes {
    type Output = Shape;

    fn index(&self, id: ShapeId) -> &Shape {
        &self.all[id.0]
    }
}

impl Shapes {
    pub fn new(values: &[String]) -> Self {
        let mut shapes = Self {
            all: vec![Shape::default()],
            parts: Vec::new(),
        };
        for (state, value) in values.iter().enumerate() {
            shapes.insert(ShapeId::ROOT, value, state);
            let parts = tuple_parts(value).into_iter().map(str::to_owned);
            shapes.parts.push(parts.collect());
        }
        shapes
    }

    pub fn iter(&self) -> impl Iterator<Item = (ShapeId, &Shape)> {
        (0..).map(ShapeId).zip(&self.all)
    }

    fn add(&mut self, part: Option<usize>) -> ShapeId {
        self.all.push(Shape {
            part,
            ..Shape::default()
        });
        ShapeId(self.all.len() - 1)
    }

    fn insert(&mut self, id: ShapeId, value: &str, state: usize) {
        if value.starts_with('(') && value.ends_with(')') {
            for (at, part) in tuple_parts(value).into_iter().enumerate() {
                if self[id].parts.len() == at {
                    let new = self.add(self[id].part.or(Some(at)));
                    self.all[id.0].parts.push(new);
                }
                self.insert(self[id].parts[at], part, state);
            }
            return;
        }
        let (name, rest) = match value.split_once('.') {
            Some((name, rest)) => (name, Some(rest)),
            None => (value, None),
        };
        let shape = &mut self.all[id.0];
        let name = match name.rsplit_once("::") {
            Some((module, name)) if !module.contains('<') => {
                let module = module.split("::").map(str::to_owned).collect();
                shape.modules.insert(state, module);
                name
            }
            _ => name,
        };
        let name: Rc<str> = name.trim_start_matches("r#").into();
        shape.names.insert(state, name.clone());
        shape.states.entry(name.clone()).or_default().push(state);
        if let Some(rest) = rest {
            let inner = match self[id].inner(&name) {
                Some(inner) => inner,
                None => self.add(self[id].part),
            };
            self.all[id.0].inner.insert(name, inner);
            self.insert(inner, rest, state);
        }
    }

    /// Whether a write of one place alone could turn one state into another.
    pub fn differ_only_in(&self, id: ShapeId, from: usize, to: usize) -> bool {
        let (Some(written), Some(old), Some(new)) =
            (self[id].part, self.parts.get(from), self.parts.get(to))
        else {
            return true;
        };
        let mut pairs = old.iter().zip(new).enumerate();
        pairs.all(|(part, (old, new))| part == written || old == new)
    }
}
