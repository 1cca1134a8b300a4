mod gates;
mod sharing;
mod stopping;
