package dev.deadheat.binary.locks;

import dev.deadheat.binary.elf.UnwindTable.Entry;
import java.util.List;
import java.util.Set;

/**
 * A function's place in the file and in the call graph.
 *
 * @param parts its main part, then any cold parts
 * @param callees the targets of its direct calls and tail jumps
 */
record Function(List<Entry> parts, boolean hasAtomic, Set<Long> callees) {
  long entry() {
    return parts.getFirst().start();
  }

  long size() {
    return parts.stream().mapToLong(Entry::size).sum();
  }
}
