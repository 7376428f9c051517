package dev.deadheat.model.finding;

import dev.deadheat.model.plan.SitePair;
import java.util.SplittableRandom;

/** One of several hunts that split the work. {@code index} counts from 0. */
public record Shard(int index, int count) {
  public static final Shard WHOLE = new Shard(0, 1);

  /** Whether this hunt tries the pair. The answer is the same on every machine. */
  public boolean owns(SitePair sites) {
    long offsets = sites.low().offset() + sites.high().offset();
    return new SplittableRandom(offsets).nextInt(count) == index;
  }
}
