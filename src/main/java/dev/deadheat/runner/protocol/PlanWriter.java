package dev.deadheat.runner.protocol;

import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.MemoryRules;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.probe.EnumCodes;
import dev.deadheat.model.probe.Plugin;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;

/** Writes plans into the channel, as {@code struct plan} and the tables that it counts. */
public record PlanWriter(Channel channel, VirtualEnvironment virtualEnvironment) {
  public static final EnumCodes<Recording.Mode> MODES =
      new EnumCodes<>(Recording.Mode.class, "RECORD_", Probe::named);
  public static final EnumCodes<Recording.Extra> EXTRAS =
      new EnumCodes<>(Recording.Extra.class, "EXTRA_", Probe::named);
  public static final EnumCodes<CallControl.Kind> CALL_CONTROLS =
      new EnumCodes<>(CallControl.Kind.class, "CALLS_", Probe::named);
  private static final EnumCodes<Point.Flag> POINT_FLAGS =
      new EnumCodes<>(Point.Flag.class, "POINT_", Probe::named);
  private static final EnumCodes<MemoryRules.Kind> RULES =
      new EnumCodes<>(MemoryRules.Kind.class, "RULES_", Probe::named);

  public void write(Plan plan, RunOptions runOptions) {
    Policy policy = plan.policy();
    MemoryRules rules = plan.followsOrders() ? plan.followingOrders().rules() : plan.rules();
    channel
        .at(Probe.Channel.PLAN)
        .putLong(Probe.Plan.SEED, policy.seed())
        .putLong(Probe.Plan.IS_PLAIN, policy.kind() == Policy.Kind.PLAIN ? 1 : 0)
        .putLong(Probe.Plan.DEPTH, policy.depth())
        .putLong(Probe.Plan.WINDOW_START, policy.window().start())
        .putLong(Probe.Plan.WINDOW_LENGTH, policy.window().length())
        .putLong(Probe.Plan.SLICE, policy.slice())
        .putLong(Probe.Plan.PATIENCE, runOptions.patience().toNanos())
        .putLong(Probe.Plan.HOLD_WORK, runOptions.holdWork())
        .putLong(Probe.Plan.RECORDING, MODES.encode(runOptions.recording().mode()))
        .putLong(Probe.Plan.RECORD_LIMIT, runOptions.recording().limit())
        .putLong(Probe.Plan.REALTIME_ORIGIN, virtualEnvironment.realtimeOrigin())
        .putLong(Probe.Plan.MONOTONIC_ORIGIN, virtualEnvironment.monotonicOrigin())
        .putLong(Probe.Plan.ENTROPY, virtualEnvironment.entropy())
        .putLong(Probe.Plan.PROCESSORS, virtualEnvironment.processors())
        .putLong(Probe.Plan.WATCHED_COUNT, writeWatched(policy, runOptions))
        .putLong(
            Probe.Plan.POINT_COUNT,
            writePoints(channel.at(Probe.Channel.POINTS), plan.chains(), channel::encode))
        .putLong(Probe.Plan.WEIGHT_COUNT, writeWeights(policy.walk().weights()))
        .putLong(Probe.Plan.SWITCH_COUNT, writeSwitches(plan.switches()))
        .putLong(Probe.Plan.EXTRAS, EXTRAS.encodeFlags(runOptions.recording().extras()))
        .putLong(Probe.Plan.CALL_CONTROL, CALL_CONTROLS.encode(policy.calls().kind()))
        .putLong(Probe.Plan.SKIP_AFTER_WORK, runOptions.pace().skipAfterWork())
        .putLong(Probe.Plan.EXTENDS_TIMEOUTS, runOptions.pace().extendsTimeouts() ? 1 : 0)
        .putLong(Probe.Plan.RULES, RULES.encode(rules.kind()))
        .putLong(Probe.Plan.LISTS_ATOMICS, rules.listsAtomics() ? 1 : 0)
        .putLong(Probe.Plan.STRENGTHENING_COUNT, writeStrengthenings(rules.strengthenings()))
        .putLong(Probe.Plan.DECISION_COUNT, policy.decisions().planned().size())
        .putLong(Probe.Plan.HINT_COUNT, policy.decisions().hints().size())
        .put(
            Probe.Plan.POLICY,
            Arrays.copyOf(
                policy.kind().name().getBytes(StandardCharsets.US_ASCII),
                Probe.Plan.POLICY_ELEMENTS));
    writeCalls(channel.at(Probe.Channel.CALL_PLAN), policy.calls());
    ByteBuffer decisions = channel.at(Probe.Channel.DECISIONS);
    policy.decisions().planned().forEach(decisions::putInt);
    policy.decisions().hints().forEach(decisions::putInt);
  }

  public static void writeCalls(ByteBuffer table, CallControl calls) {
    table
        .putLong(Probe.CallPlan.HOLD_TIME, calls.holdTime())
        .putLong(Probe.CallPlan.DELAY_GAP, calls.delayGap())
        .putLong(Probe.CallPlan.PAIR_COUNT, calls.pairs().size());
    int entry = Probe.CallPlan.PAIRS;
    for (CallControl.Pair pair : calls.pairs()) {
      table
          .putLong(entry + Probe.CallPair.FIRST, pair.first())
          .putLong(entry + Probe.CallPair.SECOND, pair.second());
      entry += Probe.CallPair.SIZEOF;
    }
  }

  private int writeWatched(Policy policy, RunOptions runOptions) {
    int count = appendWatched(0, runOptions.tolerated(), Probe.WATCH_TOLERATE);
    // Any site in the table takes the slow path, where the stack guard is.
    count = appendWatched(count, runOptions.guarded(), Probe.WATCH_GUARD);
    count = appendWatched(count, policy.walk().focus(), Probe.WATCH_SWITCH | Probe.WATCH_FOCUS);
    count = appendWatched(count, policy.watched(), Probe.WATCH_SWITCH);
    return appendWatched(count, runOptions.recording().elided(), Probe.WATCH_ELIDE);
  }

  /** Returns the new count. */
  private int appendWatched(int count, Set<Site> sites, int flags) {
    ByteBuffer table = channel.at(Probe.Channel.WATCHED);
    for (Iterator<Site> each = sites.iterator(); each.hasNext() && count < Probe.MAX_WATCHED; ) {
      int entry = count++ * Probe.Watched.SIZEOF;
      table
          .putLong(entry + Probe.Watched.SITE, channel.encode(each.next()))
          .putLong(entry + Probe.Watched.FLAGS, flags);
    }
    return count;
  }

  /** Returns how many there are. */
  public static int writePoints(ByteBuffer table, List<Chain> chains, ToLongFunction<Site> sites) {
    int count = 0;
    for (int chain = 0; chain < chains.size(); chain++) {
      int reach = chains.get(chain).crossesProcesses() ? Probe.POINT_ACROSS_PROCESSES : 0;
      for (Point point : chains.get(chain).points()) {
        if (count == Probe.MAX_POINTS) {
          throw new IllegalArgumentException("a plan has more than " + count + " points");
        }
        Choice choice = point.choice();
        ByteBuffer entry = SharedMemory.at(table, count++ * Probe.Point.SIZEOF);
        writePoint(entry, point, sites)
            .putInt(Probe.Point.FLAGS, POINT_FLAGS.encodeFlags(point.flags()) | reach)
            .putLong(Probe.Point.CHAIN, chain)
            .putInt(Probe.Point.CHOICE, choice == null ? 0 : choice.number());
      }
    }
    return count;
  }

  private static ByteBuffer writePoint(ByteBuffer entry, Point point, ToLongFunction<Site> sites) {
    ThreadName thread = point.thread();
    List<Site> callers = point.callers();
    entry
        .putLong(Probe.Point.SITE, sites.applyAsLong(point.site()))
        .putLong(Probe.Point.THREAD, thread == null ? 0 : encode(thread))
        .putLong(Probe.Point.NTH, point.nth())
        .putLong(Probe.Point.CALLER_COUNT, callers.size())
        .position(Probe.Point.CALLERS);
    for (int i = 0; i < Probe.MAX_POINT_CALLERS; i++) {
      entry.putLong(i < callers.size() ? sites.applyAsLong(callers.get(i)) : 0);
    }
    return entry;
  }

  private int writeStrengthenings(List<MemoryRules.Strengthening> all) {
    for (int i = 0; i < all.size(); i++) {
      ByteBuffer entry = channel.at(Probe.Channel.STRENGTHENINGS + i * Probe.Point.SIZEOF);
      writePoint(entry, all.get(i).place(), channel::encode)
          .putInt(Probe.Point.CHOICE, all.get(i).orders());
    }
    return all.size();
  }

  private int writeWeights(Map<ThreadName, Long> weights) {
    ByteBuffer table = channel.at(Probe.Channel.WEIGHTS);
    int count = 0;
    for (var weight : weights.entrySet().stream().limit(Probe.MAX_WEIGHTS).toList()) {
      SharedMemory.at(table, count++ * Probe.Weight.SIZEOF)
          .putLong(Probe.Weight.THREAD, encode(weight.getKey()))
          .putLong(Probe.Weight.WEIGHT, weight.getValue());
    }
    return count;
  }

  private int writeSwitches(List<Switch> switches) {
    ByteBuffer table = channel.at(Probe.Channel.SWITCHES);
    int count = Math.min(switches.size(), Probe.MAX_SWITCHES);
    int entry = 0;
    for (Switch next : switches.subList(0, count)) {
      table
          .putLong(entry + Probe.SavedSwitch.POSITION, next.position())
          .putLong(entry + Probe.SavedSwitch.CLOCK, next.clock())
          .putInt(entry + Probe.SavedSwitch.NEXT, next.next())
          .putInt(entry + Probe.SavedSwitch.CAUSE, next.cause());
      entry += Probe.SavedSwitch.SIZEOF;
    }
    return count;
  }

  static long encode(ThreadName thread) {
    if (thread.equals(Guest.KERNEL_THREAD) || thread.equals(Guest.INTERRUPT)) {
      return thread.equals(Guest.KERNEL_THREAD) ? Plugin.KERNEL_THREAD_NAME : Plugin.INTERRUPT_NAME;
    }
    long name = Probe.MAIN_THREAD_NAME;
    String[] ranks = thread.path().split("\\.", -1);
    for (int i = 1; i < ranks.length; i++) {
      name = name * Probe.THREAD_NAME_FACTOR + Long.parseLong(ranks[i]);
    }
    return name;
  }
}
