package dev.deadheat.search.exhaustive;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * A plain access is a decision only at a watched site. That is enough as long as the decisions
 * order every other access after its rivals. This finds the sites of which one run shows otherwise.
 */
final class HiddenConflicts {
  private static final int WORD_SHIFT = 3;

  /** An access that is longer is compared with all others. */
  private static final int LONGEST_BY_WORDS = 256;

  /** {@code number} is that of its thread's first transition that comes with it or after it. */
  private record Past(Step step, int number) {}

  private final Set<Site> decided;
  private final Long2ObjectMap<List<Past>> words = new Long2ObjectOpenHashMap<>();
  private final List<Past> longOnes = new ArrayList<>();
  private final Set<Site> found = new LinkedHashSet<>();
  private boolean hasUnseenWrite;

  /** {@code decided} are the sites of the run's decisions. */
  HiddenConflicts(Set<Site> decided) {
    this.decided = decided;
  }

  Set<Site> sites() {
    return found;
  }

  /** Whether an atomic has changed with no step, as by inline assembly. */
  boolean hasUnseenWrite() {
    return hasUnseenWrite;
  }

  /** {@code clock} is that of the step's thread. */
  void add(Step step, int[] clock) {
    if (step.kind() == StepKind.ALLOCATE) {
      words.values().forEach(known -> known.removeIf(past -> past.step().overlaps(step)));
      longOnes.removeIf(past -> past.step().overlaps(step));
      return;
    }
    if (step.size() == 0 || !(step.kind().isAccess() || step.usesObject())) {
      return;
    }
    int thread = step.thread().number() % clock.length;
    Past own = new Past(step, clock[thread] + (isHidden(step) ? 1 : 0));
    compare(step, clock, longOnes);
    if (step.size() > LONGEST_BY_WORDS) {
      words.values().forEach(known -> compare(step, clock, known));
      longOnes.add(own);
      return;
    }
    long last = (step.address() + step.size() - 1) >>> WORD_SHIFT;
    for (long word = step.address() >>> WORD_SHIFT; word <= last; word++) {
      List<Past> known = words.computeIfAbsent(word, _ -> new ArrayList<>(2));
      compare(step, clock, known);
      checkValue(step, known);
      known.removeIf(past -> isSupersededBy(past.step(), step));
      known.add(own);
    }
  }

  private boolean isHidden(Step step) {
    return step.kind().isAccess() && !decided.contains(step.site());
  }

  private static boolean isSupersededBy(Step old, Step step) {
    return old.thread().number() == step.thread().number()
        && old.context().siteId() == step.context().siteId()
        && old.kind() == step.kind()
        && old.address() == step.address()
        && old.size() == step.size();
  }

  private void compare(Step step, int[] clock, List<Past> known) {
    for (Past past : known) {
      Step other = past.step();
      int thread = other.thread().number();
      if (thread != step.thread().number()
          && clock[thread % clock.length] < past.number()
          && other.overlaps(step)
          && (writes(other) || writes(step))) {
        for (Step side : List.of(other, step)) {
          if (isHidden(side)) {
            found.add(side.site());
          }
        }
      }
    }
  }

  private static boolean writes(Step step) {
    return step.kind().isAccess() && !step.kind().isRead();
  }

  private void checkValue(Step read, List<Past> known) {
    Step last = known.isEmpty() ? null : known.getLast().step();
    hasUnseenWrite |=
        last != null
            && read.kind() == StepKind.ATOMIC_READ
            && last.kind().isAtomic()
            && last.thread().number() != read.thread().number()
            && last.address() == read.address()
            && last.size() == read.size()
            && last.choice() == null
            && read.choice() == null
            && last.isValueKnown()
            && read.isValueKnown()
            && last.value() != read.value()
            && longOnes.stream().noneMatch(past -> past.step().overlaps(read));
  }
}
