package dev.deadheat.model.finding;

/** How far a search has got. {@code newsAt} is the {@link System#nanoTime} of its last find. */
public record Progress(
    long runs,
    int candidates,
    int races,
    int failures,
    int callPairs,
    int inputs,
    int branches,
    long newsAt) {}
