mod appliers;
mod autoscaling;
mod deletions;
mod encrypted;
mod gates;
mod sharing;
mod stopping;
mod wording;
