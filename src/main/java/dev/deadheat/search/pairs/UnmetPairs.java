package dev.deadheat.search.pairs;

import dev.deadheat.analysis.races.Candidate;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.Policies;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Step;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Strategy;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * Once the search that it wraps has no tries left, gives every second run to a pair with no race
 * witness, under a random policy. A hold can upset the very order that led the other thread to its
 * access, so the tries under that order may all come to nothing.
 */
public final class UnmetPairs implements Strategy {
  private static final int TRIES_A_PAIR = 64;

  private static final int MOST_SWITCHES_OF_A_STALL = 500;

  private record Waiting(Candidate candidate, SitePair sites, int tries) {}

  private final Catalog catalog;
  private final PairSearch pairs;
  private final SplittableRandom random;
  private final Queue<Waiting> queue = new ArrayDeque<>();
  private final Set<SitePair> queued = new HashSet<>();
  private final Set<SitePair> proved;
  private final Set<SitePair> givenUp = new HashSet<>();
  private long turns;

  public UnmetPairs(
      PairSearch pairs, Catalog catalog, Set<SitePair> proved, SplittableRandom random) {
    this.proved = proved;
    this.catalog = catalog;
    this.pairs = pairs;
    this.random = random;
  }

  @Override
  public Optional<Plan> propose() {
    boolean isDue = !pairs.hasTriesLeft() && ++turns % 2 == 0;
    while (isDue && !queue.isEmpty()) {
      Waiting next = queue.remove();
      if (next.tries() < TRIES_A_PAIR
          && !proved.contains(next.sites())
          && !givenUp.contains(next.sites())) {
        queue.add(new Waiting(next.candidate(), next.sites(), next.tries() + 1));
        return Optional.of(planFor(next.candidate()));
      }
    }
    return pairs.propose();
  }

  private Plan planFor(Candidate candidate) {
    Chain witness = Chain.witness(pointAt(candidate.first()), pointAt(candidate.second()));
    return Plan.of(Policies.partialOrder(random.nextLong(), 0, catalog.sharedSites()))
        .withChains(List.of(witness));
  }

  /** In another order, the arrival that was seen may never come. */
  private Point pointAt(Step step) {
    return random.nextBoolean() ? Point.at(step) : Point.inContextOf(step);
  }

  @Override
  public void learn(Observation observation) {
    pairs.learn(observation);
    // Where the others poll for the held thread, each try would use up the whole patience.
    if (observation.outcome().switches().size() > MOST_SWITCHES_OF_A_STALL
        && !observation.outcome().tally().stalled().isZero()) {
      observation.plan().chains().forEach(chain -> givenUp.add(chain.sites()));
    }
    for (Candidate candidate : observation.discoveries().candidates()) {
      SitePair sites = SitePair.of(candidate.first(), candidate.second());
      if (candidate.kind() == Candidate.Kind.RACE && queued.add(sites)) {
        queue.add(new Waiting(candidate, sites, 0));
      }
    }
  }
}
