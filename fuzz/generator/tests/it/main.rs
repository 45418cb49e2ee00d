mod bytes;
mod census;
mod features;
mod mutants;
mod reach;
