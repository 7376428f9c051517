package dev.deadheat.runner.gdb;

import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.ScheduleAnchors;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where the user wants a replay stopped, and its hand-over to gdb: the user's, or one that saves a
 * core file.
 */
public final class DebugRequest {
  private final Gdb gdb;
  private final @Nullable Point point;
  private final @Nullable Integer step;
  private final @Nullable Path core;
  private final Path scratch;
  final BooleanSupplier isStopped;
  private boolean hasStopped;

  /** With no {@code core} file to save, gdb is left to the user. */
  public DebugRequest(
      ScheduleAnchors story,
      @Nullable Integer step,
      @Nullable Path core,
      Path scratch,
      BooleanSupplier isStopped) {
    point = step == null || step == 0 ? null : story.pointOfStep(step).orElse(null);
    // A step with no point is the failure itself.
    this.step = point != null || Objects.equals(step, 0) ? step : null;
    gdb = Gdb.find();
    this.core = core;
    this.scratch = scratch;
    this.isStopped = isStopped;
  }

  /** Of the story; 0 for the start of the program; null for the failure. */
  public @Nullable Integer step() {
    return step;
  }

  public @Nullable Point point() {
    return point;
  }

  public boolean isInteractive() {
    return core == null;
  }

  public boolean hasStopped() {
    return hasStopped;
  }

  /** Takes the commands with which gdb reaches the run, and returns when gdb has ended. */
  public void handOver(List<String> commands) {
    try (Gdb.Session session = begin(commands)) {
      if (session != null) {
        session.await(isStopped);
      }
    }
  }

  /** Null if a core file was saved, and so gdb has ended already. */
  Gdb.@Nullable Session begin(List<String> commands) {
    hasStopped = true;
    if (core == null) {
      return gdb.open(commands, scratch);
    }
    gdb.saveCore(commands, core, scratch);
    return null;
  }

  /** What has come of it. */
  public List<String> remarks() {
    if (!hasStopped) {
      return List.of(
          "The run ended without coming to the stop, so "
              + (core == null ? "gdb was not started." : "no core file was saved."));
    }
    return core == null ? List.of() : List.of("Saved the core file " + core);
  }
}
