package dev.deadheat.runner.ptrace;

import dev.deadheat.model.plan.Point;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a debugger wants of a run. */
final class Requests {
  final Set<Long> breakpoints = new LinkedHashSet<>();

  /** The run then has no time limit. */
  boolean hasDebugger;

  /** Stop at the program's entry, once its libraries are loaded. */
  boolean stopsAtStart;

  /** Stop before this point, once. */
  @Nullable Point point;

  /** Stop when this thread has run one instruction. */
  @Nullable Task stepper;
}
