mod bytes;
mod census;
mod features;
mod reach;
