package dev.deadheat.runner.kernel;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.runner.protocol.EventDecoder;
import dev.deadheat.runner.protocol.PlanWriter;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The memory that is shared with the plugin. It mirrors probe/kernel/plugin/protocol.h. */
@SuppressWarnings("EnumOrdinal")
final class PluginChannel {
  static final int STOP_NOWHERE = 0;
  static final int STOP_AT_END = PlanWriter.MAX_POINTS + 1;

  private static final int MAX_FUNCTIONS = 1 << 17;
  private static final int MAX_WATCHED = 1 << 17;
  private static final int RING_EVENTS = 1 << 19;

  private static final int PLAN = 128;
  private static final int TALLY = 256;
  private static final int ORDER = 384;
  private static final int STOP = 392;
  private static final int RING_HEAD = 576;
  private static final int RING_TAIL = 640;
  private static final int FUNCTIONS = 4096;
  private static final int HOOKS = 3_149_824;
  private static final int POINTS = 3_674_112;
  private static final int WATCHED = 3_936_256;
  private static final int RING = 4_984_832;
  private static final int CALL_PLAN = 21_762_048;
  private static final int SIZE = CALL_PLAN + 4096 + 16 * CallControl.MOST_PAIRS;

  /** The fields of {@code guest_tally}. */
  enum Count {
    STEPS,
    CHOICES,
    CALLS,
    STALLED,
    BROKEN_HOLDS,
    SAMPLED,
    HELD,
    MISPREDICTED,
    STUCK,
    PHASE
  }

  enum Phase {
    BEFORE,
    RUNNING,
    OVER,
    FAILED,
    NO_REGISTERS
  }

  enum Order {
    NONE,
    TIME_OUT,
    GO_ON
  }

  /**
   * What a plan leaves to the target.
   *
   * @param delayGap the mean number of watched steps between two delays; 0 for none
   * @param longestHold in the processor time of the other CPUs
   */
  record Pace(long delayGap, Duration longestHold) {}

  /**
   * Where a replay stops for a debugger.
   *
   * @param point counted from 1 over all chains, or one of the constants
   * @param race at whose meeting it stops
   */
  record Stop(int point, @Nullable SitePair race) {
    static final Stop NOWHERE = new Stop(STOP_NOWHERE, null);
  }

  private final Path file;
  private final AddressMap addresses;
  private final ByteBuffer memory;

  PluginChannel(Path file, AddressMap addresses) throws IOException {
    this.file = file;
    this.addresses = addresses;
    try (RandomAccessFile opened = new RandomAccessFile(file.toFile(), "rw")) {
      memory =
          opened
              .getChannel()
              .map(FileChannel.MapMode.READ_WRITE, 0, SIZE)
              .order(ByteOrder.LITTLE_ENDIAN);
    }
  }

  /** QEMU's options for the plugin. */
  List<String> options() {
    return List.of(
        "-plugin",
        "file=%s,channel=%s"
            .formatted(Qemu.in(GuestContents.built("libdeadheat-qemu.so")), Qemu.in(file)));
  }

  private ByteBuffer at(int offset) {
    return memory.duplicate().order(ByteOrder.LITTLE_ENDIAN).position(offset);
  }

  void describe(KernelLayout layout, TracedCode code, Collection<Hooks.Hook> hooks) {
    if (code.functions().size() > MAX_FUNCTIONS) {
      throw new BadInputException(
          "at most %,d functions can be traced. Pick fewer with --trace or --module."
              .formatted(MAX_FUNCTIONS));
    }
    at(0)
        .putLong(Qemu.MEMORY)
        .putLong(layout.pageTable())
        .putLong(layout.perCpuOffsets())
        .putLong(layout.currentTask())
        .putLong(layout.preemptCount())
        .putLong(layout.cacheOfSlab())
        .putLong(code.functions().size())
        .putLong(hooks.size());
    ByteBuffer table = at(FUNCTIONS);
    for (TracedCode.Function function : code.functions()) {
      table.putLong(function.low()).putLong(function.high()).putLong(function.isEntry() ? 1 : 0);
    }
    table.position(HOOKS).limit(POINTS);
    for (Hooks.Hook hook : hooks) {
      table.putLong(hook.low()).putLong(hook.high()).putLong(hook.role().ordinal());
      table.putLong(hook.isForAnyCaller() ? 1 : 0);
    }
  }

  /** Of what the last run left. */
  void clear() {
    memory.put(TALLY, new byte[FUNCTIONS - TALLY]);
  }

  void write(Plan plan, RunOptions runOptions, Pace pace, Stop stop) {
    clear();
    Policy policy = plan.policy();
    ByteBuffer watched = at(WATCHED);
    List<Site> sites = policy.watched().stream().limit(MAX_WATCHED).toList();
    sites.forEach(site -> watched.putLong(addresses.addressOf(site)));
    SitePair race = stop.race();
    long one = race == null ? 0 : addresses.addressOf(race.low());
    long other = race == null ? 0 : addresses.addressOf(race.high());
    at(PLAN)
        .putLong(policy.seed())
        .putLong(pace.delayGap())
        .putLong(runOptions.patience().toNanos())
        .putLong(pace.longestHold().toNanos())
        .putLong(runOptions.recording().mode().ordinal())
        .putLong(runOptions.recording().limit())
        .putLong(PlanWriter.bitsOf(runOptions.recording().extras()))
        .putLong(policy.calls().kind().ordinal())
        .putLong(PlanWriter.writePoints(at(POINTS), plan.chains(), addresses::addressOf))
        .putLong(sites.size())
        .putLong(stop.point())
        .putLong(Math.min(one, other))
        .putLong(Math.max(one, other));
    PlanWriter.writeCalls(at(CALL_PLAN), policy.calls());
  }

  long count(Count count) {
    long value = memory.getLong(TALLY + count.ordinal() * Long.BYTES);
    VarHandle.acquireFence();
    return value;
  }

  Phase phase() {
    return Phase.values()[(int) count(Count.PHASE)];
  }

  void order(Order order) {
    memory.putLong(ORDER, order.ordinal());
  }

  /**
   * Once a replay has stopped: its CPU counted from 1, the 16 general registers, the instruction
   * pointer and the flags. Empty until then.
   */
  long[] stopped() {
    long[] words = new long[memory.getLong(STOP) == 0 ? 0 : 19];
    VarHandle.acquireFence();
    at(STOP).asLongBuffer().get(words);
    return words;
  }

  /** Returns whether there were events. */
  boolean drain(EventDecoder decoder) {
    long head = memory.getLong(RING_HEAD);
    VarHandle.acquireFence();
    long first = memory.getLong(RING_TAIL);
    for (long tail = first; tail < head; tail++) {
      decoder.decode(memory, RING + Math.floorMod(tail, RING_EVENTS) * EventDecoder.EVENT_BYTES);
    }
    VarHandle.releaseFence();
    memory.putLong(RING_TAIL, head);
    return head > first;
  }
}
