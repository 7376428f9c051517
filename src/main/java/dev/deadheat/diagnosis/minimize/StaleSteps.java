package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Context;
import dev.deadheat.model.run.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The steps that show a stale value to be one. */
public final class StaleSteps {
  /** The link is nearly always just before the read. */
  private static final int MOST_STEPS_BACK = 64;

  private StaleSteps() {}

  /** The newest store to what the step read, if it read a stale value. */
  public static Optional<Step> missedBy(Step read, List<Step> trace) {
    if (!read.isStale()) {
      return Optional.empty();
    }
    return trace.subList(0, trace.indexOf(read)).reversed().stream()
        .filter(step -> step.kind().isStore() && step.overlaps(read))
        .findFirst();
  }

  /** Of the stale reads, and of the stores that they missed. */
  public static List<Context> contextsIn(List<Step> trace) {
    return trace.stream()
        .flatMap(read -> missedBy(read, trace).stream().flatMap(store -> Stream.of(read, store)))
        .map(Step::context)
        .toList();
  }

  /** For each stale read, the store that it missed and the atomics that seem to order the two. */
  static List<Step> of(List<Step> trace) {
    List<Step> steps = new ArrayList<>();
    for (Step read : trace) {
      missedBy(read, trace)
          .ifPresent(
              store -> {
                steps.add(store);
                steps.addAll(
                    link(
                        trace.subList(trace.indexOf(store) + 1, trace.indexOf(read)), store, read));
              });
    }
    return steps;
  }

  /** The reader's last atomic that comes after a conflicting one of the writer's, and that one. */
  private static List<Step> link(List<Step> between, Step store, Step read) {
    List<Step> atomics = between.stream().filter(step -> step.kind().isAtomic()).toList();
    for (int i = atomics.size() - 1; i >= Math.max(0, atomics.size() - MOST_STEPS_BACK); i--) {
      Step later = atomics.get(i);
      if (!later.thread().equals(read.thread())) {
        continue;
      }
      for (Step earlier : atomics.subList(0, i).reversed()) {
        if (earlier.thread().equals(store.thread())
            && earlier.overlaps(later)
            && (earlier.kind().isStore() || later.kind().isStore())) {
          return List.of(earlier, later);
        }
      }
    }
    return List.of();
  }
}
