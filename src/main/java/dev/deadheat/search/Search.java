package dev.deadheat.search;

import dev.deadheat.analysis.calls.CallGraph;
import dev.deadheat.analysis.orders.WeakTries;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.model.Labelled;
import dev.deadheat.model.MemoryModel;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Input;
import dev.deadheat.search.calls.CallSearch;
import dev.deadheat.search.calls.CheckedCallSearch;
import dev.deadheat.search.calls.WhileCovering;
import dev.deadheat.search.exhaustive.ExhaustiveSearch;
import dev.deadheat.search.pairs.BatchedProofs;
import dev.deadheat.search.pairs.BothOrders;
import dev.deadheat.search.pairs.PairSearch;
import dev.deadheat.search.pairs.UnmetPairs;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * The strategy that a name stands for, on one input.
 *
 * @param pairs counts the candidates tried and left; none, unless it is part of the strategy
 * @param proved the pairs of sites at which its runs have had a race witness
 */
public record Search(
    Name name,
    WeakSearch strategy,
    PairSearch pairs,
    BatchedProofs proofs,
    ExhaustiveSearch exhaustive,
    Set<SitePair> proved) {
  public enum Name implements Labelled {
    MIX,
    PAIRS,
    CALLS,
    SAMPLE,
    PCT,
    PLAIN,
    DELAY,
    CALLS_INSENSITIVE,
    /** The mix, once the exhaustive search has had all the runs that it wants. */
    EXHAUSTIVE;

    @Override
    public String toString() {
      return label();
    }

    /** Whether it is Deadheat's own, and so may save runs or add to them as it likes. */
    public boolean isOwn() {
      return isMix() || this == PAIRS || this == SAMPLE;
    }

    private boolean isMix() {
      return this == MIX || this == EXHAUSTIVE;
    }

    private boolean hasChecker() {
      return this == CALLS || this == PLAIN || this == DELAY || this == CALLS_INSENSITIVE;
    }
  }

  /** Directed plans find most failures within a few runs, so they start with two in three. */
  private static final double HEAD_START_OF_PAIRS = 3;

  public static Search of(
      Name name,
      SharedState known,
      @Nullable Input input,
      long seed,
      boolean runsBothOrders,
      MemoryModel model,
      boolean isOfKernel) {
    SplittableRandom random = new SplittableRandom(seed);
    Catalog catalog = known.catalog();
    CallGraph graph = known.calls().guide();
    PairSearch pairs = new PairSearch(known, input, name.hasChecker(), random.split());
    Set<SitePair> proved = new HashSet<>();
    BatchedProofs proofs = new BatchedProofs(catalog, proved);
    Strategy strategy =
        switch (name) {
          case MIX, EXHAUSTIVE -> {
            Strategy directed = new UnmetPairs(pairs, catalog, proved, new SplittableRandom(~seed));
            Strategy calls =
                new CallSearch(graph, CallControl.Kind.HELD, new SplittableRandom(-seed));
            Mix mix = new Mix();
            // A kernel's runs do not repeat, and each hold in it may cost real time.
            if (!isOfKernel) {
              mix.addLate(proofs, HEAD_START_OF_PAIRS)
                  .addLate(new StateSearch(catalog, new SplittableRandom(seed + 3)), 0);
            }
            yield mix.add(directed, HEAD_START_OF_PAIRS)
                .add(Sampling.mixed(catalog, random), 0)
                .add(new WhileCovering(calls), 0);
          }
          case PAIRS -> pairs;
          case CALLS -> new CallSearch(graph, CallControl.Kind.HELD, random);
          case SAMPLE -> Sampling.mixed(catalog, random);
          case PCT -> Sampling.pctAlone(catalog, random);
          case PLAIN, DELAY -> new Baselines(random, name == Name.DELAY);
          case CALLS_INSENSITIVE ->
              new CallSearch(graph, CallControl.Kind.HELD_BY_FUNCTION, random);
        };
    Strategy checked =
        name.hasChecker()
            ? new CheckedCallSearch(strategy, pairs)
            : name.isOwn()
                ? new AddressReuse(strategy, catalog, new SplittableRandom(seed + 2))
                : strategy;
    boolean isWeak = model == MemoryModel.C11 && name.isOwn();
    WeakSearch weak =
        new WeakSearch(
            runsBothOrders ? new BothOrders(checked) : checked,
            isWeak,
            new WeakTries(known.isOfRuntime(), new SplittableRandom(seed + 1)));
    ExhaustiveSearch exhaustive =
        new ExhaustiveSearch(catalog, proved, isWeak, pairs::hasTriesLeft, name == Name.EXHAUSTIVE);
    if (!name.isMix() || input != null || isOfKernel) {
      exhaustive.end();
    }
    return new Search(name, weak, pairs, proofs, exhaustive, proved);
  }

  public Optional<Plan> propose() {
    return exhaustive.propose().or(strategy::propose);
  }

  public void learn(Observation observation) {
    observation.outcome().witnesses().forEach(witness -> proved.add(witness.sites()));
    exhaustive.learn(observation);
    // No hold can be added to a plan that fixes its own order.
    strategy.learn(
        observation.plan().policy().kind() == Policy.Kind.SYSTEMATIC
            ? observation.of(Plan.of(Policy.nonPreemptive(0)))
            : observation);
  }

  public int candidatesTried() {
    return pairs.candidatesTried() + strategy.tries().promisingTried();
  }

  public int candidatesLeft() {
    return pairs.candidatesLeft() + strategy.tries().promisingLeft();
  }

  /** Where a strategy runs alone, the runs that only prove races add nothing to its coverage. */
  public boolean countsCallsOf(Plan plan) {
    return name.isMix() || name == Name.PAIRS || plan.chains().isEmpty();
  }
}
