package dev.deadheat.model.plan;

import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.run.RunOptions;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides one run on the real CPU.
 *
 * @param program the real path of the file that the command executes, itself or through a wrapper
 * @param siteMapping where the sites of the order and the symptom lie in this build
 * @param symptom null if the order is only to be played
 * @param sleepTime how long the run is known to sleep, which is added to every limit
 */
public record NativePlan(
    String program,
    List<Chain> order,
    SiteMapping siteMapping,
    @Nullable Symptom symptom,
    RunOptions runOptions,
    Duration sleepTime) {
  /** A run's clock is virtual, so its last reading is mostly sleep. */
  public static Duration sleepOf(List<Switch> switches) {
    return Duration.ofNanos(switches.isEmpty() ? 0 : switches.getLast().clock());
  }

  /** With the point in its order. Alone in a chain, it holds no thread. */
  public NativePlan watching(Point point) {
    if (order.stream().anyMatch(chain -> chain.points().contains(point))) {
      return this;
    }
    List<Chain> more = Stream.concat(Stream.of(Chain.of(point)), order.stream()).toList();
    return new NativePlan(program, more, siteMapping, symptom, runOptions, sleepTime);
  }

  /** The first thread of the process that the order ends in. */
  public ThreadName process() {
    return Chain.pointsOf(order.reversed())
        .map(Point::thread)
        .filter(Objects::nonNull)
        .findFirst()
        .map(ThreadName::process)
        .orElse(ThreadName.MAIN);
  }
}
