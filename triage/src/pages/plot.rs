//! Whether running longer would find more: counts over the cases run, and what they suggest.

use crate::Tally;
use serde::Serialize;

/// The size of the drawing area in `index.html`.
const WIDTH: f64 = 300.0;
const HEIGHT: f64 = 100.0;
/// Coverage that grows by this many percent as the cases double has not levelled off.
const GROWING_PERCENT: u64 = 10;

/// A count against the cases run. Time would not do: it also passes while failures are reduced.
#[derive(Serialize)]
pub(super) struct Plot {
    name: &'static str,
    title: &'static str,
    total: u64,
    /// The part of the total that came in the second half of the cases.
    late: u64,
    points: String,
    /// Each with its position.
    x_ticks: Vec<(u64, f64)>,
    y_ticks: Vec<(u64, f64)>,
}

#[derive(Serialize)]
pub(super) struct Trend {
    plots: [Plot; 3],
    outlook: Outlook,
}

/// The most hopeful thing that the second half of the cases brought.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Outlook {
    NewFindings,
    KnownFindings,
    Coverage,
    Nothing,
}

impl Trend {
    /// `new` and `known` are the seconds after which each finding was first seen.
    pub(super) fn new(summary: &Tally, new: Vec<f64>, known: Vec<f64>) -> Self {
        let cases = summary.cases as f64;
        let history = summary.history.iter().map(|at| (at.cases as f64, at.features as u64));
        let features = history.chain([(cases, summary.features as u64)]).collect();
        let plots = [
            Plot::new("new", "New findings", steps(summary, new), cases),
            Plot::new("known", "Known findings", steps(summary, known), cases),
            Plot::new("coverage", "Coverage features", features, cases),
        ];
        let [new, known, coverage] = &plots;
        let is_growing = coverage.late * 100 > (coverage.total - coverage.late) * GROWING_PERCENT;
        let outlook = match (new.late, known.late) {
            (1.., _) => Outlook::NewFindings,
            (_, 1..) => Outlook::KnownFindings,
            _ if is_growing => Outlook::Coverage,
            _ => Outlook::Nothing,
        };
        Self { plots, outlook }
    }
}

impl Plot {
    /// `counts` are (cases, count), in order.
    fn new(name: &'static str, title: &'static str, counts: Vec<(f64, u64)>, cases: f64) -> Self {
        let total = counts.iter().map(|&(_, count)| count).fold(0, u64::max);
        let line = [vec![(0.0, 0)], counts, vec![(cases, total)]].concat();
        let early = along(line.iter().map(|&(at, count)| (at, count as f64)), cases / 2.0);
        let (x_step, y_step) = (tick_step(cases as u64), tick_step(total));
        let top = total.max(1).next_multiple_of(y_step);
        let x = |at: f64| (at / cases).min(1.0) * WIDTH;
        let y = |count: u64| HEIGHT - count as f64 / top as f64 * HEIGHT;
        let ticks = |last: u64, step: u64| (0..=last).step_by(step as usize);
        Self {
            name,
            title,
            total,
            late: total - early.round() as u64,
            points: line.iter().map(|&(at, n)| format!("{:.1},{:.1} ", x(at), y(n))).collect(),
            x_ticks: ticks(cases as u64, x_step).map(|at| (at, x(at as f64))).collect(),
            y_ticks: ticks(top, y_step).map(|count| (count, y(count))).collect(),
        }
    }
}

/// A line that rises by one at the case where each finding was first seen.
fn steps(summary: &Tally, mut seconds: Vec<f64>) -> Vec<(f64, u64)> {
    let history = summary.history.iter().map(|moment| (moment.seconds, moment.cases as f64));
    let history = history.chain([(summary.seconds, summary.cases as f64)]);
    seconds.sort_by(f64::total_cmp);
    let cases = seconds.into_iter().map(|seconds| along(history.clone(), seconds));
    cases.zip(0..).flat_map(|(at, before)| [(at, before), (at, before + 1)]).collect()
}

/// The height at `x` of the line from the origin through `points`, which stays level after them.
fn along(points: impl Iterator<Item = (f64, f64)>, x: f64) -> f64 {
    let (mut from_x, mut from_y) = (0.0, 0.0);
    for (to_x, to_y) in points {
        if to_x > x {
            return from_y + (to_y - from_y) * (x - from_x) / (to_x - from_x);
        }
        (from_x, from_y) = (to_x, to_y);
    }
    from_y
}

/// 1, 2 or 5 times a power of ten: the least that reaches `end` in four steps.
fn tick_step(end: u64) -> u64 {
    let mut steps = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    steps.find(|&step| end.div_ceil(step) <= 4).expect("the steps have no end")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tally::Moment;

    /// It searches for 60 s, and reduces for 60 s more.
    fn trend(features_at_half: usize, new: &[f64], known: &[f64]) -> Trend {
        let mut tally = Tally::default();
        (tally.cases, tally.seconds, tally.features) = (1000, 120.0, 1000);
        tally.history = vec![
            Moment { seconds: 30.0, cases: 500, features: features_at_half },
            Moment { seconds: 60.0, cases: 1000, features: 1000 },
        ];
        Trend::new(&tally, new.to_vec(), known.to_vec())
    }

    #[test]
    fn the_outlook_goes_by_the_second_half_of_the_cases_and_not_of_the_time() {
        assert_eq!(trend(990, &[1.0, 45.0], &[]).outlook, Outlook::NewFindings);
        assert_eq!(trend(990, &[29.0], &[31.0]).outlook, Outlook::KnownFindings);
        assert_eq!(trend(800, &[29.0], &[2.0]).outlook, Outlook::Coverage);
        assert_eq!(trend(990, &[29.0], &[2.0]).outlook, Outlook::Nothing);
    }

    #[test]
    fn a_line_is_drawn_to_the_scale_of_its_ticks() {
        let [plot, ..] = trend(990, &[45.0], &[]).plots;
        assert_eq!(plot.points, "0.0,100.0 225.0,100.0 225.0,0.0 300.0,0.0 ");
        assert_eq!(plot.x_ticks, [(0, 0.0), (500, 150.0), (1000, 300.0)]);
        assert_eq!(plot.y_ticks, [(0, 100.0), (1, 0.0)]);
    }
}
