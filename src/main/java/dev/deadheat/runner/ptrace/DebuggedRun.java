package dev.deadheat.runner.ptrace;

import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.plan.ScheduleAnchors;
import dev.deadheat.model.run.NativeOutcome;
import dev.deadheat.runner.gdb.DebuggedTarget;
import dev.deadheat.runner.gdb.Gdb;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** A native run that stops for gdb: the user's, or one that saves a core file. */
public final class DebuggedRun {
  private final PtraceTarget target;
  private final DebuggedTarget.Request request;
  private final ScheduleAnchors scheduleAnchors;
  private final Path scratch;
  private final BooleanSupplier isStopped;
  private boolean hasStopped;

  public DebuggedRun(
      PtraceTarget target,
      DebuggedTarget.Request request,
      ScheduleAnchors scheduleAnchors,
      Path scratch,
      BooleanSupplier isStopped) {
    this.target = target;
    this.request = request;
    this.scheduleAnchors = scheduleAnchors;
    this.scratch = scratch;
    this.isStopped = isStopped;
  }

  public NativeOutcome run(NativePlan plan) {
    Requests requests = new Requests();
    Integer step = request.step();
    if (step != null) {
      requests.stopsAtStart = step == 0;
      requests.point = step == 0 ? null : scheduleAnchors.pointOfStep(step).orElse(null);
    }
    return target.debug(
        requests.point == null ? plan : plan.watching(requests.point), requests, this::handOver);
  }

  private void handOver(List<String> commands, Stop stop) {
    hasStopped = true;
    Path core = request.core();
    if (core != null) {
      request.gdb().saveCore(commands, core, scratch);
      return;
    }
    String place =
        switch (stop.reason()) {
          case AT_POINT -> "Before step " + request.step();
          case FAILED -> "At the failure";
          default -> "At the start";
        };
    List<String> all = new ArrayList<>(commands);
    all.add("echo " + place + ". Threads go on only in the saved order.\\n");
    try (Gdb.Session session = request.gdb().open(all, scratch)) {
      session.await(isStopped);
    }
  }

  /** What has come of the request. */
  public List<String> remarks() {
    return request.remarks(hasStopped);
  }
}
