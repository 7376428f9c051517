package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The orders that no two accesses show: those of a signal's sending, and of an unloading. */
final class CallEdges {
  private final List<Edge> edges = new ArrayList<>();
  private final Map<RunThread, Step> lastSteps = new HashMap<>();
  private final Map<Long, Step> senders = new HashMap<>();
  private final Set<RunThread> sinceUnload = new HashSet<>();
  private @Nullable Step unload;

  private CallEdges() {}

  static List<Edge> find(List<Step> steps) {
    CallEdges finder = new CallEdges();
    for (int time = 0; time < steps.size(); time++) {
      finder.add(steps.get(time), time);
    }
    return finder.edges;
  }

  /** Whether two processes have used one file or one byte of memory. */
  static boolean areAcrossProcesses(Stream<Step> steps) {
    Map<Long, ThreadName> users = new HashMap<>();
    return steps
        .filter(step -> Step.isRunWide(step.address()))
        .anyMatch(
            step ->
                !users
                    .computeIfAbsent(step.address(), _ -> step.thread().name())
                    .sharesMemoryWith(step.thread().name()));
  }

  private void add(Step step, int time) {
    Step last = lastSteps.put(step.thread(), step);
    if (step.kind() == StepKind.SIGNAL_SOURCE) {
      senders.put(step.value(), step);
    } else if (step.kind() == StepKind.SIGNAL) {
      // A signal that is sent too soon lands elsewhere.
      add(last, senders.get(step.value()), time);
    } else if (step.unloadedModule() != null) {
      unload = step;
      sinceUnload.clear();
    } else if (unload != null && sinceUnload.add(step.thread())) {
      add(unload, step, time);
    }
  }

  private void add(@Nullable Step before, @Nullable Step after, int time) {
    if (before != null && after != null && !before.thread().equals(after.thread())) {
      edges.add(new Edge(Chain.of(Point.at(before), Point.at(after)), Edge.Kind.CONFLICT, time));
    }
  }
}
