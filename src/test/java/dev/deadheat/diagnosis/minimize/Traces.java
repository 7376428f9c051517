package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.List;

/** Writes down the steps of a run, with a line number for each site. */
final class Traces {
  private static final int WORD = 4;

  private final List<Step> steps = new ArrayList<>();

  static Chain before(Step first, Step second) {
    return Chain.of(Point.at(first), Point.at(second));
  }

  Step take(int thread, int line, StepKind kind, long address) {
    return take(thread, line, kind, address, 0);
  }

  Step take(int thread, int line, StepKind kind, long address, long value) {
    Step step = next(thread, line, kind, address, value);
    steps.add(step);
    return step;
  }

  /** One that the thread has yet to take. */
  Step next(int thread, int line, StepKind kind, long address, long value) {
    Site site = new Site("/app", line);
    long earlier =
        steps.stream()
            .filter(step -> step.thread().number() == thread && step.site().equals(site))
            .count();
    return new Step(
        new RunThread(thread, ThreadName.MAIN.child(thread), Site.UNKNOWN, Context.NONE),
        kind,
        new Context(site, null, line, line),
        (int) earlier + 1,
        address,
        WORD,
        value);
  }

  List<Step> steps() {
    return List.copyOf(steps);
  }
}
