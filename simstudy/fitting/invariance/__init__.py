"""One confirmatory model in several groups, with some of its parameters held equal."""
