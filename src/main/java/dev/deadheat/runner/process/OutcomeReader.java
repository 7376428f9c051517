package dev.deadheat.runner.process;

import dev.deadheat.model.Shortage;
import dev.deadheat.model.launch.Launch;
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
  private final Channel channel;
  private final Starter starter;
  private final RunChecks checks;
  private OptionalLong lastOutput = OptionalLong.empty();

  OutcomeReader(Channel channel, Starter starter, RunChecks checks) {
    this.channel = channel;
    this.starter = starter;
    this.checks = checks;
  }

  Outcome read(
      Launch launch, EventDecoder decoder, int waitStatus, boolean wasAbandoned, Duration elapsed)
      throws IOException {
    if (!wasAbandoned) {
      checks.checkIntact();
    }
    checks.checkLimits();
    int signal = waitStatus & 0x7F;
    if (signal == Signals.FILE_TOO_LARGE) {
      throw Shortage.FILE_SIZE.refusal();
    }
    Failure failure = decoder.failure();
    boolean wasGivenVerdict = channel.count(Channel.Count.VERDICT) != 0;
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
            decoder.threadCount(),
            channel.count(Channel.Count.STEPS),
            channel.count(Channel.Count.CHOICES),
            channel.count(Channel.Count.CALLS),
            Duration.ofNanos(channel.count(Channel.Count.STALLED)),
            channel.count(Channel.Count.BROKEN_HOLDS),
            channel.count(Channel.Count.DIVERGED_AT),
            Math.clamp(channel.count(Channel.Count.USEFUL_SWITCHES), 0, decoder.switches().size()),
            channel.count(Channel.Count.SAMPLED) != 0,
            elapsed,
            channel.count(Channel.Count.OTHER_WORK),
            Duration.ofNanos(channel.count(Channel.Count.CLOCK)),
            Duration.ofNanos(channel.count(Channel.Count.HURRIED)),
            channel.count(Channel.Count.BUSY_WAKINGS));
    int status = signal == 0 ? starter.judged(launch, (waitStatus >> 8) & 0xFF) : signal;
    Outcome.Output output = status == 0 ? starter.output() : starter.outputOfFailure();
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
        output);
  }
}
