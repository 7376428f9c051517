package dev.deadheat.model.finding;

import dev.deadheat.model.Labelled;
import java.time.Duration;
import java.util.List;

/**
 * What became of one test of a suite.
 *
 * @param findings the ids of the findings and timing assumptions that it showed
 * @param remark why it was not hunted; else empty
 */
public record HuntedTest(
    String name, State state, long runs, Duration elapsed, List<String> findings, String remark) {
  public enum State implements Labelled {
    HUNTED,
    NO_THREADS,
    /** By the suite's own wish, as a disabled test or a fixture. */
    LEFT_OUT,
    NOT_HUNTED
  }

  public static HuntedTest without(String name, State state, String remark) {
    return new HuntedTest(name, state, 0, Duration.ZERO, List.of(), remark);
  }

  public HuntedTest showing(List<String> ids) {
    return new HuntedTest(name, state, runs, elapsed, ids, remark);
  }
}
