//! Ties a scenario's lifelines to machines, and its fragments to what they mean.

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;

use super::known::Known;
use super::stubs::{self, Reply, Standing};
use super::term::{Claim, Filter, Term};
use statecov_model::sequence::{Element, Lifeline, Message, Operand, Operator, Scenario, label};
use statecov_model::{Place, Problem, SpecError, Warning, name};

/// A scenario whose lifelines are machines, stubs or the test.
pub struct Cast<'a> {
    /// The scenario.
    pub scenario: &'a Scenario,
    /// For each lifeline its machine, if it is one.
    pub machines: Vec<Option<&'a Known<'a>>>,
    /// For each lifeline its stub, if it is one.
    pub stubs: Vec<Option<Standing<'a>>>,
    /// What the stubs return, by the positions of the messages that say so.
    pub replies: BTreeMap<usize, Reply<'a>>,
    pub(super) claims: Vec<Claim>,
    pub(super) filters: Vec<Filter>,
    pub(super) term: Term,
}

fn machine_of<'a>(lifeline: &Lifeline, known: &'a [Known<'a>]) -> Option<&'a Known<'a>> {
    let mut names = lifeline.caption.rsplit(':').chain([&*lifeline.name]);
    names.find_map(|wanted| {
        known
            .iter()
            .find(|machine| name::same(machine.name, wanted))
    })
}

fn is_called_test(lifeline: &Lifeline) -> bool {
    lifeline.is_actor || name::is_among(&lifeline.caption, ["test", "tester"])
}

impl<'a> Cast<'a> {
    /// Refuses a lifeline, an event or a state that the machines do not have.
    pub fn new(scenario: &'a Scenario, known: &'a [Known<'a>]) -> Result<Self, SpecError> {
        let machines: Vec<_> = scenario
            .lifelines
            .iter()
            .map(|lifeline| machine_of(lifeline, known))
            .collect();
        let stub = |(lifeline, machine): (&Lifeline, &Option<_>)| {
            stubs::stub_of(lifeline, &machines)
                .filter(|_| machine.is_none() && !is_called_test(lifeline))
        };
        let stubs = Vec::from_iter(scenario.lifelines.iter().zip(&machines).map(stub));
        let mut cast = Self {
            scenario,
            machines,
            replies: stubs::replies(scenario, &stubs)?,
            stubs,
            claims: Vec::new(),
            filters: Vec::new(),
            term: Term::Done,
        };
        cast.check_lifelines(known)?;
        for message in &scenario.messages {
            cast.check_message(message)?;
        }
        if cast.sends().next().is_none() {
            let cure = "add a message from the test, such as `Test->>Door: open`";
            return Err(SpecError::new(
                Problem::Reference,
                &scenario.place,
                "the test sends nothing",
                cure,
            ));
        }
        cast.term = cast.sequence(&scenario.body)?;
        Ok(cast)
    }

    /// The positions of the messages that the test sends.
    pub fn sends(&self) -> impl Iterator<Item = usize> {
        self.scenario
            .messages
            .iter()
            .positions(|message| self.is_test(message.from))
    }

    pub(super) fn is_test(&self, lifeline: usize) -> bool {
        self.machines[lifeline].is_none() && self.stubs[lifeline].is_none()
    }

    /// The lifeline that stands for all that are the test.
    pub(super) fn role(&self, lifeline: usize) -> usize {
        let first = (0..lifeline).find(|&it| self.is_test(it));
        first.filter(|_| self.is_test(lifeline)).unwrap_or(lifeline)
    }

    fn check_lifelines(&self, known: &[Known<'_>]) -> Result<(), SpecError> {
        let lifelines = &self.scenario.lifelines;
        let mut others = (0..lifelines.len())
            .filter(|&at| self.is_test(at))
            .map(|at| &lifelines[at]);
        let first_sender = self
            .scenario
            .messages
            .first()
            .map(|message| &lifelines[message.from]);
        let has_test = others.clone().any(is_called_test);
        let Some(stranger) =
            others.find(|it| !is_called_test(it) && (has_test || Some(*it) != first_sender))
        else {
            return Ok(());
        };
        let stubs = self.machines.iter().flatten().flat_map(|it| it.stubs);
        let names = || {
            known
                .iter()
                .map(|it| it.name)
                .chain(stubs.clone().map(|it| &*it.parameter))
        };
        let otherwise = format!(
            "name one of {}, or declare it as an `actor`",
            names().join(", ")
        );
        let cure = name::suggest(&stranger.caption, names(), &otherwise);
        let message = format!(
            "`{}` is neither a machine, a stub nor the test",
            stranger.caption
        );
        Err(SpecError::new(
            Problem::Reference,
            &stranger.place,
            message,
            cure,
        ))
    }

    /// The events that the test sends are the driver's to know.
    fn check_message(&self, message: &Message) -> Result<(), SpecError> {
        let refuse = |what: String, cure: String| {
            Err(SpecError::new(
                Problem::Reference,
                &message.place,
                what,
                cure,
            ))
        };
        match (self.machines[message.from], self.machines[message.to]) {
            (None, None) => refuse(
                "no machine sends or gets this message".into(),
                "make it a note".into(),
            ),
            (Some(_), Some(_)) if message.from == message.to => refuse(
                "a machine's calls to itself are part of one step, and no messages".into(),
                "assert its state with a note".into(),
            ),
            (Some(_), Some(Known { name, code, .. }))
                if !message.is_dashed
                    && !code.events.is_empty()
                    && !name::is_among(&message.event, &code.events) =>
            {
                let cure = name::suggest(
                    &message.event,
                    &code.events,
                    "name a method or an event variant; draw a reply dashed",
                );
                refuse(
                    format!("machine `{name}` has no event `{}`", message.event),
                    cure,
                )
            }
            _ => Ok(()),
        }
    }

    /// What some elements mean, whether or not a `break` among them is taken.
    fn sequence(&mut self, body: &[Element]) -> Result<Term, SpecError> {
        let (whole, broken) = self.endings(body)?;
        Ok(Term::choice(broken.into_iter().chain([whole])))
    }

    /// What some elements mean when they run to their end, and when each `break` among them is taken.
    fn endings(&mut self, body: &[Element]) -> Result<(Term, Vec<Term>), SpecError> {
        let (mut whole, mut broken) = (Vec::new(), Vec::new());
        for element in body {
            whole.push(match element {
                Element::Message(position) => Term::Message(*position),
                Element::Note(lifeline, text, place) => self.note(*lifeline, text, place)?,
                Element::Fragment(Operator::Break, operands) => {
                    let (holds, fails) = self.guard(&operands[0].text, &operands[0].place)?;
                    let taken = [holds, self.sequence(&operands[0].body)?];
                    broken.push(Term::sequence(whole.iter().cloned().chain(taken)));
                    fails
                }
                Element::Fragment(operator, operands) => self.fragment(*operator, operands)?,
            });
        }
        Ok((Term::sequence(whole), broken))
    }

    /// The notes and guards that look like conditions, and that no run is checked against.
    pub fn unchecked(&self) -> Vec<Warning> {
        let (mut found, mut pending) = (Vec::new(), vec![&self.scenario.body]);
        while let Some(body) = pending.pop() {
            for element in body {
                match element {
                    Element::Message(_) => {}
                    Element::Note(_, text, place) => found.push((place, text)),
                    Element::Fragment(_, operands) => {
                        found.extend(operands.iter().map(|it| (&it.place, &it.text)));
                        pending.extend(operands.iter().map(|it| &it.body));
                    }
                }
            }
        }
        found.retain(|(place, text)| {
            let compares = ["==", "!=", "<=", ">=", " < ", " > "]
                .iter()
                .any(|it| text.contains(it));
            compares && !self.claims.iter().any(|it| it.place == **place)
        });
        found.sort();
        let warn = |(place, text)| {
            Warning::at(
                place,
                format!(
                    "`{text}` is not checked, since it is no condition on a machine's `variables`"
                ),
            )
        };
        found.into_iter().map(warn).collect()
    }

    fn fragment(&mut self, operator: Operator, operands: &[Operand]) -> Result<Term, SpecError> {
        let first = &operands[0];
        Ok(match operator {
            Operator::Group | Operator::Break => self.sequence(&first.body)?,
            Operator::Parallel => Term::Parallel(
                operands
                    .iter()
                    .map(|operand| self.sequence(&operand.body))
                    .collect::<Result<_, _>>()?,
            ),
            Operator::Consider | Operator::Ignore => {
                let body = Rc::new(self.sequence(&first.body)?);
                self.filters.push(Filter {
                    events: label::events(&first.text),
                    considers: operator == Operator::Consider,
                });
                Term::Filtered(self.filters.len() - 1, body)
            }
            Operator::Alternative => {
                let (mut branches, mut none_holds) = (Vec::new(), Vec::new());
                let is_else = |operand: &Operand| {
                    ["", "else"].contains(&operand.text.trim_matches(['[', ']']))
                };
                for operand in operands {
                    let (holds, fails) = self.guard(&operand.text, &operand.place)?;
                    let holds = if is_else(operand) {
                        Term::sequence(none_holds.clone())
                    } else {
                        holds
                    };
                    branches.push(Term::sequence([holds, self.sequence(&operand.body)?]));
                    none_holds.push(fails);
                }
                // With no guard true, nothing happens. Prose guards are taken to leave no such case.
                if operands.len() == 1 || !none_holds.contains(&Term::Done) {
                    branches.push(Term::sequence(none_holds));
                }
                Term::choice(branches)
            }
            Operator::Loop => self.repetition(first)?,
        })
    }

    fn repetition(&mut self, operand: &Operand) -> Result<Term, SpecError> {
        let (least, most, condition) =
            label::rounds(&operand.text).unwrap_or((0, None, &operand.text));
        if most.is_some_and(|most| most < least) {
            return Err(SpecError::new(
                Problem::Syntax,
                &operand.place,
                "this loop's bounds are the wrong way round",
                "swap them",
            ));
        }
        let (holds, fails) = self.guard(condition, &operand.place)?;
        let (whole, broken) = self.endings(&operand.body)?;
        let round = Rc::new(Term::sequence([holds.clone(), whole]));
        let to_the_end = match most {
            Some(most) if fails != Term::Done => Term::choice([
                Term::Loop(round.clone(), most, Some(most)),
                Term::sequence([Term::Loop(round.clone(), least, Some(most)), fails]),
            ]),
            _ => Term::sequence([Term::Loop(round.clone(), least, most), fails]),
        };
        let before = Term::Loop(round, 0, most.map(|most| most.saturating_sub(1)));
        let broken = broken.into_iter().filter(|_| most != Some(0));
        let left_early = broken.map(|last| Term::sequence([before.clone(), holds.clone(), last]));
        Ok(Term::choice(left_early.chain([to_the_end])))
    }

    /// That a guard such as `Door is Open` or `count > 2` holds, and that it fails. Prose demands neither.
    fn guard(&mut self, text: &str, place: &Place) -> Result<(Term, Term), SpecError> {
        let text = text.trim_matches(['[', ']', ' ']);
        let (mut is_negated, bare) = (
            text.starts_with("until "),
            text.trim_start_matches("until ")
                .trim_start_matches("while "),
        );
        let mut claim = None;
        if let Some((subject, states)) = bare.split_once(" is ").or_else(|| bare.split_once(" in "))
        {
            let is_named =
                |it: &Lifeline| it.name == subject.trim() || it.caption == subject.trim();
            is_negated ^= states.starts_with("not ");
            let states = states.trim_start_matches("not ").trim_start_matches("in ");
            if let Some(lifeline) = self.scenario.lifelines.iter().position(is_named) {
                claim = self.claim(lifeline, states, place)?;
            }
        } else {
            let lifelines = 0..self.machines.len();
            claim = lifelines
                .filter_map(|it| self.condition(it, bare, place))
                .exactly_one()
                .ok();
        }
        let Some(claim) = claim else {
            return Ok((Term::Done, Term::Done));
        };
        let [holds, fails] = [is_negated, !is_negated].map(|is_negated| {
            self.claims.push(Claim {
                is_negated,
                is_guard: true,
                ..claim.clone()
            });
            Term::Claim(self.claims.len() - 1)
        });
        Ok((holds, fails))
    }

    fn note(&mut self, lifeline: usize, text: &str, place: &Place) -> Result<Term, SpecError> {
        let subject = format!("{} is ", self.scenario.lifelines[lifeline].name);
        let bare = [&*subject, "state:", "state =", "state ", "in "]
            .iter()
            .fold(text, |text, it| text.trim_start_matches(it));
        let bare = bare.trim_matches(['{', '}', ' ']);
        // As in `Phase::Paid`.
        let is_path = bare.split("::").all(name::is_identifier);
        let bare = bare.rsplit("::").next().filter(|_| is_path).unwrap_or(bare);
        let is_known = self.machines[lifeline].is_some_and(|it| it.has_state(bare));
        let bare = if text.starts_with(&subject) && !is_known {
            text
        } else {
            bare
        };
        let is_state = self.machines[lifeline]
            .is_some_and(|it| bare.split('|').all(|state| it.has_state(state.trim())));
        let condition = text
            .trim()
            .strip_prefix('{')
            .and_then(|it| it.strip_suffix('}'))
            .unwrap_or(text);
        let claim = match self
            .condition(lifeline, condition, place)
            .filter(|_| !is_state)
        {
            None => self.claim(lifeline, bare, place)?,
            condition => condition,
        };
        let Some(claim) = claim else {
            return Ok(Term::Done);
        };
        self.claims.push(claim);
        Ok(Term::Claim(self.claims.len() - 1))
    }

    /// A condition on a lifeline's variables, each of which may have the lifeline's name and a dot before it.
    fn condition(&self, lifeline: usize, text: &str, place: &Place) -> Option<Claim> {
        let own = format!("{}.", self.scenario.lifelines[lifeline].name);
        Some(Claim {
            lifeline,
            condition: Some(self.machines[lifeline]?.condition(&text.replace(&own, ""))?),
            place: place.clone(),
            ..Claim::default()
        })
    }

    /// States with `|` between them. Several words that are no state are a remark; one word is a mistake.
    fn claim(
        &self,
        lifeline: usize,
        text: &str,
        place: &Place,
    ) -> Result<Option<Claim>, SpecError> {
        let Some(machine) = self.machines[lifeline] else {
            return Ok(None);
        };
        let states: Vec<String> = text
            .split('|')
            .map(|state| state.trim().to_owned())
            .collect();
        for state in states.iter().filter(|state| !machine.has_state(state)) {
            if !state.split('.').all(name::is_identifier) && !state.starts_with('(') {
                return Ok(None);
            } else if !machine.code.states.is_empty() {
                let cure = name::suggest(
                    state,
                    &machine.code.states,
                    "name a state, or write a remark of several words",
                );
                return Err(SpecError::new(
                    Problem::Reference,
                    place,
                    format!("machine `{}` has no state `{state}`", machine.name),
                    cure,
                ));
            }
        }
        Ok(Some(Claim {
            lifeline,
            states,
            place: place.clone(),
            ..Claim::default()
        }))
    }
}
