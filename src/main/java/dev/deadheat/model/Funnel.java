package dev.deadheat.model;

/** Distinct pairs of sites at each stage from a trace to candidates, and pairs of calls. */
public record Funnel(
    int accessPairs,
    int afterLockset,
    int rootPairs,
    int checkPairs,
    int deepPairs,
    int callPairs) {}
