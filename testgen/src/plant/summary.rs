//! Sums a mission up as it runs, in room that does not depend on its length.

use statecov_model::simulation::{Course, Entered, Plot, Simulation};

use super::signal::{Moment, Signal};

/// How many columns a plot has, unless the mission has fewer periods.
const COLUMNS: u64 = 800;
/// How many changes of state are listed.
const MOST_ENTERED: usize = 100;

/// Which name took the most time in each column.
#[derive(Default)]
struct Bands {
    done: Vec<(usize, String)>,
    column: usize,
    /// The names of that column, with their counts.
    counts: Vec<(String, u64)>,
}

impl Bands {
    fn add(&mut self, column: usize, name: &str) {
        if column != self.column {
            self.close();
            self.column = column;
        }
        match self.counts.iter_mut().find(|it| it.0 == name) {
            Some((_, count)) => *count += 1,
            None => self.counts.push((name.to_owned(), 1)),
        }
    }

    fn close(&mut self) {
        let longest = self.counts.drain(..).max_by_key(|it| it.1);
        if let Some((name, _)) =
            longest.filter(|(name, _)| self.done.last().is_none_or(|it| it.1 != *name))
        {
            self.done.push((self.column, name));
        }
    }
}

pub(super) struct Summary {
    simulation: Simulation,
    plot: Plot,
    states: Bands,
    modes: Bands,
    state: Option<String>,
}

impl Summary {
    pub fn new(name: &str, duration: f64, periods: u64) -> Self {
        Self {
            simulation: Simulation {
                name: name.to_owned(),
                duration,
                ..Simulation::default()
            },
            plot: Plot {
                columns: periods.min(COLUMNS) as usize,
                ..Plot::default()
            },
            states: Bands::default(),
            modes: Bands::default(),
            state: None,
        }
    }

    fn column(&self, time: f64) -> usize {
        // A time on the edge of a column must not round into the one before.
        let column = time / self.simulation.duration * self.plot.columns as f64 + 1e-9;
        (column as usize).min(self.plot.columns - 1)
    }

    pub fn add(&mut self, moment: Moment, signals: &[Signal]) {
        let (column, time) = (self.column(moment.time), moment.time);
        if self.state.as_deref() != Some(moment.state)
            && self.state.replace(moment.state.to_owned()).is_some()
        {
            self.simulation.changes += 1;
            if self.simulation.entered.len() < MOST_ENTERED {
                let state = moment.state.to_owned();
                self.simulation.entered.push(Entered { time, state });
            }
        }
        self.states.add(column, moment.state);
        self.modes.add(column, moment.mode);
        for (at, &level) in moment.levels.iter().enumerate() {
            if at == self.simulation.signals.len() {
                self.simulation.signals.push(Course {
                    name: signals[at].name.clone(),
                    lowest: level,
                    highest: level,
                    ..Course::default()
                });
                self.plot.ranges.push(Vec::new());
            }
            let course = &mut self.simulation.signals[at];
            if level < course.lowest {
                (course.lowest, course.lowest_at) = (level, time);
            }
            if level > course.highest {
                (course.highest, course.highest_at) = (level, time);
            }
            course.last = level;
            let ranges = &mut self.plot.ranges[at];
            ranges.resize(ranges.len().max(column + 1), [level; 2]);
            let [low, high] = &mut ranges[column];
            (*low, *high) = (low.min(level), high.max(level));
        }
    }

    /// Notes that the requirement at this position is broken at a time.
    pub fn mark(&mut self, requirement: usize, time: f64) {
        let (column, broken) = (self.column(time), &mut self.plot.broken);
        broken.resize(broken.len().max(requirement + 1), Vec::new());
        match broken[requirement].last_mut() {
            Some([_, last]) if *last + 1 >= column => *last = column,
            _ => broken[requirement].push([column; 2]),
        }
    }

    pub fn finish(mut self) -> Simulation {
        self.states.close();
        self.modes.close();
        let plot = Plot {
            states: self.states.done,
            modes: self.modes.done,
            ..self.plot
        };
        Simulation {
            plot: Some(plot),
            ..self.simulation
        }
    }
}
