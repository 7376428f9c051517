package dev.deadheat.analysis.races;

import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds the places at which a fork would leave its child a held lock or half of an update. */
final class Forks {
  private static final int MOST_FORKS = 64;
  private static final int MOST_ADDRESSES = 4096;

  /** A fork, and the locks and memory that its child went on to use. */
  private record Copy(Step fork, LongSet used) {}

  private final Map<ThreadName, Copy> byChild = new LinkedHashMap<>();
  private final Int2ObjectMap<ThreadName> processes = new Int2ObjectOpenHashMap<>();

  void add(Step step) {
    if (step.kind() == StepKind.FORK
        && step.value() != 0
        && step.canBeHeld()
        && byChild.size() < MOST_FORKS) {
      byChild.put(step.forkedChild(), new Copy(step, new LongOpenHashSet()));
    } else if (!byChild.isEmpty() && (step.kind().isRead() || step.kind().isAcquisition())) {
      Copy copy = byChild.get(processOf(step));
      if (copy != null && copy.used.size() < MOST_ADDRESSES) {
        copy.used.add(step.addressInProcess());
      }
    }
  }

  /** {@code steps} has one for each thread and site of the run. */
  List<SingleStepCandidate> singleSteps(Collection<Step> steps) {
    List<SingleStepCandidate> singleSteps = new ArrayList<>();
    for (Copy copy : byChild.values()) {
      for (Step step : steps) {
        if ((step.kind() == StepKind.UNLOCK || step.kind() == StepKind.WRITE)
            && copy.used.contains(step.addressInProcess())
            && step.thread().number() != copy.fork.thread().number()
            && processOf(step).equals(processOf(copy.fork))) {
          singleSteps.add(SingleStepCandidate.ofFork(step, copy.fork));
        }
      }
    }
    return singleSteps;
  }

  private ThreadName processOf(Step step) {
    return processes.computeIfAbsent(step.thread().number(), _ -> step.thread().name().process());
  }
}
