package dev.deadheat.search.pairs;

import dev.deadheat.analysis.races.Candidate;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.Policies;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Step;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Strategy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Proves many races in one run. A thread is held at one side of each candidate until its rival has
 * come or nothing else can run, and so meets every rival that does not depend on it. The pair
 * search, which holds both sides of one candidate, then looks for the harm.
 */
public final class BatchedProofs implements Strategy {
  /** The pair search gets to so few soon enough. */
  private static final int LEAST_UNPROVED = 12;

  /**
   * Where threads run one after another, their locks order nearly all pairs. So a crowd of pairs
   * calls for a survey: a recorded run in short slices, as on several cores.
   */
  private static final int CROWD = 100;

  /** It costs as much as dozens of runs, which a short hunt with no sign of a race is spared. */
  private static final int RUNS_BEFORE_A_SURVEY = 48;

  private static final long SLICES = 2000;
  private static final long LEAST_SLICE = 2000;

  private static final int MOST_HOLDS = 32;
  private static final int MANY_RIVALS = 6;

  /** The very steps that were seen, and then each side in its context. */
  private static final int TRIES = 3;

  private static final int TRIES_IF_UNORDERED = 9;

  private static final class Unproved {
    final Candidate candidate;
    final int doubts;
    int tries;

    Unproved(Candidate candidate, int doubts) {
      this.candidate = candidate;
      this.doubts = doubts;
    }

    int rank() {
      return doubts + Math.min(tries, TRIES - 1);
    }

    Chain nextChain() {
      Step held = tries > 0 && tries % 2 == 0 ? candidate.second() : candidate.first();
      if (tries > 0) {
        return Chain.of(Point.inContextOf(held).with(Point.Flag.LAST).with(Point.Flag.BRIEF));
      }
      // Ordered steps may never meet, and then a second held thread would only be in the way.
      return candidate.is(Candidate.Trait.ORDERED)
          ? Chain.of(Point.at(candidate.second()), Point.at(held))
          : Chain.witness(Point.at(held), Point.at(candidate.second()));
    }
  }

  private final Catalog catalog;
  private final Map<SitePair, Unproved> unproved = new LinkedHashMap<>();
  private final Set<SitePair> proved;
  private final Set<SitePair> givenUp = new HashSet<>();
  private final Set<Point> heldForMany = new HashSet<>();
  private @Nullable Plan survey;
  private long firstSteps;
  private long runs;
  private long plans;

  public BatchedProofs(Catalog catalog, Set<SitePair> proved) {
    this.proved = proved;
    this.catalog = catalog;
  }

  @Override
  public Optional<Plan> propose() {
    if (unproved.isEmpty() || unproved.size() + proved.size() + givenUp.size() < LEAST_UNPROVED) {
      return Optional.empty();
    }
    boolean isWorthSurvey = !proved.isEmpty() || runs >= RUNS_BEFORE_A_SURVEY;
    if (survey == null && unproved.size() >= CROWD && isWorthSurvey) {
      survey =
          Plan.of(Policy.nonPreemptive(0).withSlice(Math.max(LEAST_SLICE, firstSteps / SLICES)));
      return Optional.of(survey);
    }
    List<Unproved> waiting =
        unproved.values().stream().sorted(Comparator.comparingInt(Unproved::rank)).toList();
    Unproved best = waiting.getFirst();
    // Steps are counted within one order, and a hold until the last would upset the counts.
    boolean isExact = best.tries == 0;
    Plan base = isExact ? best.candidate.origin() : Plan.of(Policies.fixedPriorities(++plans));
    List<Unproved> alike =
        waiting.stream()
            .filter(next -> next.rank() <= best.rank() + 1 && isExact == (next.tries == 0))
            .filter(next -> !isExact || next.candidate.origin().equals(base))
            .toList();
    List<Chain> chains =
        isExact && !best.candidate.is(Candidate.Trait.ORDERED)
            ? holdOfOneForMany(alike)
            : List.of();
    return Optional.of(base.then(chains.isEmpty() ? holdsOfEach(alike) : chains));
  }

  /** Whether the plan's run is of use only if it is recorded. */
  public boolean isSurvey(Plan plan) {
    return plan.equals(survey);
  }

  private List<Chain> holdsOfEach(List<Unproved> pairs) {
    Set<Chain> chains = new LinkedHashSet<>();
    for (Unproved next : pairs) {
      Chain chain = next.nextChain();
      if (chains.size() < MOST_HOLDS || chains.contains(chain)) {
        chains.add(chain);
        countTry(next);
      }
    }
    return List.copyOf(chains);
  }

  /** A step with many rivals, such as a long copy, meets the first and waits for the rest. */
  private List<Chain> holdOfOneForMany(List<Unproved> pairs) {
    Map<Point, List<Point>> rivals = new LinkedHashMap<>();
    for (Unproved next : pairs) {
      Point first = Point.at(next.candidate.first());
      Point second = Point.at(next.candidate.second());
      rivals.computeIfAbsent(first, _ -> new ArrayList<>()).add(second);
      rivals.computeIfAbsent(second, _ -> new ArrayList<>()).add(first);
    }
    return rivals.entrySet().stream()
        .filter(
            each -> each.getValue().size() >= MANY_RIVALS && !heldForMany.contains(each.getKey()))
        .max(Comparator.comparingInt(each -> each.getValue().size()))
        .map(
            most -> {
              heldForMany.add(most.getKey());
              Point leader = most.getValue().getFirst().with(Point.Flag.MEET);
              return List.of(Chain.of(leader, most.getKey().with(Point.Flag.LAST)));
            })
        .orElse(List.of());
  }

  private void countTry(Unproved pair) {
    Candidate candidate = pair.candidate;
    if (++pair.tries == (candidate.is(Candidate.Trait.ORDERED) ? TRIES : TRIES_IF_UNORDERED)) {
      SitePair sites = SitePair.of(candidate.first(), candidate.second());
      givenUp.add(sites);
      unproved.remove(sites);
    }
  }

  @Override
  public void learn(Observation observation) {
    firstSteps = runs++ == 0 ? observation.outcome().tally().steps() : firstSteps;
    observation.outcome().witnesses().forEach(witness -> unproved.remove(witness.sites()));
    for (Candidate candidate : observation.discoveries().candidates()) {
      SitePair sites = SitePair.of(candidate.first(), candidate.second());
      if (candidate.kind() != Candidate.Kind.RACE
          || candidate.origin().chains().size() > MOST_HOLDS
          || proved.contains(sites)
          || (givenUp.contains(sites) && candidate.is(Candidate.Trait.ORDERED))) {
        continue;
      }
      // Those that happens-before left unordered go first.
      int doubts =
          (candidate.is(Candidate.Trait.ORDERED) ? 2 : 0) + catalog.remotenessOf(candidate);
      unproved.merge(
          sites,
          new Unproved(candidate, doubts),
          (old, fresh) -> fresh.doubts < old.doubts ? fresh : old);
    }
  }
}
