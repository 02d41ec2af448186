//! Judges an invariant of a class.

use itertools::Itertools;

use crate::expr::{ClassId, Environment, Fault, Judged, ObjectId, Predicate, Value};

/// How a class's invariant came out on all its objects.
pub(crate) struct Offenders {
    /// Those that break it, each with how.
    pub objects: Vec<(ObjectId, Result<bool, Fault>)>,
    /// How it came out, if it is about no one object.
    pub whole: Result<bool, Fault>,
    /// Whether there was nothing to judge.
    pub is_vacuous: bool,
}

/// Judges a class's invariant on each of its objects, or once if it does not speak of `self`.
pub(crate) fn offenders(
    class: ClassId,
    invariant: &Predicate,
    environment: &Environment<'_>,
) -> Offenders {
    let mut found = Offenders {
        objects: Vec::new(),
        whole: Ok(true),
        is_vacuous: true,
    };
    let world = environment.world.ok_or(Fault::Unknown("objects".into()));
    let subjects = match world.and_then(|it| it.instances(class)) {
        Ok(subjects) => subjects,
        Err(fault) => {
            return Offenders {
                whole: Err(fault),
                ..found
            };
        }
    };
    let is_of_each = invariant.reads_subject();
    for subject in subjects.take(if is_of_each { usize::MAX } else { 1 }) {
        let bound = [Value::Object(subject.clone())];
        let judged = invariant.judge(&Environment {
            bound: &bound,
            ..*environment
        });
        found.is_vacuous &= judged.is_vacuous;
        match &judged.result {
            Ok(true) => {}
            Err(fault) if !fault.is_undefined() => found.whole = Err(fault.clone()),
            broken if is_of_each => found.objects.push((subject.clone(), broken.clone())),
            _ => return judged.into(),
        }
    }
    found
}

impl From<Judged> for Offenders {
    fn from(
        Judged {
            result,
            is_vacuous,
            witnesses,
        }: Judged,
    ) -> Self {
        let witnesses = witnesses
            .into_iter()
            .rev()
            .unique()
            .filter(|_| result != Ok(true));
        Self {
            objects: witnesses.map(|it| (it, result.clone())).collect(),
            whole: result,
            is_vacuous,
        }
    }
}

impl Offenders {
    /// How it came out as a whole. One object that breaks it settles that.
    pub fn result(&self) -> Result<bool, Fault> {
        self.objects
            .first()
            .map_or(&self.whole, |(_, result)| result)
            .clone()
    }

    /// ` for Job 1, Job 2`, or nothing.
    pub fn names(&self) -> String {
        const MOST_NAMED: usize = 6;
        let named = self
            .objects
            .iter()
            .take(MOST_NAMED)
            .map(|(it, _)| &it.name)
            .join(", ");
        match self.objects.len() {
            0 => String::new(),
            1..=MOST_NAMED => format!(" for {named}"),
            count => format!(" for {named} and {} more", count - MOST_NAMED),
        }
    }
}
