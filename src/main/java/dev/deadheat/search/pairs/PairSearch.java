package dev.deadheat.search.pairs;

import dev.deadheat.analysis.races.Candidate;
import dev.deadheat.analysis.races.Discoveries;
import dev.deadheat.analysis.races.Policies;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.search.Observation;
import dev.deadheat.search.SharedState;
import dev.deadheat.search.Strategy;
import dev.deadheat.search.TriedOrders;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * RAProducer's search (section 3.4): each candidate alone, in order of rank, and then several of
 * the orders that could be kept at once. As CONZZER's checker it only proves races, in context.
 */
public final class PairSearch implements Strategy {
  /** A prefix longer than this seldom repeats. */
  private static final int MOST_CHAINS = 24;

  private static final int MOST_COMBINED = 3;

  /** Once this many tries have shown nothing new, every fourth plan is a combination. */
  private static final int QUIET_BEFORE_COMBINING = 24;

  /** Far more tries than this may wait than a hunt has runs, as in a filesystem. */
  private static final int CROWD = 3000;

  /** What a try loses in a crowd for each doubt about it. */
  private static final int RANKS_A_DOUBT = 3;

  private record Queued(Attempt attempt, int rank, long sequence, boolean isCandidatesFirst) {}

  private static final Comparator<Queued> BY_RANK =
      Comparator.comparingInt(Queued::rank).thenComparingLong(Queued::sequence);

  private final SharedState known;
  private final @Nullable Input input;
  private final boolean isChecker;
  private final Attempts attempts;
  private final SplittableRandom random;
  private final PriorityQueue<Queued> queue = new PriorityQueue<>(BY_RANK);
  private final LongSet tried = new LongOpenHashSet();
  private final List<List<Chain>> kept = new ArrayList<>();
  private final IdentityHashMap<Plan, Attempt> running = new IdentityHashMap<>();
  private final Map<Site, Integer> vainTriesAt = new HashMap<>();
  private long sequence;
  private long quietTries;
  private int candidates;
  private int candidatesTried;
  private boolean hasDelayedExit;

  public PairSearch(
      SharedState known, @Nullable Input input, boolean isChecker, SplittableRandom random) {
    this.known = known;
    this.input = input;
    this.isChecker = isChecker;
    this.attempts = new Attempts(known.catalog());
    this.random = random;
  }

  public int candidatesTried() {
    return candidatesTried;
  }

  public int candidatesLeft() {
    return candidates - candidatesTried;
  }

  public boolean hasTriesLeft() {
    return !queue.isEmpty();
  }

  /** The plans whose runs would show the waiting candidates again, the most promising first. */
  public List<Plan> leads() {
    Set<Plan> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    return queue.stream()
        .sorted(BY_RANK)
        .map(queued -> queued.attempt().origin())
        .filter(seen::add)
        .toList();
  }

  @Override
  public Optional<Plan> propose() {
    boolean combines = ++quietTries > QUIET_BEFORE_COMBINING && quietTries % 4 == 0;
    while (!queue.isEmpty() && !(combines && kept.size() > 1)) {
      Queued next = takeBest();
      candidatesTried += next.isCandidatesFirst() ? 1 : 0;
      Plan plan = next.attempt().plan();
      long key = TriedOrders.key(input, plan.chains());
      if (plan.chains().size() > MOST_CHAINS || !tried.add(key)) {
        continue;
      }
      Optional<Boolean> wasKept = known.triedOrders().wasKept(key);
      if (wasKept.isEmpty()) {
        running.put(plan, next.attempt());
        return Optional.of(plan);
      }
      followUp(next.attempt(), wasKept.get(), true);
    }
    return kept.isEmpty() ? Optional.empty() : Optional.of(combination());
  }

  /**
   * In a crowd, a try gives way if it has a prefix, or if tries at its sites have proved nothing.
   * So the runs are spread over all sites, and not spent on the many rivals of one.
   */
  private Queued takeBest() {
    while (true) {
      Queued next = queue.remove();
      Attempt attempt = next.attempt();
      int doubts =
          2 * attempt.origin().chains().size()
              + sitesOf(attempt).mapToInt(site -> vainTriesAt.getOrDefault(site, 0)).sum();
      int rank = attempt.rank() + RANKS_A_DOUBT * doubts;
      if (queue.size() < CROWD || rank <= next.rank()) {
        return next;
      }
      queue.add(new Queued(attempt, rank, next.sequence(), next.isCandidatesFirst()));
    }
  }

  private static Stream<Site> sitesOf(Attempt attempt) {
    return attempt.chains().getLast().points().stream().map(Point::site);
  }

  /** Random priorities decide which thread gets to its point first. */
  private Plan combination() {
    Set<Chain> chains = new LinkedHashSet<>();
    for (int count = random.nextInt(2, MOST_COMBINED + 1); count > 0; count--) {
      chains.addAll(kept.get(random.nextInt(kept.size())));
    }
    long seed = random.nextLong();
    Policy policy =
        random.nextBoolean() ? Policy.nonPreemptive(seed) : Policies.fixedPriorities(seed);
    return Plan.of(policy).withChains(List.copyOf(chains));
  }

  @Override
  public void learn(Observation observation) {
    if (observation.hasNews()) {
      quietTries = 0;
    }
    take(observation.discoveries(), observation.plan());
    Attempt attempt = running.remove(observation.plan());
    if (attempt != null) {
      Outcome outcome = observation.outcome();
      boolean wasKept =
          outcome.tally().brokenHolds() == 0
              || outcome.hasWitness(attempt.chains().getLast().sites());
      if (observation.newRaces().isEmpty()) {
        sitesOf(attempt).forEach(site -> vainTriesAt.merge(site, 1, Integer::sum));
      }
      // After a resume, a run that was cut short or that failed is worth making again.
      if (outcome.ending() == Outcome.Ending.EXITED) {
        known.triedOrders().record(TriedOrders.key(input, observation.plan().chains()), wasKept);
      }
      followUp(attempt, wasKept, outcome.ending() == Outcome.Ending.EXITED);
    }
  }

  private void take(Discoveries discoveries, Plan origin) {
    for (Candidate candidate : discoveries.candidates()) {
      // Every shard makes the same first run, but only one may come upon a deep pair.
      if (!candidate.is(Candidate.Trait.DEEP)
          && !known.shard().owns(SitePair.of(candidate.first(), candidate.second()))) {
        continue;
      }
      if (!isChecker) {
        enqueue(attempts.first(candidate), true);
      } else if (candidate.kind() == Candidate.Kind.RACE) {
        enqueue(attempts.inContexts(candidate), true);
      }
    }
    if (isChecker) {
      return;
    }
    discoveries.cycles().forEach(cycle -> enqueue(Attempts.close(cycle), true));
    discoveries.singleSteps().forEach(step -> enqueue(attempts.use(step, origin), true));
    if (discoveries.leftThreadsRunning() && !hasDelayedExit) {
      hasDelayedExit = true;
      enqueue(Attempts.delayExit(origin), false);
    }
  }

  private void followUp(Attempt attempt, boolean wasKept, boolean hasEnded) {
    if (wasKept && hasEnded && !isChecker) {
      kept.add(attempt.plan().chains());
    }
    (wasKept ? attempt.ifKept() : attempt.ifBroken()).forEach(next -> enqueue(next, false));
  }

  private void enqueue(Attempt attempt, boolean isCandidatesFirst) {
    candidates += isCandidatesFirst ? 1 : 0;
    queue.add(new Queued(attempt, attempt.rank(), sequence++, isCandidatesFirst));
  }
}
