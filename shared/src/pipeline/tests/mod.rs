mod gates;
mod stopping;
