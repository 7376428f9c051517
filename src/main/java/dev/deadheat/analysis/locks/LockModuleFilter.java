package dev.deadheat.analysis.locks;

import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.model.run.TraceSink;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Picks the modules that are worth the lock finder's time: those whose atomics marked one word in
 * two threads, each of which then made one of two conflicting plain accesses. Reference counts,
 * which nearly every C++ program has, are passed over.
 */
final class LockModuleFilter implements TraceSink {
  private static final int MOST_MARKS = 8;

  /** A plain access, with its thread's marks and how many threads that had created or joined. */
  private record Visit(Step step, List<Step> marks, int era) {}

  private static final class Word {
    /** A larger value that goes down by one may be a pointer with a lock in its lowest bit. */
    private static final long LARGEST_COUNT = 1 << 16;

    final Set<String> racingModules = new TreeSet<>();
    private long value = Step.UNKNOWN_VALUE;
    private boolean wasCountedDown;
    private boolean roseFromZero;

    void set(long next) {
      wasCountedDown |= next > 0 && next < LARGEST_COUNT && next == value - 1;
      roseFromZero |= value == 0 && next != 0;
      value = next;
    }

    /** A lock is used again after it was zero; a counted object is gone by then. */
    boolean isReferenceCount() {
      return wasCountedDown && !roseFromZero;
    }
  }

  private final Map<Integer, List<Step>> marksByThread = new HashMap<>();
  private final Int2IntOpenHashMap eras = new Int2IntOpenHashMap();
  private final Long2ObjectMap<Visit> lastReads = new Long2ObjectOpenHashMap<>();
  private final Long2ObjectMap<Visit> lastWrites = new Long2ObjectOpenHashMap<>();
  private final Long2ObjectMap<Word> words = new Long2ObjectOpenHashMap<>();

  Set<String> modules() {
    Set<String> modules = new TreeSet<>();
    words.values().stream()
        .filter(word -> !word.isReferenceCount())
        .forEach(word -> modules.addAll(word.racingModules));
    return modules;
  }

  @Override
  public void step(Step step) {
    int thread = step.thread().number();
    List<Step> marks = marksByThread.getOrDefault(thread, List.of());
    switch (step.kind()) {
      case ATOMIC_WRITE -> {
        wordOf(step).set(step.value());
        marksByThread.put(thread, after(marks, step));
      }
      case READ, WRITE -> {
        if (!marks.isEmpty()) {
          visit(new Visit(step, marks, eras.get(thread)));
        }
      }
      case CREATE, JOIN -> {
        marksByThread.remove(thread);
        eras.addTo(thread, 1);
      }
      default -> {}
    }
  }

  /** A write of zero takes the thread's mark back. */
  private static List<Step> after(List<Step> marks, Step write) {
    List<Step> next = new ArrayList<>(marks);
    next.removeIf(mark -> mark.address() == write.address());
    if (write.value() != 0) {
      next.add(write);
    }
    if (next.size() > MOST_MARKS) {
      next.removeFirst();
    }
    return next;
  }

  private Word wordOf(Step atomic) {
    return words.computeIfAbsent(atomic.address(), _ -> new Word());
  }

  private void visit(Visit visit) {
    long address = visit.step().address();
    boolean writes = visit.step().kind() == StepKind.WRITE;
    if (lastWrites.containsKey(address)) {
      compare(lastWrites.get(address), visit);
    }
    if (writes && lastReads.containsKey(address)) {
      compare(lastReads.get(address), visit);
    }
    (writes ? lastWrites : lastReads).put(address, visit);
  }

  private void compare(Visit earlier, Visit later) {
    int thread = earlier.step().thread().number();
    if (thread == later.step().thread().number() || earlier.era() != eras.get(thread)) {
      return;
    }
    for (Step first : earlier.marks()) {
      for (Step second : later.marks()) {
        if (first.address() == second.address()) {
          wordOf(first).racingModules.add(first.site().module());
          wordOf(first).racingModules.add(second.site().module());
        }
      }
    }
  }
}
