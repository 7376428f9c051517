package dev.deadheat.search;

import dev.deadheat.analysis.Catalog;
import java.util.SplittableRandom;

/**
 * The strategy that a name stands for.
 *
 * @param pairs counts the candidates tried and left; none, unless it is part of the strategy
 */
public record Search(Strategy strategy, PairSearch pairs) {
  public enum Name {
    MIX,
    PAIRS,
    SAMPLE,
    PCT
  }

  /** Directed plans find most failures within a few runs, so they start with four in five. */
  private static final double HEAD_START_OF_PAIRS = 3;

  public static Search of(Name name, Catalog catalog, long seed, boolean runsBothOrders) {
    SplittableRandom random = new SplittableRandom(seed);
    PairSearch pairs = new PairSearch(catalog, random.split());
    Strategy strategy =
        switch (name) {
          case MIX ->
              new Mix().add(pairs, HEAD_START_OF_PAIRS).add(Sampling.mixed(catalog, random), 0);
          case PAIRS -> pairs;
          case SAMPLE -> Sampling.mixed(catalog, random);
          case PCT -> Sampling.pctAlone(catalog, random);
        };
    return new Search(runsBothOrders ? new BothOrders(strategy) : strategy, pairs);
  }
}
