package dev.deadheat.target.ptrace;

import dev.deadheat.model.Landmarks;
import dev.deadheat.model.NativeOutcome;
import dev.deadheat.model.NativePlan;
import dev.deadheat.target.debugger.DebuggedTarget;
import dev.deadheat.target.debugger.Gdb;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** A native run that stops for gdb: the user's, or one that saves a core file. */
public final class DebuggedRun {
  private final PtraceTarget target;
  private final DebuggedTarget.Request request;
  private final Landmarks landmarks;
  private final Path scratch;
  private final BooleanSupplier isStopped;
  private boolean hasStopped;

  public DebuggedRun(
      PtraceTarget target,
      DebuggedTarget.Request request,
      Landmarks landmarks,
      Path scratch,
      BooleanSupplier isStopped) {
    this.target = target;
    this.request = request;
    this.landmarks = landmarks;
    this.scratch = scratch;
    this.isStopped = isStopped;
  }

  public NativeOutcome run(NativePlan plan) {
    Requests requests = new Requests();
    Integer step = request.step();
    if (step != null) {
      requests.stopsAtStart = step == 0;
      requests.point = step == 0 ? null : landmarks.pointOfStep(step).orElse(null);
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
