//! Makes a machine for a harness, with stubs that no one has to write.

use statecov_model::expr::pattern::example_of;
use statecov_testgen::survey::{Stub, StubMethod};

use super::basics::{Driver, Placement, text};
use crate::error::Result;
use crate::template;

/// A stub that is a lifeline of a scenario.
pub struct Actor {
    /// The constructor's parameter that it is given as.
    pub parameter: String,
    /// The lifeline's position.
    pub lifeline: usize,
    /// What it may be told to return: a number, the method and the pattern that is drawn.
    pub replies: Vec<(usize, String, String)>,
}

impl Actor {
    /// The statement by which a method asks the command what to return.
    fn asking(&self, method: &StubMethod) -> String {
        let journal = "__statecov::machine::journal";
        let argument = |variable: &Option<String>| match variable {
            Some(it) => format!("({it:?}, {journal}::Shown(&{it}).get()), "),
            None => "(\"_\", None), ".to_owned(),
        };
        let mut arms = String::new();
        for (number, _, pattern) in self.replies.iter().filter(|it| it.1 == method.name) {
            let (Some(value), Some(of)) = (example_of(pattern), &method.result) else {
                continue;
            };
            let is_whole = ["Ok", "Err", "Some", "None"]
                .iter()
                .any(|it| value.split('(').next() == Some(it));
            let value = match &**of {
                "Result" if !is_whole => format!("Ok({value})"),
                "Option" if !is_whole => format!("Some({value})"),
                "String" => format!("{value}.into()"),
                _ => value,
            };
            arms += &format!("Some({number}) => return {value},\n");
        }
        format!(
            "extern crate __statecov;\nmatch {journal}::ask({}, {:?}, &[{}]) {{\n{arms}_ => {{}}\n}}\n",
            self.lifeline,
            method.name,
            String::from_iter(method.parameters.iter().map(argument))
        )
    }
}

/// How a harness makes one machine.
pub(super) struct Making {
    /// The stubs' modules.
    pub modules: String,
    /// The statements before it is made.
    pub setup: Vec<String>,
    /// The expression that makes it.
    pub new: String,
}

impl Driver<'_> {
    /// The stubs that its constructor can be given.
    pub fn stubs(&self) -> &[Stub] {
        self.survey
            .construction
            .as_ref()
            .map_or(&[], |it| &it.stubs)
    }

    /// A stub of the driver's own gives way to an actor. `variable` keeps the modules of several machines apart.
    pub(super) fn making(
        &self,
        variable: &str,
        actors: &[Actor],
        placement: Placement,
    ) -> Result<Making> {
        let new = match (&self.keys.new, &self.survey.construction) {
            (None, Some(found)) if !found.has_guesses && placement == Placement::Inside => {
                found.new.clone()
            }
            _ => self.construction()?,
        };
        let (mut modules, mut setup) = (String::new(), self.setup());
        for stub in self.stubs() {
            let parameter = &*stub.parameter;
            let actor = actors.iter().find(|it| it.parameter == parameter);
            let is_made = |it: &String| {
                template::has(it, &["let", parameter])
                    || template::has(it, &["let", "mut", parameter])
            };
            let own = setup.iter().position(is_made);
            let is_given = template::has(&new, &[parameter]);
            if actor.is_some() && !is_given {
                let message = format!(
                    "`{parameter}` is a stub of the scenario, and the driver's `new` does not use it"
                );
                let example = self.survey.construction.iter().map(|it| &*it.new);
                return Err(self
                    .config
                    .error(message)
                    .help(format!("write `{}`", String::from_iter(example))));
            }
            // Without a statement that makes it, the name may be a module or a function in a `new` of the user's.
            let is_users = own.is_some()
                || self
                    .keys
                    .new
                    .as_ref()
                    .is_some_and(|it| template::has(&text(it), &[parameter, ":"]));
            if actor.is_none() && (is_users || !is_given) {
                continue;
            }
            let module = format!("__{variable}_{parameter}");
            // The stub lies two modules deeper than the harness.
            let imports = String::from_iter(self.imports(placement)?)
                .replace("use super::", "use super::super::super::");
            let opening =
                |method: &StubMethod| actor.map(|it| it.asking(method)).unwrap_or_default();
            modules += &format!("mod {module} {{\n{}}}\n", stub.inside(&imports, &opening));
            match own {
                Some(position) => setup[position] = stub.statement(&module),
                None => setup.insert(0, stub.statement(&module)),
            }
        }
        Ok(Making {
            modules,
            setup,
            new,
        })
    }
}
