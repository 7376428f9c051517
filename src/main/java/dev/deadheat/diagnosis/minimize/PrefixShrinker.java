package dev.deadheat.diagnosis.minimize;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Step;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Finds the order that decides a run, given how the run began.
 *
 * <p>A point counts arrivals, so in a pool or a spin loop most of a shrunk order only makes the
 * counts come out as they did. Playing the run's first switches does that too, and needs no
 * telling. So this looks for the last switch after which the run can still end well, shrinks the
 * order from there, and starts earlier for as long as that adds only steps on the same memory.
 */
final class PrefixShrinker {
  private static final int SEEDS_FOR_CERTAINTY = 6;
  private static final int MOST_EARLIER_STARTS = 4;
  private static final int MOST_DELAYS = 6;
  private static final int MOST_STEPS = 7;

  private final Trials trials;
  private final Trials.Recorded told;
  private final DiagnosisContext context;
  private final Policy nonPreemptive;
  private final Supplier<Policy> freshPolicy;
  private final List<Switch> switches;

  /** Its place in the trace; -1 unless a wake-up was lost. */
  private final int lastKeyStepBeforeWait;

  /** Those under which a run did not fail, the latest first. */
  private final List<Policy> escapes = new ArrayList<>();

  /** Delays that nearly always fail. A surer order may turn out to fail the other way round too. */
  private final List<Hypothesis> nearMisses = new ArrayList<>();

  PrefixShrinker(
      Trials trials,
      Trials.Recorded told,
      DiagnosisContext context,
      Policy nonPreemptive,
      Supplier<Policy> freshPolicy) {
    this.trials = trials;
    this.told = told;
    this.context = context;
    this.nonPreemptive = nonPreemptive;
    this.freshPolicy = freshPolicy;
    switches = told.run().replay(List.of()).switches();
    List<Step> keySteps = KeySteps.of(told);
    lastKeyStepBeforeWait =
        keySteps.size() < 2 ? -1 : told.trace().indexOf(keySteps.get(keySteps.size() - 2));
  }

  /** The likeliest first. */
  List<Hypothesis> find() {
    int last = lastOpenStart();
    Hypothesis best = null;
    for (int i = 0; i <= MOST_EARLIER_STARTS && trials.hasBudget(); i++) {
      int length = last - (1 << i) / 2;
      Hypothesis next = length < 0 ? null : shrinkAfter(length).orElse(null);
      if (next == null) {
        continue;
      }
      if (best == null || isSurer(next, best) || deepens(next, best)) {
        best = next;
      } else if (best.rate().isAlways()) {
        break;
      }
    }
    return Stream.concat(Stream.ofNullable(best), nearMisses.stream()).toList();
  }

  /** The most switches that leave the end open, by bisection. */
  private int lastOpenStart() {
    int open = 0;
    int decided = switches.size() + 1;
    while (decided - open > 1 && trials.hasBudget()) {
      int middle = (open + decided) >>> 1;
      if (isPastTheKeySteps(middle) || isDecidedAfter(middle)) {
        decided = middle;
      } else {
        open = middle;
      }
    }
    return open;
  }

  /**
   * After a wake-up is lost, a later one may still rescue the waiter. That keeps the end open, but
   * is not the cause.
   */
  private boolean isPastTheKeySteps(int length) {
    return lastKeyStepBeforeWait >= 0
        && stepsIn(switches.subList(0, length), freshPolicy.get()) > lastKeyStepBeforeWait;
  }

  private boolean isDecidedAfter(int length) {
    List<Policy> policies =
        Stream.concat(
                Stream.concat(escapes.stream().limit(1), Stream.of(nonPreemptive)),
                Stream.generate(freshPolicy).limit(SEEDS_FOR_CERTAINTY))
            .toList();
    for (Policy policy : policies) {
      if (!trials.fails(new Plan(policy, List.of(), switches.subList(0, length)))) {
        escapes.addFirst(policy);
        return false;
      }
    }
    return true;
  }

  private Optional<Hypothesis> shrinkAfter(int length) {
    List<Switch> start = switches.subList(0, length);
    Policy escape = escapes.isEmpty() ? freshPolicy.get() : escapes.getFirst();
    int fixed = stepsIn(start, escape);
    Failure failure = told.run().outcome().failure();
    EdgeSet edges =
        new EdgeSet(
            others -> EdgeFinder.findFrom(fixed, told.trace(), failure, context.catalog(), others),
            plan -> trials.record(plan.after(start)));
    Shrinker shrinker = trials.shrinkerAfter(start, nonPreemptive, freshPolicy);
    shrinker.challengeWith(escape);
    // The edges are reversed, as the cause is at the start of what is left and not at its end.
    return byDelay(shrinker, start, edges.all(), this::isRace)
        .or(() -> shrinker.shrink(edges, List::reversed).map(result -> hypothesis(start, result)))
        .or(() -> byDelay(shrinker, start, edges.all(), edge -> !isRace(edge)))
        .filter(hypothesis -> !hypothesis.order().isEmpty());
  }

  private Hypothesis hypothesis(List<Switch> start, Shrinker.Result result) {
    return new Hypothesis(told, start, result.order(), result.rate(), result.isCutShort());
  }

  /**
   * Where work is handed out as threads come for it, no point can name the step that overtakes
   * another. So the overtaken step of an early conflict is held for as long as others can run.
   */
  private Optional<Hypothesis> byDelay(
      Shrinker shrinker, List<Switch> start, List<Edge> edges, Predicate<Edge> which) {
    Set<List<Object>> kinds = new HashSet<>();
    List<Chain> delays =
        edges.stream()
            .filter(Edge::isConflict)
            .filter(which)
            .filter(edge -> kinds.add(withoutArrivals(edge.chain())))
            .limit(MOST_DELAYS)
            .map(edge -> Chain.of(edge.chain().first(), edge.chain().last().with(Point.Flag.LAST)))
            .toList();
    for (Chain delay : delays) {
      Optional<Hypothesis> tried =
          shrinker.tryAlone(delay).map(result -> hypothesis(start, result));
      if (tried.filter(each -> each.rate().isAlways()).isPresent()) {
        return tried;
      }
      tried.filter(Hypothesis::isSufficient).ifPresent(nearMisses::add);
    }
    return Optional.empty();
  }

  private static List<Object> withoutArrivals(Chain chain) {
    return List.of(
        chain.first().site(), chain.last().site(), String.valueOf(chain.last().thread()));
  }

  private boolean isRace(Edge edge) {
    return context.executor().proofs().containsKey(edge.chain().sites());
  }

  private static boolean isSurer(Hypothesis one, Hypothesis other) {
    return !one.isCutShort() && one.rate().share() > other.rate().share();
  }

  /** How many steps of the trace the switches fix: other runs from there share at least those. */
  private int stepsIn(List<Switch> start, Policy escape) {
    return Stream.of(escape, freshPolicy.get(), freshPolicy.get())
        .flatMap(policy -> trials.record(new Plan(policy, List.of(), start)).stream())
        .mapToInt(other -> sharedLength(told.trace(), other.trace()))
        .min()
        .orElse(0);
  }

  private static int sharedLength(List<Step> a, List<Step> b) {
    int length = 0;
    while (length < Math.min(a.size(), b.size())
        && a.get(length).thread().name().equals(b.get(length).thread().name())
        && a.get(length).site().equals(b.get(length).site())) {
      length++;
    }
    return length;
  }

  /** Whether the order from an earlier start says more of the same matter, and nothing else. */
  private static boolean deepens(Hypothesis earlier, Hypothesis later) {
    List<Step> keySteps = KeySteps.of(earlier.told());
    List<Step> matter = Stream.concat(later.steps().stream(), keySteps.stream()).toList();
    return earlier.rate().isAlways()
        && !earlier.isCutShort()
        && KeySteps.lengthWith(earlier, keySteps) <= MOST_STEPS
        && earlier.order().stream()
            .allMatch(
                chain ->
                    later.order().contains(chain)
                        || KeySteps.touch(earlier.stepsOf(chain), matter));
  }
}
