//! Corpus minimisation, and the seed and regression corpora.
