//! Subjects, oracles and the worker process.
