package dev.deadheat.runner.protocol;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.probe.Probe.Debugger;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;

/** Where a replay stops for a debugger, and where it has: {@code struct debugger}. */
public final class StopRecord {

  /** A point of the story, and its step. */
  public record StoryPoint(Point point, int step) {}

  /** Addresses in the stopped process. */
  public record Addresses(
      long stopFunction, long probeLow, long probeHigh, long firstStep, long session, long step) {}

  private final ByteBuffer memory;
  private final Channel channel;
  private final BooleanSupplier attendant;
  private List<StoryPoint> story = List.of();
  private List<Site> raceSites = List.of();

  public StopRecord(Path file, Channel channel, BooleanSupplier attendant) throws IOException {
    this.channel = channel;
    this.attendant = attendant;
    memory = SharedMemory.map(file, Debugger.SIZEOF);
    memory.putLong(Debugger.DEADHEAT, ProcessHandle.current().pid());
  }

  /**
   * Before the first run. {@code step} is one of the story, {@link Probe#STOP_AT_START} or {@link
   * Probe#STOP_AT_END}.
   */
  public void ask(int step, List<StoryPoint> points, Effect effect, long detail, List<Site> sites) {
    story = points.stream().limit(Probe.MAX_STORY_POINTS).toList();
    raceSites = effect == Effect.NONE_SEEN ? sites : List.of();
    boolean showsAtExit = effect == Effect.EXIT_STATUS || effect == Effect.OUTPUT_DIFFERS;
    memory
        .putLong(Debugger.FIRST_STEP, step)
        .putLong(Debugger.FATAL_SIGNAL, effect == Effect.CRASH ? detail : 0)
        .putLong(Debugger.STOPS_AT_EXIT, showsAtExit ? 1 : 0);
  }

  /** Modules get their numbers only once the program has started. */
  public void writeSites() {
    if (!raceSites.isEmpty()) {
      memory
          .putLong(Debugger.RACE_SITES, channel.encode(raceSites.getFirst()))
          .putLong(Debugger.RACE_SITES + Long.BYTES, channel.encode(raceSites.getLast()));
    }
    memory.putLong(Debugger.POINT_COUNT, story.size());
    int entry = Debugger.POINTS;
    for (StoryPoint each : story) {
      ThreadName thread = each.point().thread();
      memory
          .putLong(entry + Probe.StoryPoint.SITE, channel.encode(each.point().site()))
          .putLong(entry + Probe.StoryPoint.THREAD, thread == null ? 0 : PlanWriter.encode(thread))
          .putLong(entry + Probe.StoryPoint.NTH, each.point().nth())
          .putLong(entry + Probe.StoryPoint.STEP, each.step());
      entry += Probe.StoryPoint.SIZEOF;
    }
  }

  /** Returns whether the run is in a debugger's hands, so that its time limit waits. */
  public boolean attend() {
    return attendant.getAsBoolean();
  }

  /** The process, once it waits for a debugger. */
  public OptionalLong stoppedProcess() {
    long id = memory.getLong(Debugger.PROCESS);
    VarHandle.acquireFence();
    return id > 1 ? OptionalLong.of(id) : OptionalLong.empty();
  }

  public Addresses addresses() {
    long record = memory.getLong(Debugger.OWN_ADDRESS);
    return new Addresses(
        memory.getLong(Debugger.STOP_FUNCTION),
        memory.getLong(Debugger.PROBE_LOW),
        memory.getLong(Debugger.PROBE_HIGH),
        record + Debugger.FIRST_STEP,
        record + Debugger.SESSION,
        record + Debugger.STEP);
  }

  public boolean hasBeenAttached() {
    return memory.getLong(Debugger.SESSION) != 0;
  }

  /** The run goes on to its end. */
  public void release() {
    memory.putLong(Debugger.SESSION, Probe.SESSION_OVER);
  }
}
