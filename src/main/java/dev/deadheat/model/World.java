package dev.deadheat.model;

/** What a program could otherwise see differ between runs. Clocks are in nanoseconds. */
public record World(long realtimeOrigin, long monotonicOrigin, long entropy, int processors) {}
