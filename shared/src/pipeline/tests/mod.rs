mod autoscaling;
mod deletions;
mod gates;
mod sharing;
mod stopping;
mod wording;
