package dev.deadheat.binary.locks;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Runs the local stage over a file, callees first, on each function that can have to do with locks.
 */
final class Survey {
  /** A function without atomics matters only as a small helper: an unlock, a getter or a wait. */
  private static final int LARGEST_HELPER = 512;

  private static final int DEEPEST_HELPER = 6;

  private final FunctionTable table;
  private final Map<Long, Summary> summaries = new HashMap<>();
  private final Set<Long> lockers = new HashSet<>();
  private final Set<Long> unfinished = new HashSet<>();
  private final Map<Long, LockProtocol> acquiring = new HashMap<>();
  private final SortedSet<Long> retrying = new TreeSet<>();
  private final Usage usage = new Usage();

  /** Without {@link #visitAll}, it analyses only the small functions that it is asked about. */
  Survey(FunctionTable table) {
    this.table = table;
  }

  void visitAll() {
    List<Function> functions = List.copyOf(table.byEntry().values());
    List<Long> entries = List.copyOf(table.byEntry().keySet());
    unfinished.addAll(entries);
    List<IntList> callees =
        functions.stream().map(each -> indexes(each.callees(), entries)).toList();
    DepthFirst calls = new DepthFirst(callees, (_, callee) -> callee >= 0);
    for (int root = 0; root < functions.size(); root++) {
      calls.from(root).forEach(index -> finish(functions.get(index)));
    }
  }

  /** Negative for a function of another file. */
  private static IntList indexes(Set<Long> callees, List<Long> entries) {
    return IntArrayList.toList(
        callees.stream().mapToInt(at -> Collections.binarySearch(entries, at)));
  }

  Summary summary(long entry) {
    return summary(entry, 0);
  }

  /** The functions that return with a lock held, by entry. */
  List<Long> lockFunctions() {
    return lockers.stream().filter(entry -> !summary(entry).held().isEmpty()).sorted().toList();
  }

  Usage usage() {
    return usage;
  }

  Map<Long, LockProtocol> acquiring() {
    return acquiring;
  }

  SortedSet<Long> retrying() {
    return retrying;
  }

  private void finish(Function function) {
    if ((function.hasAtomic() || function.callees().stream().anyMatch(lockers::contains))
        && analyse(function, 0).canLock()) {
      lockers.add(function.entry());
    }
    unfinished.remove(function.entry());
  }

  /** A function that is not finished is part of a recursion. */
  private Summary summary(long entry, int depth) {
    Summary known = summaries.get(entry);
    if (known != null) {
      return known;
    }
    Function function = table.byEntry().get(entry);
    return function != null
            && !unfinished.contains(entry)
            && function.size() <= LARGEST_HELPER
            && depth <= DEEPEST_HELPER
        ? analyse(function, depth)
        : Summary.OPAQUE;
  }

  private Summary analyse(Function function, int depth) {
    summaries.put(function.entry(), Summary.OPAQUE);
    FlowGraph graph = table.graphOf(function);
    if (graph.size() == 0) {
      return Summary.OPAQUE;
    }
    Effects effects = DataFlow.of(graph, callee -> summary(callee, depth + 1));
    LocalStage local = new LocalStage(graph, effects);
    Summary summary = Summarizer.of(graph, effects, local);
    local.ownAcquisitions().stream()
        .filter(
            taken -> summary.held().stream().noneMatch(kept -> kept.hasOtherField(taken.word())))
        .forEach(taken -> acquiring.putIfAbsent(taken.atomic().instruction(), taken.protocol()));
    retrying.addAll(local.retries());
    usage.note(graph, effects, local, summary);
    summaries.put(function.entry(), summary);
    return summary;
  }
}
