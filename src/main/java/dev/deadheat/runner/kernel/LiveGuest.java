package dev.deadheat.runner.kernel;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.probe.Plugin;
import java.io.IOException;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;

/**
 * A guest in which runs are made, one after another, until one of them leaves it unfit for more.
 */
final class LiveGuest implements AutoCloseable {
  private static final long POLL_NANOSECONDS = 1_000_000;

  /** A warning's stack comes after the panic that it causes. The guest then ends by itself. */
  private static final Pattern END_OF_REPORT = Pattern.compile("Kernel panic - not syncing: Fatal");

  /** Those of slub_debug and KASAN, after which the kernel goes on. */
  private static final Pattern END_OF_OTHER_REPORT =
      Pattern.compile("(?s)BUG \\S+ \\(.*FIX |BUG: KASAN.*={60}");

  private static final Duration LONG_PAUSE = Duration.ofSeconds(1);

  /** A fresh QEMU has yet to translate the code of a run. */
  private static final Duration WARMING_UP = Duration.ofSeconds(2);

  /** The agent has the kernel report one after 2 s, and look for them every 2 s. */
  private static final Duration TIME_OF_A_HUNG_TASK = Duration.ofMillis(4500);

  /** For the kernel to print its report, or the plugin to say where the threads stand. */
  private static final Duration LONGEST_REPORT = Duration.ofSeconds(10);

  /**
   * How a run ended.
   *
   * @param status as {@code wait} gives it; empty unless the workload ended
   * @param elapsed without the time of holds
   */
  record End(OptionalInt status, boolean isAbandoned, Duration elapsed) {}

  /** A look at a run that is going on. */
  interface Poll {
    boolean test() throws IOException;
  }

  final Qemu qemu;
  final boolean hasPlugin;
  private final PluginChannel channel;
  private final BooleanSupplier isStopped;
  private int runs;
  private long consoleStart;
  private long consoleEnd;

  LiveGuest(Qemu qemu, PluginChannel channel, boolean hasPlugin, BooleanSupplier isStopped) {
    this.qemu = qemu;
    this.channel = channel;
    this.hasPlugin = hasPlugin;
    this.isStopped = isStopped;
  }

  boolean isFresh() {
    return runs == 0;
  }

  /**
   * Makes a run of the plan that is in the channel. {@code catchUp} takes in what the run gives,
   * and says whether there was anything.
   *
   * @throws BadInputException if the workload cannot start
   */
  End run(Duration limit, byte[] input, Poll catchUp) throws IOException {
    consoleStart = consoleEnd;
    long start = System.nanoTime();
    Duration allowed = runs++ == 0 ? limit.plus(WARMING_UP) : limit;
    qemu.startRun(input);
    OptionalInt status = OptionalInt.empty();
    while (status.isEmpty()
        && channel.phase() != Plugin.PHASE_FAILED
        && qemu.isAlive()
        && !isStuck(limit)
        && !isStopped.getAsBoolean()
        && since(start).compareTo(allowed) < 0) {
      long before = System.nanoTime();
      boolean wasBusy = catchUp.test();
      long taken = System.nanoTime() - before;
      // The guest has then waited for Deadheat, or for the user in gdb.
      start += taken > LONG_PAUSE.toNanos() ? taken : 0;
      if (!wasBusy) {
        LockSupport.parkNanos(POLL_NANOSECONDS);
      }
      status = statusFromAgent();
    }
    Duration elapsed = since(start);
    if (status.isEmpty() && channel.phase() == Plugin.PHASE_RUNNING) {
      channel.order(Plugin.ORDER_TIME_OUT);
      await(() -> channel.phase() != Plugin.PHASE_RUNNING, catchUp);
    }
    catchUp.test();
    return new End(status, isStopped.getAsBoolean(), elapsed);
  }

  /** A guest that has nothing to do need not be given the whole time of one that works. */
  private boolean isStuck(Duration limit) {
    return channel.count(Plugin.GuestTally.STUCK)
        > Math.max(TIME_OF_A_HUNG_TASK.toNanos(), limit.toNanos() / 4);
  }

  private Duration since(long start) {
    long held = channel.count(Plugin.GuestTally.HELD);
    return Duration.ofNanos(Math.max(0, System.nanoTime() - start - held));
  }

  private OptionalInt statusFromAgent() throws IOException {
    if (channel.phase() == Plugin.PHASE_NO_REGISTERS) {
      throw qemu.refusal(
          "the plugin cannot read the registers of this QEMU. Use one from 7.2 to 10, on x86-64.");
    }
    String[] words = qemu.agentSays();
    return words[0].equals("done")
        ? OptionalInt.of(Integer.parseInt(words[1]))
        : OptionalInt.empty();
  }

  /**
   * The kernel has begun to report a failure, perhaps on one CPU while the workload ends on
   * another. Most reports end in a panic.
   */
  void awaitReport(End end) throws IOException {
    Poll hasPanicked = () -> END_OF_REPORT.matcher(console()).find();
    if (end.status().isEmpty()) {
      await(() -> statusFromAgent().isPresent() || hasPanicked.test(), () -> false);
    }
    await(() -> hasPanicked.test() || END_OF_OTHER_REPORT.matcher(console()).find(), () -> false);
  }

  /** What the kernel has printed since the run before the last. */
  String console() throws IOException {
    consoleEnd = qemu.consoleLength();
    return qemu.consoleFrom(consoleStart);
  }

  private void await(Poll isDone, Poll catchUp) throws IOException {
    long end = System.nanoTime() + LONGEST_REPORT.toNanos();
    while (!isDone.test() && qemu.isAlive() && System.nanoTime() < end) {
      catchUp.test();
      LockSupport.parkNanos(POLL_NANOSECONDS);
    }
  }

  @Override
  public void close() {
    qemu.close();
  }
}
