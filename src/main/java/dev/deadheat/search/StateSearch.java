package dev.deadheat.search;

import dev.deadheat.analysis.races.BusySites;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.Policies;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.SearchLog;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;

/**
 * Looks for faults that need many switches. It keeps the switches that led to each rare state,
 * plays one such list as far as that state or part of the way, and goes on at random. So a deep
 * order is built a few switches at a time.
 */
final class StateSearch implements Strategy {
  /** Shallow faults are the other strategies' work. */
  private static final int RUNS_BEFORE_FIRST = 60;

  private static final int FRESH_ONE_IN = 3;
  private static final int LONGEST_PREFIX = 2000;
  private static final int PREFIXES_OF_A_STATE = 3;
  private static final int MOST_STATES = 500;
  private static final int RAREST_SITES = 8;

  /** How many times as many runs each degree of suspicion earns a state. */
  private static final double WEIGHT_OF_SUSPICION = 10;

  private record Prefix(List<Switch> switches, long switchPoints) {}

  private static final class RareState {
    final List<Prefix> prefixes = new ArrayList<>();
    int suspicion;
    int uses;

    /** The sooner a run gets there, the more of the program is left to come to harm. */
    void add(Prefix prefix) {
      if (prefixes.stream().anyMatch(each -> each.switchPoints() == prefix.switchPoints())) {
        return;
      }
      prefixes.add(prefix);
      prefixes.sort(Comparator.comparingLong(Prefix::switchPoints));
      uses = prefixes.getFirst().equals(prefix) ? 0 : uses;
      if (prefixes.size() > PREFIXES_OF_A_STATE) {
        prefixes.removeLast();
      }
    }

    /** The lowest is next. */
    double rank() {
      return suspicion > 0
          ? uses / Math.pow(WEIGHT_OF_SUSPICION, suspicion)
          : uses + prefixes.size();
    }
  }

  private final Catalog catalog;
  private final SplittableRandom random;
  private final Map<Integer, RareState> states = new LinkedHashMap<>();
  private long observed;
  private boolean isLong;

  StateSearch(Catalog catalog, SplittableRandom random) {
    this.catalog = catalog;
    this.random = random;
  }

  @Override
  public Optional<Plan> propose() {
    // A long program's runs need every hook to be played again, and cost too much so.
    if (observed < RUNS_BEFORE_FIRST || isLong) {
      return Optional.empty();
    }
    if (states.isEmpty() || random.nextInt(FRESH_ONE_IN) == 0) {
      return Optional.of(bursts(RAREST_SITES));
    }
    RareState state = Collections.min(states.values(), Comparator.comparingDouble(RareState::rank));
    state.uses++;
    List<Switch> prefix = state.prefixes.get(random.nextInt(state.prefixes.size())).switches();
    // The more suspect a state is, the more it pays to go on from the very state.
    int undone =
        random.nextInt(Math.max(2, 2 * state.suspicion)) > 0
            ? 0
            : random.nextInt(prefix.size() + 1);
    return Optional.of(bursts(RAREST_SITES / 2).after(prefix.subList(0, prefix.size() - undone)));
  }

  private Plan bursts(int rarest) {
    int rarity = random.nextInt(1, rarest);
    return Plan.of(Policies.bursts(random.nextLong(), rarity, catalog.sharedSites()));
  }

  @Override
  public void learn(Observation observation) {
    observed++;
    Outcome outcome = observation.outcome();
    isLong |= BusySites.matterIn(outcome);
    List<SearchLog.Visit> visits = outcome.search().rareVisits();
    // Played again, a run would hide that time had to pass in it.
    if (visits.isEmpty()
        || outcome.ending() != Outcome.Ending.EXITED
        || outcome.tally().skippedTime()
        || outcome.switches().stream().anyMatch(Switch::isInUnseenCode)) {
      return;
    }
    List<Switch> switches = outcome.switches().stream().limit(LONGEST_PREFIX).toList();
    for (SearchLog.Visit visit : visits) {
      if (visit.count() == Probe.VISITS_OF_A_COMMON_STATE && !visit.isSuspect()) {
        states.remove(visit.state());
      } else if (visit.switchesBefore() < switches.size()
          && (visit.isSuspect() || states.size() < MOST_STATES)) {
        RareState state = states.computeIfAbsent(visit.state(), _ -> new RareState());
        state.suspicion = visit.suspicion();
        state.add(
            new Prefix(switches.subList(0, visit.switchesBefore()), visit.switchPointsBefore()));
      }
    }
  }
}
