//! Draws each signal of a mission over bands for the controller's states.

use itertools::Itertools;
use maud::{Markup, html};
use statecov_model::simulation::{Course, Plot, Simulation, level, seconds};
use unicode_width::UnicodeWidthStr;

/// Where the time starts, how wide it is, and the whole width.
const LEFT: f64 = 140.0;
const SPAN: f64 = 800.0;
const WIDTH: f64 = 980.0;
/// The heights of a strip of names and of a signal, each with the gap below it.
const STRIP: f64 = 26.0;
const PANEL: f64 = 104.0;
const GAP: f64 = 8.0;
/// How far a signal stays from its panel's edges.
const MARGIN: f64 = 10.0;
/// The width of a letter.
const LETTER: f64 = 7.0;
/// How many tints the style sheet has.
const TINTS: usize = 8;

struct Drawing<'a> {
    simulation: &'a Simulation,
    plot: &'a Plot,
    /// The states in the order of their first bands.
    states: Vec<&'a str>,
}

pub fn figure(simulation: &Simulation, plot: &Plot) -> Markup {
    let states = plot.states.iter().map(|it| &*it.1).unique().collect();
    let drawing = Drawing {
        simulation,
        plot,
        states,
    };
    let has_modes = plot.modes.iter().any(|it| !it.1.is_empty());
    let top = STRIP * (1.0 + f64::from(has_modes));
    let broken = simulation
        .checks
        .iter()
        .enumerate()
        .filter(|(_, it)| it.breach.is_some());
    let panels = top + STRIP * broken.clone().count() as f64;
    let bottom = panels + PANEL * simulation.signals.len() as f64 - GAP;
    html! {
        figure {
            svg.plot role="img" aria-label="The signals over time" viewBox={ "0 0 " (WIDTH) " " (bottom + STRIP) } {
                @if has_modes { (drawing.strip("mode", &plot.modes, 0.0, &|at, _| format!("mode-{}", at % 2))) }
                (drawing.strip("state", &plot.states, top - STRIP, &|_, name| drawing.tint(name)))
                @for (at, (course, ranges)) in simulation.signals.iter().zip(&plot.ranges).enumerate() {
                    g transform={ "translate(0 " (panels + PANEL * at as f64) ")" } { (drawing.panel(course, ranges)) }
                }
                @for (row, (at, _)) in broken.enumerate() { (drawing.breach(at, top + STRIP * row as f64, bottom)) }
                @for time in ticks(simulation.duration) {
                    @let x = drawing.at_time(time);
                    line.tick x1=(x) x2=(x) y1=(bottom) y2=(bottom + 4.0) {}
                    text.middle x=(x) y=(bottom + 17.0) { (level(time)) " s" }
                }
            }
            figcaption {
                @for state in &drawing.states { span { span.swatch.(drawing.tint(state)) {} (state) } }
                span { "Where much happens in one column, it shows the signal's range and the state that took the most time." }
            }
        }
    }
}

/// Round times, at most eleven.
fn ticks(duration: f64) -> impl Iterator<Item = f64> {
    let power = 10_f64.powf((duration / 10.0).log10().floor());
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|it| duration / (it * power) <= 10.0)
        .unwrap_or(10.0)
        * power;
    (0..=10)
        .map(move |it| f64::from(it) * step)
        .take_while(move |it| *it <= duration * 1.0001)
}

/// What fits beside the time.
fn heading(text: &str) -> String {
    statecov_coverage::words::shortened(text, (LEFT / LETTER) as usize - 3)
}

impl Drawing<'_> {
    fn at_column(&self, column: usize) -> f64 {
        (LEFT + SPAN * column as f64 / self.plot.columns as f64).round()
    }

    fn at_time(&self, time: f64) -> f64 {
        (LEFT + SPAN * (time / self.simulation.duration).clamp(0.0, 1.0)).round()
    }

    fn tint(&self, state: &str) -> String {
        format!(
            "tint-{}",
            self.states.iter().position(|it| *it == state).unwrap_or(0) % TINTS
        )
    }

    /// Each band's left edge, width and name.
    fn bands<'b>(&self, bands: &'b [(usize, String)]) -> impl Iterator<Item = (f64, f64, &'b str)> {
        let reached = self.plot.ranges.first().map_or(self.plot.columns, Vec::len);
        let ends = bands.iter().skip(1).map(|it| it.0).chain([reached]);
        bands.iter().zip(ends).map(|((start, name), end)| {
            (
                self.at_column(*start),
                self.at_column(end) - self.at_column(*start),
                &**name,
            )
        })
    }

    fn strip(
        &self,
        title: &str,
        bands: &[(usize, String)],
        y: f64,
        class: &dyn Fn(usize, &str) -> String,
    ) -> Markup {
        html! {
            text.name x="0" y=(y + 15.0) { (title) }
            @for (at, (x, width, name)) in self.bands(bands).enumerate() {
                rect class=(class(at, name)) x=(x) y=(y) width=(width) height=(STRIP - 4.0) { title { (name) } }
                @if name.width() as f64 * LETTER + 4.0 <= width { text.middle x=(x + width / 2.0) y=(y + 15.0) { (name) } }
            }
        }
    }

    fn panel(&self, course: &Course, ranges: &[[f64; 2]]) -> Markup {
        let height = PANEL - GAP;
        let y = |value: f64| {
            let share = (value - course.lowest) / (course.highest - course.lowest);
            (height
                - MARGIN
                - if share.is_finite() { share } else { 0.5 } * (height - 2.0 * MARGIN))
                .round()
        };
        // Each column takes the same room, so that no page grows with what happens.
        let edge = |side: usize| {
            ranges
                .iter()
                .enumerate()
                .map(move |(at, it)| format!("{},{:02}", self.at_column(at), y(it[side])))
        };
        let band = |(x, width, _)| format!("M{x} 0h{width}v{height}h-{width}z");
        html! {
            @for state in &self.states {
                path class=(self.tint(state)) d=(self.bands(&self.plot.states).filter(|it| it.2 == *state).map(band).join("")) {}
            }
            polygon.signal points=(edge(1).chain(edge(0).rev()).join(" ")) {}
            text.name x="0" y=(height / 2.0 + 4.0) { title { (course.name) } (heading(&course.name)) }
            @for value in [course.highest, course.lowest].into_iter().dedup() {
                text.end x=(LEFT - 6.0) y=(y(value) + 4.0) { (level(value)) }
            }
        }
    }

    /// A strip that shows when a requirement was broken, and a line through all signals where it first was.
    fn breach(&self, at: usize, y: f64, bottom: f64) -> Markup {
        let check = &self.simulation.checks[at];
        let time = check.breach.as_ref().map_or(0.0, |it| it.time);
        let x = self.at_time(time);
        let is_late = x > LEFT + SPAN / 2.0;
        html! {
            g.broken {
                title { (check.name) " is broken at " (seconds(time)) }
                text.name x="0" y=(y + 15.0) { "⚠ " (heading(&check.name)) }
                @for &[first, last] in self.plot.broken.get(at).into_iter().flatten() {
                    rect x=(self.at_column(first)) y=(y + 17.0) width=(self.at_column(last + 1) - self.at_column(first)) height="5" {}
                }
                line x1=(x) x2=(x) y1=(y) y2=(bottom) {}
                text.end[is_late] x=(x + if is_late { -5.0 } else { 5.0 }) y=(y + 12.0) { "broken at " (seconds(time)) }
            }
        }
    }
}
