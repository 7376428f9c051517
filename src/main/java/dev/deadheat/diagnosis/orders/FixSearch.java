package dev.deadheat.diagnosis.orders;

import dev.deadheat.analysis.orders.WeakTries;
import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.RunBudget;
import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.WeakOrder.Strength;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.MemoryRules;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the fewest and weakest changes of memory orders that remove one finding.
 *
 * <p>A fix must stop every run that is known to show the finding. Then a short search tries to show
 * it in spite of the fix, and a run that does joins the known ones for another round.
 */
final class FixSearch {
  private static final Duration TIME = Duration.ofSeconds(15);
  private static final int MOST_ROUNDS = 8;
  private static final int RUNS_TO_REFUTE = 64;

  /** Each run that hangs takes the whole of its limit, which is some twenty times a usual run. */
  private static final int TIME_LIMIT_DIVISOR = 5;

  private final DiagnosisContext context;
  private final ProgramFacts facts;
  private final SourceOrders orders;
  private final Replay replay;
  private final List<Context> steps;
  private final List<Plan> seeds;
  private final RunBudget budget;
  private final List<Plan> known = new ArrayList<>();
  private RunOptions runOptions;
  private @Nullable Supplier<Policy> freshPolicy;
  private @Nullable FailingRun lastShown;

  FixSearch(
      DiagnosisContext context,
      ProgramFacts facts,
      SourceOrders orders,
      FixFinder.Problem problem) {
    this.facts = facts;
    this.context = context;
    this.orders = orders;
    replay = problem.replay();
    steps = problem.steps();
    seeds = problem.seeds();
    runOptions = replay.runOptions();
    if (replay.symptom().effect() == Effect.HANG) {
      shortenLimit(Duration.ZERO);
    }
    budget = new RunBudget(context.executor());
    budget.beginPhase(TIME);
    known.add(replay.plan());
  }

  private void shortenLimit(Duration needed) {
    Duration usual = replay.runOptions().timeLimit();
    Duration enough = usual.dividedBy(TIME_LIMIT_DIVISOR).plus(needed.multipliedBy(2));
    runOptions = runOptions.withTimeLimit(Durations.min(runOptions.timeLimit(), enough));
  }

  /** Whether the replay shows the finding. That run lists the atomics, so this comes first. */
  boolean replays() {
    return !stopsKnownRuns(Map.of()) && budget.hasTime();
  }

  /** Whether the fix of another finding is one of this too. */
  boolean isMendedBy(Map<SourceOrder, Strength> fix) {
    if (!stopsKnownRuns(fix)) {
      return false;
    }
    MemoryRules rules = orders.rulesWith(fix);
    return seeds.stream().noneMatch(seed -> shows(seed, rules));
  }

  FixFinder.Result find() {
    for (int round = 0; round < MOST_ROUNDS && budget.hasBudget(); round++) {
      Optional<Map<SourceOrder, Strength>> enough = enough();
      if (enough.isEmpty() && budget.hasBudget() && lastShown != null) {
        return new FixFinder.Unfixable(lastShown);
      }
      Map<SourceOrder, Strength> fix =
          enough.flatMap(this::fewest).map(this::weakest).orElse(Map.of());
      if (fix.isEmpty() || !search(orders.rulesWith(fix))) {
        return new FixFinder.Fixed(described(fix));
      }
    }
    return new FixFinder.Fixed(OrderFix.UNKNOWN);
  }

  private OrderFix described(Map<SourceOrder, Strength> fix) {
    List<OrderFix.Change> changes = new ArrayList<>();
    fix.forEach(
        (order, needed) ->
            changes.add(new OrderFix.Change(order, needed, orders.contextOf(order))));
    // x86 acquires and releases with every move, so only a lack of more than that can show.
    return new OrderFix(changes, fix.containsValue(Strength.SEQ_CST) && showsOnX86());
  }

  private boolean showsOnX86() {
    budget.beginPhase(TIME);
    MemoryRules x86 = new MemoryRules(MemoryRules.Kind.X86, false, List.of());
    return List.copyOf(known).stream().anyMatch(plan -> shows(plan, x86))
        || search(x86)
        || search(x86);
  }

  /** Every order as strong as it can be without sequential consistency, or failing that with it. */
  private Optional<Map<SourceOrder, Strength>> enough() {
    for (boolean isSequential : List.of(false, true, true)) {
      Map<SourceOrder, Strength> fix = new LinkedHashMap<>();
      for (SourceOrder order : orders.nearnessTo(steps).keySet()) {
        order.stronger().stream()
            .filter(strength -> isSequential || strength != Strength.SEQ_CST)
            .forEach(strength -> fix.put(order, strength));
      }
      // The last try has the atomics that the run before it came upon.
      if (stopsKnownRuns(fix)) {
        return Optional.of(fix);
      }
    }
    return Optional.empty();
  }

  /** Empty if it was cut short, and so would blame orders that are strong enough. */
  private Optional<Map<SourceOrder, Strength>> fewest(Map<SourceOrder, Strength> fix) {
    List<SourceOrder> all = List.copyOf(fix.keySet());
    List<SourceOrder> kept =
        RunBudget.minimise(
            nearestEnough(all, fix), some -> stopsKnownRuns(only(some, fix)), budget::hasBudget);
    if (!budget.hasBudget() || kept.isEmpty()) {
      return Optional.empty();
    }
    Map<SourceOrder, Integer> nearness = orders.nearnessTo(steps);
    int farthest = nearness.getOrDefault(kept.getFirst(), 0);
    return all.reversed().stream()
        .takeWhile(order -> kept.size() > 1 && nearness.getOrDefault(order, 0) >= farthest)
        .takeWhile(_ -> budget.hasBudget())
        .map(order -> only(List.of(order), fix))
        .filter(this::stopsKnownRuns)
        .findFirst()
        .or(() -> Optional.of(only(kept, fix)));
  }

  /** The shortest end of the list that is a fix, so that no far order stands in for near ones. */
  private List<SourceOrder> nearestEnough(List<SourceOrder> all, Map<SourceOrder, Strength> fix) {
    int enough = 0;
    for (int tooFew = all.size(); tooFew - enough > 1 && budget.hasBudget(); ) {
      int start = (enough + tooFew) / 2;
      if (stopsKnownRuns(only(all.subList(start, all.size()), fix))) {
        enough = start;
      } else {
        tooFew = start;
      }
    }
    return all.subList(enough, all.size());
  }

  private static Map<SourceOrder, Strength> only(
      List<SourceOrder> some, Map<SourceOrder, Strength> fix) {
    Map<SourceOrder, Strength> part = new LinkedHashMap<>();
    some.forEach(order -> part.put(order, fix.getOrDefault(order, order.declared())));
    return part;
  }

  private Map<SourceOrder, Strength> weakest(Map<SourceOrder, Strength> enough) {
    Map<SourceOrder, Strength> fix = new LinkedHashMap<>(enough);
    enough.forEach(
        (order, strongest) -> {
          for (Strength strength : order.stronger()) {
            fix.put(order, strength);
            if (strength == strongest || stopsKnownRuns(fix)) {
              return;
            }
          }
        });
    return fix;
  }

  private boolean stopsKnownRuns(Map<SourceOrder, Strength> fix) {
    MemoryRules rules = orders.rulesWith(fix);
    return budget.hasTime() && known.reversed().stream().noneMatch(plan -> shows(plan, rules));
  }

  /** Returns whether some run shows the finding under these rules. It is then a known one. */
  private boolean search(MemoryRules rules) {
    WeakTries tries = new WeakTries(facts.isOfRuntime(), context.random().split());
    for (int i = 0; i < RUNS_TO_REFUTE && freshPolicy != null && budget.hasBudget(); i++) {
      Plan fresh = Plan.of(freshPolicy.get());
      Plan plan =
          i < seeds.size()
              ? seeds.get(i)
              : switch (i % 4) {
                case 0 -> fresh;
                case 1 -> fresh.after(startOfKnownRun());
                default -> tries.next().orElseGet(() -> fresh.after(startOfKnownRun()));
              };
      Outcome outcome = run(plan, rules);
      if (isShownBy(outcome)) {
        known.add(shown(plan, outcome).replay(List.of()).plan());
        return true;
      }
      tries.learn(plan, outcome.orders());
    }
    return false;
  }

  /** A rare finding comes again only near a run that showed it. Most starts are long ones. */
  private List<Switch> startOfKnownRun() {
    List<Switch> switches = known.get(context.random().nextInt(known.size())).switches();
    double left = Math.pow(switches.size() + 1, context.random().nextDouble());
    return switches.subList(0, Math.max(0, switches.size() - (int) left));
  }

  private boolean shows(Plan plan, MemoryRules rules) {
    Outcome outcome = run(plan, rules);
    boolean shows = isShownBy(outcome);
    lastShown = shows ? shown(plan, outcome) : lastShown;
    return shows;
  }

  /** A run with a short limit may only be slow, so a hang counts only after a weak choice. */
  private boolean isShownBy(Outcome outcome) {
    return context.symptoms().shows(outcome, replay.symptom())
        && (replay.symptom().effect() != Effect.HANG || outcome.hasWeakChoice());
  }

  /**
   * Stronger orders only take options away, so its switches show the same with the declared ones.
   */
  private FailingRun shown(Plan plan, Outcome outcome) {
    Plan same = Plan.of(plan.policy()).after(outcome.switches());
    return new FailingRun(same, replay.runOptions(), outcome, replay.symptom());
  }

  private Outcome run(Plan plan, MemoryRules rules) {
    Outcome outcome = context.executor().run(plan.under(rules), runOptions);
    orders.add(outcome.orders().atomics());
    if (freshPolicy == null) {
      shortenLimit(outcome.tally().elapsed());
      freshPolicy = context.freshPolicies(outcome, context.catalog().sharedSites());
    }
    return outcome;
  }
}
