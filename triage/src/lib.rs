//! Groups failures into findings and writes their reports.
