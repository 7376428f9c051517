package dev.deadheat.search;

import dev.deadheat.analysis.races.BusySites;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.Discoveries;
import dev.deadheat.analysis.races.Policies;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Outcome;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Seeded random policies, with the sites of all root pairs as switch points. */
final class Sampling implements Strategy {
  private static final int PCT_DEPTH = 3;
  private static final int MOST_FOCUS_SITES = 64;
  private static final int RUNS_FOR_EACH_WITH_CHOICES = 4;
  private static final int MOST_CHOICES = 3;

  private final Catalog catalog;
  private final SplittableRandom random;
  private final List<Policy.Kind> rotation;
  private final List<Site> contestedSites = new ArrayList<>();
  private final List<Point> choicePoints = new ArrayList<>();
  private boolean isLong;
  private int proposed;
  private long switchPoints;

  private Sampling(Catalog catalog, SplittableRandom random, List<Policy.Kind> rotation) {
    this.catalog = catalog;
    this.random = random;
    this.rotation = rotation;
  }

  static Sampling mixed(Catalog catalog, SplittableRandom random) {
    return new Sampling(
        catalog, random, Stream.of(Policy.Kind.values()).filter(Policy.Kind::isRandom).toList());
  }

  static Sampling pctAlone(Catalog catalog, SplittableRandom random) {
    return new Sampling(catalog, random, List.of(Policy.Kind.PCT));
  }

  @Override
  public Optional<Plan> propose() {
    Policy.Kind kind = rotation.get(proposed++ % rotation.size());
    long seed = random.nextLong();
    // A switch point costs twenty plain hooks. At busy sites, only a walk pays that.
    Set<Site> watched =
        isLong && rotation.size() > 1
            ? catalog.busySites().removedFrom(catalog.sharedSites())
            : catalog.sharedSites();
    Policy policy;
    if (kind == Policy.Kind.PCT) {
      int depth = rotation.size() == 1 ? PCT_DEPTH : random.nextInt(1, PCT_DEPTH + 2);
      policy = Policies.pct(seed, depth, switchPoints, watched);
    } else if (kind != Policy.Kind.SURW) {
      policy = Policies.windowed(kind, seed, switchPoints, watched, Policy.Walk.NONE);
    } else if (contestedSites.isEmpty()) {
      policy = Policies.partialOrder(seed, switchPoints, watched);
    } else {
      policy = Policies.windowed(kind, seed, switchPoints, watched, walkOnOneVariable());
    }
    return Optional.of(Plan.of(policy).withChains(drawChoices()));
  }

  /** Some of the sampled runs also make a few choices. */
  private List<Chain> drawChoices() {
    if (choicePoints.isEmpty() || random.nextInt(RUNS_FOR_EACH_WITH_CHOICES) > 0) {
      return List.of();
    }
    return Stream.generate(() -> choicePoints.get(random.nextInt(choicePoints.size())))
        .limit(random.nextInt(1, MOST_CHOICES + 1))
        .map(this::atRandomArrival)
        .distinct()
        .toList();
  }

  private Chain atRandomArrival(Point point) {
    long arrivals = catalog.arrivalsAt(point.site()).getOrDefault(point.thread(), 1L);
    int nth = 1 + (int) random.nextLong(arrivals);
    return Chain.of(
        new Point(point.site(), List.of(), point.thread(), nth, point.flags(), point.choice()));
  }

  /** A site, its rivals and theirs stand in for a variable, whose address differs between runs. */
  private Policy.Walk walkOnOneVariable() {
    Site chosen = contestedSites.get(random.nextInt(contestedSites.size()));
    Set<Site> focus =
        catalog.rivalsOf(chosen).stream()
            .flatMap(rival -> Stream.concat(Stream.of(rival), catalog.rivalsOf(rival).stream()))
            .distinct()
            .limit(MOST_FOCUS_SITES)
            .collect(Collectors.toCollection(LinkedHashSet::new));
    Map<ThreadName, Long> weights = new LinkedHashMap<>();
    for (Site site : focus) {
      catalog.arrivalsAt(site).forEach((thread, count) -> weights.merge(thread, count, Long::sum));
    }
    return new Policy.Walk(focus, weights);
  }

  @Override
  public void learn(Observation observation) {
    Discoveries discoveries = observation.discoveries();
    discoveries.candidates().forEach(found -> contestedSites.add(found.first().site()));
    if (rotation.size() > 1) {
      discoveries.singleSteps().stream()
          .map(singleStep -> singleStep.chains().getFirst().first())
          .filter(Point::isChoice)
          .forEach(choicePoints::add);
    }
    isLong |= BusySites.matterIn(observation.outcome());
    boolean isTypical = !observation.plan().policy().watched().isEmpty();
    long seen = observation.outcome().tally().switchPoints();
    if (observation.outcome().ending() == Outcome.Ending.EXITED) {
      switchPoints = isTypical ? (switchPoints + seen + 1) / 2 : Math.max(switchPoints, seen);
    }
  }
}
