package dev.deadheat.search.calls;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Strategy;
import java.util.Optional;

/** Lets a search for call pairs give most of its runs to others once no new ones turn up. */
public final class WhileCovering implements Strategy {
  private static final int PATIENCE = 48;
  private static final int THEN_ONE_IN = 4;

  private final Strategy search;
  private long barrenRuns;
  private long turns;

  public WhileCovering(Strategy search) {
    this.search = search;
  }

  @Override
  public Optional<Plan> propose() {
    return barrenRuns < PATIENCE || ++turns % THEN_ONE_IN == 0
        ? search.propose()
        : Optional.empty();
  }

  @Override
  public void learn(Observation observation) {
    barrenRuns = observation.newCallPairs().isEmpty() ? barrenRuns + 1 : 0;
    search.learn(observation);
  }
}
