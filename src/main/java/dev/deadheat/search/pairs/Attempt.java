package dev.deadheat.search.pairs;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import java.util.List;

/**
 * One try at ordering steps.
 *
 * @param rank the lowest is tried first
 * @param ifKept what to try next if the order could be kept
 * @param ifBroken what to try next if a hold had to be given up
 */
record Attempt(
    int rank, Plan origin, List<Chain> chains, List<Attempt> ifKept, List<Attempt> ifBroken) {
  Attempt(int rank, Plan origin, List<Chain> chains) {
    this(rank, origin, chains, List.of(), List.of());
  }

  Plan plan() {
    return origin.then(chains);
  }
}
