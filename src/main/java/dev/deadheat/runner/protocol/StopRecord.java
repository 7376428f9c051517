package dev.deadheat.runner.protocol;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/** Where a replay stops for a debugger, and where it has. It mirrors probe/detect/debugger.h. */
public final class StopRecord {
  /** Looks after a run that may have stopped. */
  public interface Attendant {
    /** Returns whether the run is in a debugger's hands, so that its time limit waits. */
    boolean attend(StopRecord record);
  }

  /** A point of the story, and its step. */
  public record StoryPoint(Point point, int step) {}

  /** Addresses in the stopped process. */
  public record Addresses(
      long stopFunction, long probeLow, long probeHigh, long firstStep, long session, long step) {}

  public static final int AT_START = 0;
  public static final int AT_END = -1;
  public static final int SESSION_OPEN = 1;

  private static final int SESSION_OVER = 2;

  private static final int FIRST_STEP = 0;
  private static final int DEADHEAT = 8;
  private static final int SESSION = 16;
  private static final int FATAL_SIGNAL = 24;
  private static final int STOPS_AT_EXIT = 32;
  private static final int RACE_SITES = 40;
  private static final int POINT_COUNT = 56;
  private static final int STEP = 64;
  private static final int PROCESS = 72;
  private static final int STOP_FUNCTION = 80;
  private static final int OWN_ADDRESS = 88;
  private static final int PROBE_LOW = 96;
  private static final int PROBE_HIGH = 104;
  private static final int POINTS = 128;
  private static final int POINT_BYTES = 32;
  private static final int MAX_POINTS = 4096;

  private final ByteBuffer memory;
  private final Channel channel;
  private final Attendant attendant;
  private List<StoryPoint> story = List.of();
  private List<Site> raceSites = List.of();

  public StopRecord(Path file, Channel channel, Attendant attendant) throws IOException {
    this.channel = channel;
    this.attendant = attendant;
    try (RandomAccessFile opened = new RandomAccessFile(file.toFile(), "rw")) {
      memory =
          opened
              .getChannel()
              .map(FileChannel.MapMode.READ_WRITE, 0, POINTS + MAX_POINTS * POINT_BYTES)
              .order(ByteOrder.LITTLE_ENDIAN);
    }
    memory.putLong(DEADHEAT, ProcessHandle.current().pid());
  }

  /**
   * Before the first run. {@code step} is one of the story, {@link #AT_START} or {@link #AT_END}.
   */
  public void ask(int step, List<StoryPoint> points, Effect effect, long detail, List<Site> sites) {
    story = points.stream().limit(MAX_POINTS).toList();
    raceSites = effect == Effect.NONE_SEEN ? sites : List.of();
    boolean showsAtExit = effect == Effect.EXIT_STATUS || effect == Effect.OUTPUT_DIFFERS;
    memory
        .putLong(FIRST_STEP, step)
        .putLong(FATAL_SIGNAL, effect == Effect.CRASH ? detail : 0)
        .putLong(STOPS_AT_EXIT, showsAtExit ? 1 : 0);
  }

  /** Modules get their numbers only once the program has started. */
  public void writeSites() {
    if (!raceSites.isEmpty()) {
      memory
          .putLong(RACE_SITES, channel.encode(raceSites.getFirst()))
          .putLong(RACE_SITES + Long.BYTES, channel.encode(raceSites.getLast()));
    }
    memory.putLong(POINT_COUNT, story.size()).position(POINTS);
    for (StoryPoint each : story) {
      ThreadName thread = each.point().thread();
      memory
          .putLong(channel.encode(each.point().site()))
          .putLong(thread == null ? 0 : PlanWriter.encode(thread))
          .putLong(each.point().nth())
          .putLong(each.step());
    }
  }

  public boolean attend() {
    return attendant.attend(this);
  }

  /** The process, once it waits for a debugger. */
  public OptionalLong stoppedProcess() {
    long id = memory.getLong(PROCESS);
    VarHandle.acquireFence();
    return id > 1 ? OptionalLong.of(id) : OptionalLong.empty();
  }

  public Addresses addresses() {
    long record = memory.getLong(OWN_ADDRESS);
    return new Addresses(
        memory.getLong(STOP_FUNCTION),
        memory.getLong(PROBE_LOW),
        memory.getLong(PROBE_HIGH),
        record + FIRST_STEP,
        record + SESSION,
        record + STEP);
  }

  public boolean hasBeenAttached() {
    return memory.getLong(SESSION) != 0;
  }

  /** The run goes on to its end. */
  public void release() {
    memory.putLong(SESSION, SESSION_OVER);
  }
}
