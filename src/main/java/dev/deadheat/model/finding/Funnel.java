package dev.deadheat.model.finding;

/**
 * Distinct pairs of sites at each stage from a trace to candidates, and pairs of calls.
 *
 * @param foundLocks the lock finder's acquiring sites that runs have confirmed and none has refuted
 */
public record Funnel(
    int accessPairs,
    int afterLockset,
    int rootPairs,
    int checkPairs,
    int deepPairs,
    int callPairs,
    int foundLocks) {}
