package dev.deadheat.search;

import dev.deadheat.analysis.Candidate;
import dev.deadheat.analysis.Catalog;
import dev.deadheat.analysis.Discoveries;
import dev.deadheat.analysis.LockCycle;
import dev.deadheat.analysis.Policies;
import dev.deadheat.model.Chain;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Policy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * RAProducer's search (section 3.4): each candidate alone, in order of rank, and then several of
 * the orders that could be kept at once.
 */
public final class PairSearch implements Strategy {
  /** A prefix longer than this seldom repeats. */
  private static final int MOST_CHAINS = 24;

  private static final int MOST_COMBINED = 3;

  /** Once this many tries have shown nothing new, every fourth plan is a combination. */
  private static final int QUIET_BEFORE_COMBINING = 24;

  private record Queued(Attempt attempt, long sequence, boolean isCandidatesFirst) {}

  private final Attempts attempts;
  private final SplittableRandom random;
  private final PriorityQueue<Queued> queue =
      new PriorityQueue<>(
          Comparator.comparingInt((Queued queued) -> queued.attempt().rank())
              .thenComparingLong(Queued::sequence));
  private final Set<List<Chain>> tried = new HashSet<>();
  private final List<List<Chain>> kept = new ArrayList<>();
  private @Nullable Attempt running;
  private long sequence;
  private long quietTries;
  private int candidates;
  private int candidatesTried;
  private boolean hasDelayedExit;

  PairSearch(Catalog catalog, SplittableRandom random) {
    this.attempts = new Attempts(catalog);
    this.random = random;
  }

  public int candidatesTried() {
    return candidatesTried;
  }

  public int candidatesLeft() {
    return candidates - candidatesTried;
  }

  @Override
  public Optional<Plan> propose() {
    boolean combines = ++quietTries > QUIET_BEFORE_COMBINING && quietTries % 4 == 0;
    while (!queue.isEmpty() && !(combines && kept.size() > 1)) {
      Queued next = queue.remove();
      candidatesTried += next.isCandidatesFirst() ? 1 : 0;
      Plan plan = next.attempt().plan();
      if (plan.chains().size() <= MOST_CHAINS && tried.add(plan.chains())) {
        running = next.attempt();
        return Optional.of(plan);
      }
    }
    return kept.isEmpty() ? Optional.empty() : Optional.of(combination());
  }

  /** Random priorities decide which thread gets to its point first. */
  private Plan combination() {
    Set<Chain> chains = new LinkedHashSet<>();
    for (int count = random.nextInt(2, MOST_COMBINED + 1); count > 0; count--) {
      chains.addAll(kept.get(random.nextInt(kept.size())));
    }
    long seed = random.nextLong();
    Policy policy = random.nextBoolean() ? Policy.calm(seed) : Policies.fixedPriorities(seed);
    return Plan.of(policy).withChains(List.copyOf(chains));
  }

  @Override
  public void learn(Observation observation) {
    if (observation.hasNews()) {
      quietTries = 0;
    }
    Discoveries discoveries = observation.discoveries();
    for (Candidate candidate : discoveries.candidates()) {
      enqueue(attempts.first(candidate), true);
    }
    for (LockCycle cycle : discoveries.cycles()) {
      enqueue(Attempts.close(cycle), true);
    }
    if (discoveries.leftThreadsRunning() && !hasDelayedExit) {
      hasDelayedExit = true;
      enqueue(Attempts.delayExit(observation.plan()), false);
    }
    Attempt attempt = running;
    running = null;
    if (attempt != null) {
      Outcome outcome = observation.outcome();
      boolean wasKept =
          outcome.tally().brokenHolds() == 0 || outcome.met(attempt.chains().getLast().sites());
      if (wasKept && outcome.ending() == Outcome.Ending.EXITED) {
        kept.add(observation.plan().chains());
      }
      (wasKept ? attempt.ifKept() : attempt.ifBroken()).forEach(next -> enqueue(next, false));
    }
  }

  private void enqueue(Attempt attempt, boolean isCandidatesFirst) {
    candidates += isCandidatesFirst ? 1 : 0;
    queue.add(new Queued(attempt, sequence++, isCandidatesFirst));
  }
}
