package dev.deadheat.runner.kernel;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.probe.EnumCodes;
import dev.deadheat.model.probe.Plugin;
import dev.deadheat.model.probe.Plugin.GuestChannel;
import dev.deadheat.model.probe.Plugin.GuestPlan;
import dev.deadheat.model.probe.Plugin.GuestTally;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.FeedbackSink;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.runner.protocol.EventDecoder;
import dev.deadheat.runner.protocol.PlanWriter;
import dev.deadheat.runner.protocol.SharedMemory;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The memory that is shared with the plugin: {@code struct guest_channel}. */
final class PluginChannel {
  private static final EnumCodes<Hooks.Role> ROLES =
      new EnumCodes<>(Hooks.Role.class, "ROLE_", Plugin::named);

  /**
   * Where a replay stops for a debugger.
   *
   * @param point counted from 1 over all chains, or {@link Plugin#STOP_AT_END}
   * @param race it stops when two threads are at these sites together
   */
  record Stop(int point, @Nullable SitePair race) {
    static final Stop NOWHERE = new Stop(Plugin.STOP_NOWHERE, null);
  }

  private final Path file;
  private final AddressMap addresses;
  private final ByteBuffer memory;

  PluginChannel(Path file, AddressMap addresses) throws IOException {
    this.file = file;
    this.addresses = addresses;
    memory = SharedMemory.map(file, GuestChannel.SIZEOF);
  }

  /** QEMU's options for the plugin. */
  List<String> options() {
    return List.of(
        "-plugin",
        "file=%s,channel=%s"
            .formatted(Qemu.in(GuestContents.built("libdeadheat-qemu.so")), Qemu.in(file)));
  }

  private ByteBuffer at(int offset) {
    return SharedMemory.at(memory, offset);
  }

  void describe(
      KernelLayout layout,
      TracedCode code,
      Collection<Hooks.Hook> hooks,
      boolean skipsStartAndExit) {
    if (code.functions().size() > Plugin.MAX_FUNCTIONS) {
      throw new BadInputException(
          "at most %,d functions can be traced. Pick fewer with --trace or --module."
              .formatted(Plugin.MAX_FUNCTIONS));
    }
    at(GuestChannel.LAYOUT)
        .putLong(Plugin.KernelLayout.MEMORY_SIZE, Qemu.MEMORY)
        .putLong(Plugin.KernelLayout.PAGE_TABLE, layout.pageTable())
        .putLong(Plugin.KernelLayout.PER_CPU_OFFSETS, layout.perCpuOffsets())
        .putLong(Plugin.KernelLayout.CURRENT_TASK, layout.currentTask())
        .putLong(Plugin.KernelLayout.PREEMPT_COUNT, layout.preemptCount())
        .putLong(Plugin.KernelLayout.CACHE_OF_CACHES, layout.cacheOfCaches())
        .putLong(Plugin.KernelLayout.JIFFIES, layout.jiffies())
        .putLong(Plugin.KernelLayout.SKIPS_START_AND_EXIT, skipsStartAndExit ? 1 : 0)
        .putLong(Plugin.KernelLayout.FUNCTION_COUNT, code.functions().size())
        .putLong(Plugin.KernelLayout.HOOK_COUNT, hooks.size());
    int entry = GuestChannel.FUNCTIONS;
    for (TracedCode.Function function : code.functions()) {
      memory
          .putLong(entry + Plugin.Function.LOW, function.low())
          .putLong(entry + Plugin.Function.HIGH, function.high())
          .putLong(entry + Plugin.Function.IS_ENTRY, function.isEntry() ? 1 : 0)
          .putLong(entry + Plugin.Function.IS_HELPER, function.isHelper() ? 1 : 0);
      entry += Plugin.Function.SIZEOF;
    }
    ByteBuffer table = at(GuestChannel.HOOKS).limit(Plugin.MAX_HOOKS * Plugin.Hook.SIZEOF);
    entry = 0;
    for (Hooks.Hook hook : hooks) {
      table
          .putLong(entry + Plugin.Hook.LOW, hook.low())
          .putLong(entry + Plugin.Hook.HIGH, hook.high())
          .putLong(entry + Plugin.Hook.ROLE, ROLES.encode(hook.role()))
          .putLong(entry + Plugin.Hook.IS_FOR_ANY_CALLER, hook.isForAnyCaller() ? 1 : 0);
      entry += Plugin.Hook.SIZEOF;
    }
  }

  /** Of what the last run left. */
  void clear() {
    memory.put(GuestChannel.TALLY, new byte[GuestChannel.FUNCTIONS - GuestChannel.TALLY]);
  }

  /**
   * {@code delayGap} is the mean number of watched steps between two delays, or 0 for none. {@code
   * longestHold} is in the processor time of the other CPUs.
   */
  void write(Plan plan, RunOptions runOptions, long delayGap, Duration longestHold, Stop stop) {
    clear();
    Policy policy = plan.policy();
    ByteBuffer watched = at(GuestChannel.WATCHED);
    List<Site> sites = policy.watched().stream().limit(Probe.MAX_WATCHED).toList();
    sites.forEach(site -> watched.putLong(addresses.addressOf(site)));
    SitePair race = stop.race();
    long one = race == null ? 0 : addresses.addressOf(race.low());
    long other = race == null ? 0 : addresses.addressOf(race.high());
    at(GuestChannel.PLAN)
        .putLong(GuestPlan.SEED, policy.seed())
        .putLong(GuestPlan.DELAY_GAP, delayGap)
        .putLong(GuestPlan.TAKES_TURNS, policy.kind() == Policy.Kind.PLAIN ? 0 : 1)
        .putLong(GuestPlan.PATIENCE, runOptions.patience().toNanos())
        .putLong(GuestPlan.LONGEST_HOLD, longestHold.toNanos())
        .putLong(GuestPlan.RECORDING, PlanWriter.MODES.encode(runOptions.recording().mode()))
        .putLong(GuestPlan.RECORD_LIMIT, runOptions.recording().limit())
        .putLong(GuestPlan.EXTRAS, PlanWriter.EXTRAS.encodeFlags(runOptions.recording().extras()))
        .putLong(GuestPlan.CALL_CONTROL, PlanWriter.CALL_CONTROLS.encode(policy.calls().kind()))
        .putLong(
            GuestPlan.POINT_COUNT,
            PlanWriter.writePoints(at(GuestChannel.POINTS), plan.chains(), addresses::addressOf))
        .putLong(GuestPlan.WATCHED_COUNT, sites.size())
        .putLong(GuestPlan.STOP, stop.point())
        .putLong(GuestPlan.RACE_SITES, Math.min(one, other))
        .putLong(GuestPlan.RACE_SITES + Long.BYTES, Math.max(one, other));
    PlanWriter.writeCalls(at(GuestChannel.CALL_PLAN), policy.calls());
  }

  /** {@code field} is one of {@link GuestTally}. */
  long count(int field) {
    long value = memory.getLong(GuestChannel.TALLY + field);
    VarHandle.acquireFence();
    return value;
  }

  /** One of {@code enum phase}. */
  long phase() {
    return count(GuestTally.PHASE);
  }

  /** {@code order} is one of {@code enum order}. */
  void order(int order) {
    memory.putLong(GuestChannel.ORDER, order);
  }

  /**
   * Once a replay has stopped: its CPU counted from 1, the 16 general registers, the instruction
   * pointer and the flags. Empty until then.
   */
  long[] stopped() {
    long[] words =
        new long[memory.getLong(GuestChannel.STOP) == 0 ? 0 : Plugin.GuestStop.SIZEOF / Long.BYTES];
    VarHandle.acquireFence();
    at(GuestChannel.STOP).asLongBuffer().get(words);
    return words;
  }

  /** Returns whether there were events. */
  boolean drain(EventDecoder decoder) {
    long head = memory.getLong(GuestChannel.RING_HEAD);
    VarHandle.acquireFence();
    long first = memory.getLong(GuestChannel.RING_TAIL);
    for (long tail = first; tail < head; tail++) {
      decoder.decode(
          memory,
          GuestChannel.RING + Math.floorMod(tail, Plugin.GUEST_RING_EVENTS) * Probe.Event.SIZEOF);
    }
    VarHandle.releaseFence();
    memory.putLong(GuestChannel.RING_TAIL, head);
    return head > first;
  }

  /** Those that the last run took. */
  void drainBranches(FeedbackSink sink) {
    for (int branch = 0; branch < Plugin.GUEST_BRANCHES; branch++) {
      if (memory.get(GuestChannel.BRANCHES + branch) != 0) {
        memory.put(GuestChannel.BRANCHES + branch, (byte) 0);
        sink.branch(branch);
      }
    }
  }
}
