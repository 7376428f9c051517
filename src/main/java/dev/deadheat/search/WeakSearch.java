package dev.deadheat.search;

import dev.deadheat.analysis.orders.WeakTries;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.Outcome;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.Set;

/**
 * Once a program has shown a weak atomic, has some of another strategy's runs follow memory orders,
 * and adds the choices that those offer. Costs are estimated, in nanoseconds, so that a seed
 * repeats a hunt.
 */
public final class WeakSearch implements Strategy {
  private static final long RUN_COST = 500_000;
  private static final long STEP_COST = 2;
  private static final long SWITCH_POINT_COST = 40;

  /** What following adds. */
  private static final long FOLLOWED_RUN_COST = 200_000;

  private static final long FOLLOWED_STEP_COST = 25;
  private static final long FOLLOWED_SWITCH_POINT_COST = 100;

  /** Enough to follow the first few hundred runs of a small test. */
  private static final long ALLOWANCE = 200_000_000;

  private static final int SHARE_DIVISOR = 12;

  /** A promising try may run up a debt of this many like runs. */
  private static final int RUNS_ON_CREDIT = 8;

  private static final int TURNS_FOR_EACH_PROMISING = 2;
  private static final int TURNS_FOR_EACH_OTHER = 4;

  private final Strategy search;
  private final boolean isOn;
  private final WeakTries tries;
  private final Set<Plan> followed = Collections.newSetFromMap(new IdentityHashMap<>());
  private boolean hasWeakAtomics;
  private long balance = ALLOWANCE;
  private long lastCost;
  private long turn;

  /** If it is not on, it only passes the other's plans on. */
  WeakSearch(Strategy search, boolean isOn, WeakTries tries) {
    this.search = search;
    this.isOn = isOn;
    this.tries = tries;
  }

  public WeakTries tries() {
    return tries;
  }

  /** A plan that it has proposed, as that is to be run. */
  public Plan asRun(Plan plan) {
    return followed.contains(plan) ? plan.followingOrders() : plan;
  }

  @Override
  public Optional<Plan> propose() {
    if (!hasWeakAtomics) {
      return search.propose();
    }
    boolean isDue =
        tries.promisingLeft() > 0
            ? ++turn % TURNS_FOR_EACH_PROMISING == 0 && balance >= -RUNS_ON_CREDIT * lastCost
            : ++turn % TURNS_FOR_EACH_OTHER == 0 && balance >= 0;
    Optional<Plan> plan = (isDue ? tries.next() : Optional.<Plan>empty()).or(search::propose);
    plan.filter(_ -> balance >= 0).ifPresent(followed::add);
    return plan;
  }

  @Override
  public void learn(Observation observation) {
    search.learn(observation);
    Plan plan = observation.plan();
    Outcome outcome = observation.outcome();
    Outcome.Tally tally = outcome.tally();
    hasWeakAtomics |= isOn && outcome.orders().hasWeakAtomics();
    balance +=
        (RUN_COST + tally.steps() * STEP_COST + tally.switchPoints() * SWITCH_POINT_COST)
            / SHARE_DIVISOR;
    if (followed.remove(plan) || plan.followsOrders()) {
      lastCost =
          FOLLOWED_RUN_COST
              + tally.steps() * FOLLOWED_STEP_COST
              + tally.switchPoints() * FOLLOWED_SWITCH_POINT_COST;
      balance -= lastCost;
      tries.learn(plan, outcome.orders());
    }
  }
}
