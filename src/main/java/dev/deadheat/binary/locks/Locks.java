package dev.deadheat.binary.locks;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the lock finder saw in one file. An atomic in a helper function can be in both sets, because
 * its callers put it to different uses.
 *
 * @param pairs sorted by lock function; each appears once
 * @param acquiringInstructions the atomics by which a lock is taken, inlined ones included
 * @param protocols for each of those, by the offset of its site in a trace
 * @param retryInstructions the atomics of optimistic loops, which retry but never wait
 * @param functionCount how many functions there were to look at
 */
public record Locks(
    List<LockPair> pairs,
    Set<Long> acquiringInstructions,
    Map<Long, LockProtocol> protocols,
    Set<Long> retryInstructions,
    int functionCount) {}
