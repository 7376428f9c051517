package dev.deadheat.model.plan;

import dev.deadheat.model.Labelled;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.CallSink;
import java.util.List;

/**
 * Which calls hold the thread that enters them.
 *
 * @param holdTime the longest hold or delay, in virtual nanoseconds
 * @param delayGap the mean number of calls between two that are delayed
 * @param pairs to bring together: a thread inside one waits for another to enter the other
 */
public record CallControl(Kind kind, long holdTime, long delayGap, List<Pair> pairs) {
  public static final CallControl NONE = new CallControl(Kind.FREE, 0, 0, List.of());
  public static final int MOST_PAIRS = Probe.MAX_CALL_PAIRS;

  /** Named as in the probe's {@code call_control}. */
  public enum Kind implements Labelled {
    FREE,
    DELAYED,
    HELD,
    /** The pairs name callees, in whatever context. */
    HELD_BY_FUNCTION;

    @Override
    public String label() {
      return name();
    }
  }

  /** Two hashes, as a {@link CallSink} gets them. */
  public record Pair(long first, long second) {}
}
