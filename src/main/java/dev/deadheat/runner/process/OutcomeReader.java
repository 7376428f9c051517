package dev.deadheat.runner.process;

import dev.deadheat.model.Shortage;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Signals;
import dev.deadheat.runner.protocol.Channel;
import dev.deadheat.runner.protocol.EventDecoder;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;

/** Puts a run's outcome together from its wait status, its events, its counters and its output. */
final class OutcomeReader {

  private final RunEnvironment environment;
  private final RunChecks checks;
  private OptionalLong lastOutput = OptionalLong.empty();

  OutcomeReader(RunEnvironment environment, RunChecks checks) {

    this.environment = environment;
    this.checks = checks;
  }

  Outcome read(EventDecoder decoder, int waitStatus, boolean wasAbandoned, Duration elapsed)
      throws IOException {
    if (!wasAbandoned) {
      checks.checkIntact();
    }
    checks.checkLimits();
    Channel channel = checks.channel();
    int signal = waitStatus & 0x7F;
    if (signal == Signals.FILE_TOO_LARGE) {
      throw Shortage.FILE_SIZE.refusal();
    }
    Failure failure = decoder.failure();
    boolean wasGivenVerdict = channel.count(Probe.Tally.VERDICT) != 0;
    Outcome.Ending ending;
    if (wasAbandoned) {
      ending = Outcome.Ending.ABANDONED;
    } else if (signal == 0) {
      ending = Outcome.Ending.EXITED;
    } else if (failure == null ? wasGivenVerdict : failure.kind() == Failure.Kind.TIMEOUT) {
      ending = Outcome.Ending.TIMED_OUT;
    } else {
      ending = Outcome.Ending.KILLED;
    }
    Outcome.Tally tally =
        new Outcome.Tally(
            Math.max(
                decoder.threadCount(), channel.count(Probe.Tally.HAS_HANDLED_SIGNAL) == 0 ? 1 : 2),
            channel.count(Probe.Tally.STEPS),
            channel.count(Probe.Tally.SWITCH_POINTS),
            channel.count(Probe.Tally.CALLS),
            Duration.ofNanos(channel.count(Probe.Tally.STALLED)),
            channel.count(Probe.Tally.BROKEN_HOLDS),
            channel.count(Probe.Tally.DIVERGED_AT),
            Math.clamp(channel.count(Probe.Tally.USEFUL_SWITCHES), 0, decoder.switches().size()),
            channel.count(Probe.Tally.SAMPLED) != 0,
            elapsed,
            channel.count(Probe.Tally.OTHER_WORK),
            Duration.ofNanos(channel.count(Probe.Tally.CLOCK)),
            Duration.ofNanos(channel.count(Probe.Tally.TIME_SKIPPED)),
            channel.count(Probe.Tally.BUSY_WAKINGS));
    int status = signal == 0 ? environment.judged((waitStatus >> 8) & 0xFF) : signal;
    Outcome.Output output = status == 0 ? environment.output() : environment.outputOfFailure();
    if (waitStatus != 0 || !output.digest().equals(lastOutput)) {
      checks.checkRoom();
    }
    lastOutput = output.digest();
    return new Outcome(
        ending,
        status,
        failure,
        List.copyOf(decoder.witnesses()),
        List.copyOf(decoder.switches()),
        tally,
        output,
        decoder.orderLog(
            channel.count(Probe.Tally.WEAK_ATOMICS), channel.count(Probe.Tally.READS_FROM)),
        List.copyOf(decoder.misuses()),
        decoder.searchLog(
            (int) channel.count(Probe.Tally.OBSTACLES), channel.count(Probe.Tally.UNWATCHED_SITE)));
  }
}
