mod examples;
mod groups;
mod rig;
