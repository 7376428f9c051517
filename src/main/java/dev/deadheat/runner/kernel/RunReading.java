package dev.deadheat.runner.kernel;

import dev.deadheat.model.probe.Plugin.GuestTally;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.process.Capture;
import dev.deadheat.runner.protocol.Contexts;
import dev.deadheat.runner.protocol.EventDecoder;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;

/** Takes in the events of one run, and makes its outcome of them and of the guest's console. */
final class RunReading {
  /** Kept in case that the run fails, and does not do so again. */
  private static final int STEPS_OF_A_LEAD_UP = 20_000;

  private final KernelFailures failures;
  private final PluginChannel channel;
  private final EventDecoder decoder;
  private final Queue<Step> leadUp = new ArrayDeque<>();

  RunReading(
      Contexts contexts,
      AddressMap addresses,
      KernelFailures failures,
      PluginChannel channel,
      TraceSink sink) {
    this.failures = failures;
    this.channel = channel;
    decoder = new EventDecoder(contexts, addresses::siteAt, new StepWatch(sink, this::keep));
  }

  private void keep(Step step) {
    if (leadUp.size() == STEPS_OF_A_LEAD_UP) {
      leadUp.remove();
    }
    leadUp.add(step);
  }

  /** Returns whether there were events. */
  boolean catchUp() {
    return channel.drain(decoder);
  }

  Outcome outcome(LiveGuest live, LiveGuest.End end, Capture out, Capture err) throws IOException {
    Failure failure = decoder.failure();
    if (failure != null && failure.kind() == Failure.Kind.SIGNAL) {
      live.awaitReport(end);
    }
    List<KernelReport> reports = ConsoleLog.parse(live.console());
    boolean isOwnFinding =
        failure != null
            && failure.kind() != Failure.Kind.SIGNAL
            && failure.kind() != Failure.Kind.TIMEOUT;
    Optional<KernelReport> report =
        isOwnFinding
            ? Optional.empty()
            : KernelFailures.decisive(reports, end.status().isPresent());
    if (report.isPresent()) {
      failure = failures.of(report.get(), failure);
    }
    if (failure == null && !live.qemu.isAlive() && !end.isAbandoned()) {
      throw live.qemu.refusal(
          "the guest ended with no report. The workload must not power it off.");
    }
    int status = end.status().orElse(0);
    int signal = status & 0x7F;
    Outcome.Ending ending;
    if (end.isAbandoned()) {
      ending = Outcome.Ending.ABANDONED;
    } else if (failure == null ? end.status().isEmpty() : failure.kind() == Failure.Kind.TIMEOUT) {
      ending = Outcome.Ending.TIMED_OUT;
    } else {
      ending = failure != null || signal != 0 ? Outcome.Ending.KILLED : Outcome.Ending.EXITED;
    }
    String errors = report.isPresent() ? report.get().text() : err.tail();
    return new Outcome(
        ending,
        failure != null ? failure.signal() : signal != 0 ? signal : status >> Byte.SIZE,
        failure == null ? null : failure.after(List.copyOf(leadUp)),
        decoder.witnesses(),
        List.of(),
        tally(end.elapsed()),
        // Threads that run side by side print in any order, so the output is not compared.
        new Outcome.Output(OptionalLong.empty(), out.head(), errors));
  }

  private Outcome.Tally tally(Duration elapsed) {
    return new Outcome.Tally(
        decoder.threadCount(),
        channel.count(GuestTally.STEPS),
        channel.count(GuestTally.SWITCH_POINTS),
        channel.count(GuestTally.CALLS),
        Duration.ofNanos(channel.count(GuestTally.STALLED)),
        channel.count(GuestTally.BROKEN_HOLDS),
        0,
        0,
        channel.count(GuestTally.SAMPLED) != 0,
        elapsed,
        0,
        Duration.ZERO,
        Duration.ZERO,
        0);
  }
}
