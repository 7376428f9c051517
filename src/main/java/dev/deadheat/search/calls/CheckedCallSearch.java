package dev.deadheat.search.calls;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Strategy;
import java.util.Optional;

/**
 * A search for call pairs with CONZZER's race checker (section IV-A), which gets a fixed share of
 * the runs while it has candidates to prove.
 */
public final class CheckedCallSearch implements Strategy {
  private static final int CHECKER_ONE_IN = 4;

  private final Strategy search;
  private final Strategy checker;
  private long proposed;

  public CheckedCallSearch(Strategy search, Strategy checker) {
    this.search = search;
    this.checker = checker;
  }

  @Override
  public Optional<Plan> propose() {
    boolean checks = ++proposed % CHECKER_ONE_IN == 0;
    return (checks ? checker.propose() : Optional.<Plan>empty()).or(search::propose);
  }

  @Override
  public void learn(Observation observation) {
    search.learn(observation);
    checker.learn(observation);
  }
}
