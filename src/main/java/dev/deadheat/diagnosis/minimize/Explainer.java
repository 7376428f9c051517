package dev.deadheat.diagnosis.minimize;

import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.minimize.Trials.Recorded;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.finding.Story.Caveat;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.Step;
import java.time.Duration;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Works out why one run failed.
 *
 * <p>First the whole run is shrunk to an order that needs no switches, which a native replay can
 * enforce too. If that order is unsure or padded, the story begins after a prefix of the run's
 * switches.
 */
public final class Explainer {
  private static final Duration TIME_TO_SHRINK = Duration.ofSeconds(15);
  private static final Duration TIME_TO_CHECK = Duration.ofSeconds(5);
  private static final int CHANCES_TO_RECORD = 8;
  private static final int CHANCES_IN_A_KERNEL = 40;
  private static final int EDGES_OF_LAST_RESORT = 4;
  private static final int REPLAYS_TO_TRUST = 4;
  private static final int REPLAYS_OF_UNSEEN_WAITS = 24;
  private static final int RUNS_TO_CONTRAST = 16;

  private final DiagnosisContext context;
  private final FailingRun original;
  private final Trials trials;
  private final Policy nonPreemptive;
  private final Supplier<Policy> freshPolicy;
  private final Shrinker shrinker;

  public Explainer(
      DiagnosisContext context,
      FailingRun original,
      Policy nonPreemptive,
      Supplier<Policy> freshPolicy) {
    this.context = context;
    this.original = original;
    this.nonPreemptive = nonPreemptive;
    this.freshPolicy = freshPolicy;
    trials = new Trials(context, original);
    shrinker = trials.shrinkerAfter(List.of(), nonPreemptive, freshPolicy);
  }

  public Diagnosis explain() {
    trials.beginPhase(TIME_TO_SHRINK);
    Optional<Recorded> first = context.executor().repeatsRuns() ? recordAgain() : recordByChance();
    if (first.isEmpty()) {
      // Something that no schedule fixes has a part in it, so only the odds can be given.
      Caveat why = trials.hasTime() ? Caveat.UNREPEATABLE : Caveat.CUT_SHORT;
      Story.Rate rate = shrinker.measure(original.plan().chains()).rate();
      return Diagnosis.untold(original, rate, Set.of(Caveat.NOT_ISOLATED, why));
    }
    Hypothesis shrunk = shrinkWhole(first.get());
    if (shrunk.order().isEmpty() && shrunk.rate().isAlways()) {
      return Diagnosis.unordered(shrunk.told().run(), shrunk.told().trace(), shrunk.rate());
    }
    Experiment whole = test(shrunk);
    Experiment best = whole;
    if (context.executor().repeatsRuns() && (!whole.isSettled() || Outliner.isPadded(whole))) {
      trials.beginPhase(TIME_TO_SHRINK);
      for (Hypothesis late :
          new PrefixShrinker(trials, shrunk.told(), context, nonPreemptive, freshPolicy).find()) {
        Experiment next = test(late);
        best = next.isBetterThan(best) ? next : best;
        if (best.isSettled() || !trials.hasBudget()) {
          break;
        }
      }
    }
    return conclude(whole, best);
  }

  /**
   * Threads in code with no hook, such as an OpenMP runtime, can race for work whatever the
   * switches. Some failing runs depend on who wins, so this looks for one that does not.
   */
  private Optional<Hypothesis> withSteadyRun(Hypothesis story) {
    if (!hasUnseenWaits(story.told().run()) || replays(story.told().run())) {
      return Optional.of(story);
    }
    return Stream.concat(Stream.of(nonPreemptive), Stream.generate(freshPolicy))
        .limit(CHANCES_TO_RECORD)
        .takeWhile(_ -> trials.hasBudget())
        .flatMap(
            policy -> trials.recordFailing(new Plan(policy, story.order(), story.start())).stream())
        .map(story::withTold)
        .filter(other -> other.keepsConflictsOf(story) && replays(other.told().run()))
        .findFirst();
  }

  private static boolean hasUnseenWaits(FailingRun run) {
    return run.symptom().effect() != Effect.HANG
        && run.outcome().switches().stream().anyMatch(Switch::isInUnseenCode);
  }

  /** If the run's own switches miss, as beside a busy library with no hooks, another may replay. */
  private Optional<Recorded> recordAgain() {
    Optional<Recorded> again =
        trials
            .recordFailing(original.replay(List.of()).plan())
            .or(() -> trials.recordFailing(original.plan()));
    for (int i = 0; i < CHANCES_TO_RECORD && again.isEmpty() && trials.hasBudget(); i++) {
      again =
          trials
              .recordFailing(Plan.of(freshPolicy.get()).withChains(original.plan().chains()))
              .filter(other -> replays(other.run()));
    }
    return again;
  }

  /** If the failure does not come again, what its own run recorded has to do. */
  private Optional<Recorded> recordByChance() {
    Optional<Recorded> again = Optional.empty();
    for (int i = 0; i < CHANCES_IN_A_KERNEL && again.isEmpty() && trials.hasBudget(); i++) {
      again = trials.recordFailing(original.plan());
    }
    return again.or(
        () ->
            Optional.ofNullable(original.outcome().failure())
                .filter(failure -> !failure.leadUp().isEmpty())
                .map(failure -> new Recorded(original, failure.leadUp())));
  }

  private Hypothesis shrinkWhole(Recorded first) {
    EdgeSet edges = edgesOf(first, _ -> true);
    Shrinker.Result result =
        (context.executor().repeatsRuns()
                ? shrinkNearSteps(first).or(() -> shrinker.shrink(edges, UnaryOperator.identity()))
                : new KernelShrinker(context.catalog(), trials, first).shrinkWith(shrinker))
            .orElseGet(() -> lastResort(edges.all()));
    trials.beginPhase(TIME_TO_CHECK);
    List<Chain> order = result.order();
    Story.Rate rate = result.rate();
    if (rate.runs() < Shrinker.FRESH_SEEDS && trials.hasBudget()) {
      Story.Rate again = shrinker.measure(order).rate();
      rate = again.runs() >= rate.runs() ? again : rate;
    }
    Hypothesis ofFirst = new Hypothesis(first, List.of(), order, rate, result.isCutShort());
    // A run with no needless preemption is easier to follow.
    return trials
        .recordFailing(Plan.of(nonPreemptive).withChains(order))
        .or(() -> Optional.ofNullable(result.witness()).flatMap(trials::recordFailing))
        .filter(recorded -> trials.fails(recorded.run().replay(order).plan()))
        .map(ofFirst::withTold)
        .filter(simpler -> simpler.keepsConflictsOf(ofFirst))
        .orElse(ofFirst);
  }

  private EdgeSet edgesOf(Recorded first, Predicate<Step> counts) {
    UnaryOperator<List<Step>> kept = steps -> steps.stream().filter(counts).toList();
    Failure failure = first.run().outcome().failure();
    return new EdgeSet(
        escapes ->
            EdgeFinder.find(
                kept.apply(first.trace()),
                failure,
                context.catalog(),
                escapes.stream().map(kept).toList()),
        trials::record);
  }

  /** The steps of a runtime, such as those on the GIL, differ from run to run and seldom matter. */
  private Optional<Shrinker.Result> shrinkNearSteps(Recorded first) {
    Catalog catalog = context.catalog();
    return first.trace().stream().noneMatch(catalog::isRemote)
        ? Optional.empty()
        : shrinker
            .shrink(edgesOf(first, step -> !catalog.isRemote(step)), UnaryOperator.identity())
            .filter(shrinker::isSettled);
  }

  /** No order makes the failure certain, so the one that found it is shrunk and its odds given. */
  private Shrinker.Result lastResort(List<Edge> edges) {
    boolean ranOut = !trials.hasBudget();
    trials.beginPhase(TIME_TO_CHECK);
    Plan plan = original.plan();
    List<Chain> order =
        shrinker.minimise(plan.chains(), chains -> trials.fails(plan.withChains(chains)));
    if (order.isEmpty()) {
      List<Chain> conflicts =
          edges.stream()
              .filter(edge -> edge.kind() == Edge.Kind.CONFLICT)
              .map(Edge::chain)
              .toList();
      order =
          conflicts.subList(Math.max(0, conflicts.size() - EDGES_OF_LAST_RESORT), conflicts.size());
    }
    return shrinker.measure(order).cutShortIf(ranOut);
  }

  private Experiment test(Hypothesis hypothesis) {
    trials.beginPhase(TIME_TO_CHECK);
    List<SitePair> races = racesIn(hypothesis);
    List<Step> keySteps = KeySteps.of(hypothesis.told());
    Predicate<Chain> isLikely =
        chain -> races.contains(chain.sites()) || hypothesis.leadsToOneOf(chain, keySteps);
    Shrinker measurer = trials.shrinkerAfter(hypothesis.start(), nonPreemptive, freshPolicy);
    return new Experiment(
        hypothesis,
        races,
        OppositeOrder.of(hypothesis.order(), isLikely, measurer, trials::hasBudget));
  }

  private Diagnosis conclude(Experiment whole, Experiment found) {
    Set<Caveat> caveats = EnumSet.noneOf(Caveat.class);
    if (found.hypothesis().isCutShort() || (!found.isSettled() && !trials.hasBudget())) {
      caveats.add(Caveat.CUT_SHORT);
    }
    trials.beginPhase(TIME_TO_SHRINK);
    Optional<Hypothesis> steady = withSteadyRun(found.hypothesis());
    if (steady.isEmpty()) {
      caveats.add(Caveat.UNREPEATABLE);
    }
    Hypothesis story = steady.orElse(found.hypothesis());
    Experiment best = new Experiment(story, found.races(), found.opposite());
    Recorded told = story.told();
    List<SitePair> races =
        Stream.concat(best.races().stream(), whole.races().stream()).distinct().toList();
    // A native replay has no switches, so it is better off with an order that needs none.
    List<Chain> order =
        whole.isConfirmed() || !best.isConfirmed()
            ? whole.hypothesis().order()
            : Stream.concat(choices(told), story.order().stream()).distinct().toList();
    if (!best.isConfirmed()) {
      caveats.add(Caveat.NOT_ISOLATED);
      boolean repeats = context.executor().repeatsRuns();
      boolean replays = repeats && replays(told.run());
      if (!replays) {
        caveats.add(Caveat.UNREPEATABLE);
      }
      // An order that always fails is still a way to the failure. Where runs do not repeat, these
      // steps are all that is known of the failing one.
      if (repeats && !(replays && story.rate().isAlways())) {
        Diagnosis.Outline nothing = new Diagnosis.Outline(List.of(), List.of(), caveats);
        return new Diagnosis(told.run(), order, List.of(), story.rate(), null, races, nothing);
      }
    }
    if (context.executor().repeatsRuns() && !story.isSufficient()) {
      // The order has a part in the failure, but so has something else.
      caveats.add(Caveat.NOT_ISOLATED);
    }
    List<Step> keySteps = keyStepsOf(best);
    List<Chain> shown =
        context.executor().repeatsRuns() ? Outliner.decisive(best, keySteps) : story.order();
    if (!story.start().isEmpty() || shown.size() < story.order().size()) {
      caveats.add(Caveat.IN_CONTEXT);
    }
    Chain swapped = best.opposite().swapped();
    List<Chain> chains =
        Stream.concat(order.stream().filter(Chain::isChoice), shown.stream()).distinct().toList();
    return new Diagnosis(
        told.run(),
        order,
        told.trace(),
        story.rate(),
        swapped == null ? null : new Diagnosis.Swapped(swapped, best.opposite().rate()),
        races,
        new Diagnosis.Outline(
            chains,
            Stream.concat(keySteps.stream(), StaleSteps.of(told.trace()).stream()).toList(),
            caveats));
  }

  private Stream<Chain> choices(Recorded told) {
    return EdgeFinder.find(told.trace(), null, context.catalog(), List.of()).stream()
        .filter(edge -> edge.kind() == Edge.Kind.CHOICE)
        .map(Edge::chain);
  }

  private boolean replays(FailingRun run) {
    Plan plan = run.replay(List.of()).plan();
    return IntStream.range(0, hasUnseenWaits(run) ? REPLAYS_OF_UNSEEN_WAITS : REPLAYS_TO_TRUST)
        .takeWhile(replay -> replay == 0 || trials.hasBudget())
        .allMatch(_ -> trials.fails(plan) || !trials.hasTime());
  }

  private List<Step> keyStepsOf(Experiment experiment) {
    Hypothesis story = experiment.hypothesis();
    List<Step> keySteps = KeySteps.of(story.told());
    if (!keySteps.isEmpty()
        || !experiment.races().isEmpty()
        || !context.executor().repeatsRuns()
        || !Outliner.hidesTheHarm(story)) {
      return keySteps;
    }
    trials.beginPhase(TIME_TO_CHECK);
    FailingOnlySteps contrast = new FailingOnlySteps();
    for (int i = 0; i < RUNS_TO_CONTRAST && trials.hasBudget(); i++) {
      Plan random = Plan.of(freshPolicy.get());
      Plan plan =
          i % 2 == 0
              ? random.withChains(experiment.opposite().order()).after(story.start())
              : random;
      trials.recordPassing(plan).ifPresent(passing -> contrast.addPassing(passing.trace()));
    }
    return Outliner.fitting(contrast.suspectsIn(story.told().trace()), story);
  }

  private List<SitePair> racesIn(Hypothesis hypothesis) {
    Set<SitePair> races = new LinkedHashSet<>();
    for (Chain chain : hypothesis.order().reversed()) {
      if (chain.points().size() == 2 && isProvable(chain, hypothesis)) {
        races.add(chain.sites());
      }
    }
    if (races.isEmpty()) {
      // The order may hold a thread just short of the race, and so name only one side of it.
      hypothesis.told().run().outcome().witnesses().stream()
          .map(RaceWitness::sites)
          .filter(sites -> hypothesis.points().stream().anyMatch(point -> sites.has(point.site())))
          .forEach(races::add);
    }
    return List.copyOf(races);
  }

  private boolean isProvable(Chain chain, Hypothesis hypothesis) {
    boolean ordersAccesses =
        hypothesis
            .stepAt(chain, chain.first())
            .filter(step -> step.kind().isAccess() || step.isOnDescriptor())
            .isPresent();
    if (ordersAccesses
        && !context.executor().proofs().containsKey(chain.sites())
        && trials.hasBudget()) {
      Chain witness = Chain.of(chain.first().with(Point.Flag.MEET), chain.last().withoutFlags());
      List<Chain> order =
          hypothesis.order().stream().map(each -> each.equals(chain) ? witness : each).toList();
      trials.fails(new Plan(nonPreemptive, order, hypothesis.start()));
    }
    return context.executor().proofs().containsKey(chain.sites());
  }
}
