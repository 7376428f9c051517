package dev.deadheat.diagnosis;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Point;
import dev.deadheat.model.Policy;
import dev.deadheat.model.SitePair;
import dev.deadheat.model.Step;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Works out why one run failed. */
final class Explainer {
  private static final int MOST_RUNS = 1000;
  private static final Duration MOST_TIME = Duration.ofSeconds(15);
  private static final int TIMES_FOR_SLOW_RUNS = 4;
  private static final int CHANCES_TO_RECORD = 8;
  private static final int EDGES_OF_LAST_RESORT = 4;

  private record Recorded(FailingRun run, List<Step> trace) {}

  private final Laboratory lab;
  private final FailingRun original;
  private final Shrinker shrinker;
  private final Policy calm;
  private long lastRun;
  private long deadline;

  Explainer(Laboratory lab, FailingRun original, Policy calm, Supplier<Policy> freshPolicy) {
    this.lab = lab;
    this.original = original;
    this.calm = calm;
    renewBudget(MOST_TIME);
    shrinker = new Shrinker(this::fails, calm, freshPolicy, this::hasBudget);
  }

  Diagnosis explain() {
    Optional<Recorded> again =
        lab.bench().repeatsRuns()
            ? record(original.replay(List.of()).plan()).or(() -> record(original.plan()))
            : recordByChance();
    if (again.isEmpty()) {
      // Something that no schedule fixes has a part in it, so only the odds can be given.
      List<Chain> chains = original.plan().chains();
      List<SitePair> races = Diagnosis.unshrunk(original).races();
      return new Diagnosis(
          original, chains, List.of(), shrinker.measure(chains).rate(), null, races);
    }
    Recorded first = again.get();
    List<Edge> edges =
        EdgeFinder.find(first.trace(), first.run().outcome().failure(), lab.catalog());
    Shrinker.Result result = shrinker.shrink(edges).orElseGet(() -> lastResort(edges));
    renewBudget(MOST_TIME.dividedBy(3));
    List<Chain> order = inOrderOfTime(result.order(), edges);
    Recorded told =
        record(Plan.of(calm).withChains(order))
            .or(() -> Optional.ofNullable(result.witness()).flatMap(this::record))
            .filter(recorded -> fails(recorded.run().replay(order).plan()))
            .orElse(first);
    List<SitePair> races = racesIn(order, told);
    return new Diagnosis(told.run(), order, told.trace(), result.rate(), swap(order, races), races);
  }

  /** If the failure does not come again, what its own run recorded has to do. */
  private Optional<Recorded> recordByChance() {
    Optional<Recorded> again = Optional.empty();
    for (int i = 0; i < CHANCES_TO_RECORD && again.isEmpty() && hasBudget(); i++) {
      again = record(original.plan());
    }
    return again.or(
        () ->
            Optional.ofNullable(original.outcome().failure())
                .filter(failure -> !failure.leadUp().isEmpty())
                .map(failure -> new Recorded(original, failure.leadUp())));
  }

  private static List<Chain> inOrderOfTime(List<Chain> order, List<Edge> edges) {
    List<Chain> all = edges.stream().map(Edge::chain).toList();
    return order.stream().sorted(Comparator.comparingInt(all::indexOf)).toList();
  }

  /** No order makes the failure certain, so the one that found it is shrunk and its odds given. */
  private Shrinker.Result lastResort(List<Edge> edges) {
    renewBudget(MOST_TIME.dividedBy(3));
    Plan plan = original.plan();
    List<Chain> own = shrinker.minimise(plan.chains(), chains -> fails(plan.withChains(chains)));
    if (!own.isEmpty()) {
      return shrinker.measure(own);
    }
    List<Chain> conflicts =
        edges.stream().filter(edge -> edge.kind() == Edge.Kind.CONFLICT).map(Edge::chain).toList();
    return shrinker.measure(
        conflicts.subList(Math.max(0, conflicts.size() - EDGES_OF_LAST_RESORT), conflicts.size()));
  }

  private List<SitePair> racesIn(List<Chain> order, Recorded told) {
    Set<SitePair> races = new LinkedHashSet<>();
    for (Chain chain : order.reversed()) {
      if (chain.points().size() == 2 && isProvable(chain, order, told.trace())) {
        races.add(chain.sites());
      }
    }
    if (races.isEmpty()) {
      // The order may hold a thread just short of the race, and so name only one side of it.
      told.run().outcome().meetings().stream()
          .map(Meeting::sites)
          .filter(
              sites ->
                  order.stream()
                      .flatMap(chain -> chain.points().stream())
                      .anyMatch(point -> sites.has(point.site())))
          .forEach(races::add);
    }
    return List.copyOf(races);
  }

  private boolean isProvable(Chain chain, List<Chain> order, List<Step> trace) {
    boolean ordersAccesses =
        trace.stream().anyMatch(step -> step.kind().isAccess() && chain.first().admits(step));
    if (ordersAccesses && !lab.bench().proofs().containsKey(chain.sites()) && hasBudget()) {
      Chain meeting = Chain.of(chain.first().with(Point.Flag.MEET), chain.last());
      fails(Plan.of(calm).withChains(replaced(order, chain, meeting)));
    }
    return lab.bench().proofs().containsKey(chain.sites());
  }

  /** The control: the same runs with the order of the last race turned round. */
  private Diagnosis.@Nullable Swapped swap(List<Chain> order, List<SitePair> races) {
    List<Chain> pairs =
        order.reversed().stream().filter(chain -> chain.points().size() == 2).toList();
    if (pairs.isEmpty()) {
      return null;
    }
    Chain chosen =
        pairs.stream()
            .filter(chain -> races.contains(chain.sites()))
            .findFirst()
            .orElse(pairs.getFirst());
    return new Diagnosis.Swapped(
        chosen, shrinker.measure(replaced(order, chosen, chosen.swapped())).rate());
  }

  private static List<Chain> replaced(List<Chain> order, Chain old, Chain replacement) {
    return order.stream().map(chain -> chain.equals(old) ? replacement : chain).toList();
  }

  private Optional<Recorded> record(Plan plan) {
    StepLog log = new StepLog(original.symptom());
    Conditions conditions =
        original.conditions().withRecording(log.recordingLike(original.outcome()));
    Outcome outcome = lab.bench().run(plan, conditions, log);
    return lab.symptoms().shows(outcome, original.symptom())
        ? Optional.of(
            new Recorded(
                new FailingRun(plan, original.conditions(), outcome, original.symptom()),
                log.steps()))
        : Optional.empty();
  }

  private boolean fails(Plan plan) {
    return lab.repeat(plan, original.conditions(), original.symptom()).isPresent();
  }

  private void renewBudget(Duration time) {
    lastRun = lab.bench().runs() + MOST_RUNS;
    deadline =
        System.nanoTime() + time.toNanos() * (lab.bench().repeatsRuns() ? 1 : TIMES_FOR_SLOW_RUNS);
  }

  private boolean hasBudget() {
    return lab.bench().runs() < lastRun && System.nanoTime() < deadline;
  }
}
