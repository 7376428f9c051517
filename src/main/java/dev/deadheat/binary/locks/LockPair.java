package dev.deadheat.binary.locks;

/** A function that takes a lock and one that gives it back, by their entries in the ELF file. */
public record LockPair(long lock, long unlock, LockKind kind) {}
