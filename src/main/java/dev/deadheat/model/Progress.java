package dev.deadheat.model;

/** A search as it stands. */
public record Progress(long runs, int candidates, int races, int failures, boolean isExplaining) {}
