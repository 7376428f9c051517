package dev.deadheat.target.ptrace;

import dev.deadheat.model.Point;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a debugger wants of a run. */
final class Requests {
  final Set<Long> breakpoints = new LinkedHashSet<>();

  /** Stop before this point, once. */
  @Nullable Point point;

  /** Stop when this thread has run one instruction. */
  @Nullable Task stepper;
}
