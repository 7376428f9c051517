package dev.deadheat.search;

import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;

/** What CONZZER is compared with (section V-D), on the same scheduler. */
final class Baselines implements Strategy {
  private static final long LONGEST_DELAY = Duration.ofMillis(32).toNanos();

  /** Each delay is a switch. In a run with more calls than this, a random share is delayed. */
  private static final long MOST_DELAYS = 20_000;

  private final SplittableRandom random;
  private final boolean delays;
  private long calls;

  /** With a random delay in each function that is called, or else with time slices alone. */
  Baselines(SplittableRandom random, boolean delays) {
    this.random = random;
    this.delays = delays;
  }

  @Override
  public Optional<Plan> propose() {
    CallControl control =
        delays
            ? new CallControl(
                CallControl.Kind.DELAYED, LONGEST_DELAY, calls / MOST_DELAYS, List.of())
            : CallControl.NONE;
    return Optional.of(Plan.of(Policy.nonPreemptive(random.nextLong()).controlling(control)));
  }

  @Override
  public void learn(Observation observation) {
    calls = Math.max(calls, observation.outcome().tally().calls());
  }
}
