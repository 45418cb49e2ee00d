//! A count over time, as the points of an SVG line.

use serde::Serialize;

/// The size of the drawing area in `index.html`.
const WIDTH: f64 = 300.0;
const HEIGHT: f64 = 100.0;

#[derive(Serialize)]
pub(super) struct Plot {
    title: &'static str,
    top: u64,
    points: String,
}

impl Plot {
    /// `counts` are (seconds, count), in order of time.
    pub(super) fn new(title: &'static str, counts: Vec<(f64, u64)>, seconds: f64) -> Self {
        let top = counts.iter().map(|&(_, count)| count).max().unwrap_or(0);
        let ends = [(0.0, 0)].into_iter().chain(counts).chain([(seconds, top)]);
        let points = ends.map(|(at, count)| {
            let x = (at / seconds.max(1e-3)).min(1.0) * WIDTH;
            format!("{x:.1},{:.1} ", HEIGHT - count as f64 / top.max(1) as f64 * HEIGHT)
        });
        Self { title, top, points: points.collect() }
    }
}
