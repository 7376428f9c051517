package dev.deadheat.runner.protocol;

import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.plan.ThreadName;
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
public final class PlanWriter {
  private static final int MAX_WATCHED = 1 << 17;
  public static final int MAX_POINTS = 2048;
  private static final int MAX_WEIGHTS = 1024;
  private static final int MAX_SWITCHES = 1 << 20;
  private static final int POLICY_NAME_BYTES = 16;
  private static final long WATCH_SWITCH = 1;
  private static final long WATCH_FOCUS = 2;
  private static final long WATCH_TOLERATE = 4;
  private static final long WATCH_ELIDE = 8;
  private static final long THREAD_NAME_FACTOR = 0x9E3779B97F4A7C15L;

  private final Channel channel;
  private final VirtualEnvironment virtualEnvironment;

  public PlanWriter(Channel channel, VirtualEnvironment virtualEnvironment) {
    this.channel = channel;
    this.virtualEnvironment = virtualEnvironment;
  }

  // The constants of these enums are declared in the probe's order.
  @SuppressWarnings("EnumOrdinal")
  public void write(Plan plan, RunOptions runOptions) {
    Policy policy = plan.policy();
    channel
        .at(Channel.PLAN)
        .putLong(policy.seed())
        .putLong(policy.kind() == Policy.Kind.PLAIN ? 1 : 0)
        .putLong(policy.depth())
        .putLong(policy.window().start())
        .putLong(policy.window().length())
        .putLong(policy.slice())
        .putLong(runOptions.patience().toNanos())
        .putLong(runOptions.holdWork())
        .putLong(runOptions.recording().mode().ordinal())
        .putLong(runOptions.recording().limit())
        .putLong(virtualEnvironment.realtimeOrigin())
        .putLong(virtualEnvironment.monotonicOrigin())
        .putLong(virtualEnvironment.entropy())
        .putLong(virtualEnvironment.processors())
        .putLong(writeWatched(policy, runOptions))
        .putLong(writePoints(channel.at(Channel.POINTS), plan.chains(), channel::encode))
        .putLong(writeWeights(policy.walk().weights()))
        .putLong(writeScript(plan.script()))
        .putLong(bitsOf(runOptions.recording().extras()))
        .putLong(policy.calls().kind().ordinal())
        .putLong(runOptions.pace().hurryWork())
        .putLong(runOptions.pace().extendsTimeouts() ? 1 : 0)
        .put(
            Arrays.copyOf(
                policy.kind().name().getBytes(StandardCharsets.US_ASCII), POLICY_NAME_BYTES));
    writeCalls(channel.at(Channel.CALL_PLAN), policy.calls());
  }

  @SuppressWarnings("EnumOrdinal")
  public static long bitsOf(Set<? extends Enum<?>> flags) {
    return flags.stream().mapToLong(flag -> 1L << flag.ordinal()).sum();
  }

  public static void writeCalls(ByteBuffer table, CallControl calls) {
    table.putLong(calls.holdTime()).putLong(calls.delayGap()).putLong(calls.pairs().size());
    calls.pairs().forEach(pair -> table.putLong(pair.first()).putLong(pair.second()));
  }

  private int writeWatched(Policy policy, RunOptions runOptions) {
    ByteBuffer table = channel.at(Channel.WATCHED);
    int count = writeSites(table, runOptions.tolerated(), WATCH_TOLERATE, MAX_WATCHED);
    // Any site in the table takes the slow path, where the stack guard is.
    count += writeSites(table, runOptions.guarded(), 0, MAX_WATCHED - count);
    count +=
        writeSites(table, policy.walk().focus(), WATCH_SWITCH | WATCH_FOCUS, MAX_WATCHED - count);
    count += writeSites(table, policy.watched(), WATCH_SWITCH, MAX_WATCHED - count);
    return count
        + writeSites(table, runOptions.recording().elided(), WATCH_ELIDE, MAX_WATCHED - count);
  }

  private int writeSites(ByteBuffer table, Set<Site> sites, long flags, int room) {
    int count = 0;
    for (Iterator<Site> each = sites.iterator(); each.hasNext() && count < room; count++) {
      table.putLong(channel.encode(each.next())).putLong(flags);
    }
    return count;
  }

  /** Returns how many there are. */
  public static int writePoints(ByteBuffer table, List<Chain> chains, ToLongFunction<Site> sites) {
    int count = 0;
    for (int chain = 0; chain < chains.size(); chain++) {
      for (Point point : chains.get(chain).points()) {
        if (++count > MAX_POINTS) {
          throw new IllegalArgumentException("a plan has more than " + MAX_POINTS + " points");
        }
        Choice choice = point.choice();
        ThreadName thread = point.thread();
        List<Site> callers = point.callers();
        table.putLong(sites.applyAsLong(point.site())).putLong(thread == null ? 0 : encode(thread));
        table.putLong(point.nth()).putLong(chain).putInt((int) bitsOf(point.flags()));
        table.putInt(choice == null ? 0 : choice.number()).putLong(callers.size());
        for (int i = 0; i < Point.MAX_CALLERS; i++) {
          table.putLong(i < callers.size() ? sites.applyAsLong(callers.get(i)) : 0);
        }
      }
    }
    return count;
  }

  private int writeWeights(Map<ThreadName, Long> weights) {
    ByteBuffer table = channel.at(Channel.WEIGHTS);
    weights.entrySet().stream()
        .limit(MAX_WEIGHTS)
        .forEach(entry -> table.putLong(encode(entry.getKey())).putLong(entry.getValue()));
    return Math.min(weights.size(), MAX_WEIGHTS);
  }

  private int writeScript(List<Switch> script) {
    ByteBuffer table = channel.at(Channel.SWITCHES);
    int count = Math.min(script.size(), MAX_SWITCHES);
    for (Switch next : script.subList(0, count)) {
      table.putLong(next.position()).putLong(next.clock()).putInt(next.next()).putInt(next.cause());
    }
    return count;
  }

  static long encode(ThreadName thread) {
    if (thread.equals(Guest.KERNEL_THREAD) || thread.equals(Guest.INTERRUPT)) {
      return thread.equals(Guest.KERNEL_THREAD)
          ? EventDecoder.KERNEL_THREAD
          : EventDecoder.INTERRUPT;
    }
    long name = 1;
    String[] ranks = thread.path().split("\\.", -1);
    for (int i = 1; i < ranks.length; i++) {
      name = name * THREAD_NAME_FACTOR + Long.parseLong(ranks[i]);
    }
    return name;
  }
}
