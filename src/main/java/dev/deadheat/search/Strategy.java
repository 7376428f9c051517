package dev.deadheat.search;

import dev.deadheat.model.plan.Plan;
import java.util.Optional;

/** Chooses plans. */
public interface Strategy {
  /** Empty while it has nothing to try. */
  Optional<Plan> propose();

  /** Hears of every run of the search, whoever proposed it. */
  void learn(Observation observation);
}
