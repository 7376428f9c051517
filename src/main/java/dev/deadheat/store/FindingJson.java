package dev.deadheat.store;

import static dev.deadheat.store.Json.map;
import static dev.deadheat.store.Json.required;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Actor;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.model.finding.Variable;
import dev.deadheat.model.finding.WeakCause;
import dev.deadheat.model.finding.WeakOrder;
import dev.deadheat.model.identity.Identity;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Atomic;
import dev.deadheat.store.JsonBinding.Defaulted;
import dev.deadheat.store.JsonBinding.Hex;
import dev.deadheat.store.JsonBinding.Omissible;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A finding in report.json. Only a failure has the fields from "order" to "alsoSeenAs". */
record FindingJson(
    String id,
    Effect effect,
    String summary,
    long foundAtRun,
    Path schedule,
    @Omissible @Nullable Path input,
    @Omissible boolean unsure,
    @Omissible boolean plain,
    @Omissible @Nullable String test,
    @Omissible @JsonProperty("case") @Nullable String testCase,
    @Omissible TestPlace.@Nullable Expectation expectation,
    List<RaceJson> races,
    @Omissible @Nullable List<WeakOrderJson> weakOrders,
    @Omissible @Nullable Boolean showsOnX86,
    @Omissible @Nullable StoryJson order,
    @Omissible @Nullable Boolean needsNoOrder,
    @Omissible @Nullable List<Activity> threads,
    @Omissible @Nullable Variable memory,
    @Omissible @Nullable Long stallNanoseconds,
    @Omissible @Nullable List<Finding.Excerpt> output,
    @Omissible @Nullable List<String> alsoSeenAs,
    @Omissible @Nullable Identity identity,
    @Omissible @Nullable Boolean inBaseline,
    @Omissible @Nullable List<String> suppressedBy) {

  record RaceJson(
      List<AccessJson> accesses,
      @Omissible Race.@Nullable Doubt doubt,
      @Omissible boolean isMarked,
      @Defaulted boolean mayBeAtomics,
      Variable memory) {
    record AccessJson(
        boolean write,
        String module,
        @Hex long offset,
        int locksHeld,
        Actor thread,
        String action,
        List<Frame> stack,
        @Defaulted List<String> code) {
      static AccessJson of(Race.Side side) {
        return new AccessJson(
            side.isWrite(),
            side.site().module(),
            side.site().offset(),
            side.locksHeld(),
            side.activity().actor(),
            side.activity().action(),
            side.activity().stack(),
            side.code());
      }

      Race.Side toModel() {
        return new Race.Side(
            new Site(module, offset), write, locksHeld, new Activity(thread, action, stack), code);
      }
    }

    static RaceJson of(Race it) {
      return new RaceJson(
          map(it.sides(), AccessJson::of),
          it.doubt(),
          it.isMarked(),
          it.mayBeAtomics(),
          it.variable());
    }

    Race toModel() {
      Json.check(accesses.size() == 2, "a race does not have two \"accesses\"");
      List<Race.Side> sides = map(accesses, AccessJson::toModel);
      return new Race(sides.getFirst(), sides.getLast(), memory, mayBeAtomics, isMarked, doubt);
    }
  }

  record WeakOrderJson(
      Atomic.Kind operation,
      WeakOrder.Strength declared,
      WeakOrder.Strength needed,
      @Omissible boolean onFailure,
      List<Frame> stack) {
    static WeakOrderJson of(WeakOrder it) {
      return new WeakOrderJson(
          it.operation(), it.declared(), it.needed(), it.onFailure(), it.stack());
    }

    WeakOrder toModel() {
      return new WeakOrder(stack, operation, declared, needed, onFailure);
    }
  }

  /** Caveats that a later version has added are ignored. */
  record StoryJson(
      List<Activity> steps,
      int failures,
      int runs,
      @Omissible @Nullable SwapJson swapped,
      @Nullable List<String> caveats) {
    record SwapJson(int step, int afterStep, int failures, int runs) {}

    static StoryJson of(Story it) {
      Story.Swap swap = it.swap();
      return new StoryJson(
          it.steps(),
          it.rate().failures(),
          it.rate().runs(),
          swap == null
              ? null
              : new SwapJson(
                  swap.step(), swap.afterStep(), swap.rate().failures(), swap.rate().runs()),
          map(new TreeSet<>(it.caveats()), Story.Caveat::label));
    }

    Story toModel() {
      Story.Swap swap =
          swapped == null
              ? null
              : new Story.Swap(
                  swapped.step, swapped.afterStep, new Story.Rate(swapped.failures, swapped.runs));
      return new Story(steps, new Story.Rate(failures, runs), swap, toCaveats());
    }

    private Set<Story.Caveat> toCaveats() {
      if (caveats == null) {
        // 0.1.0 saved none, and gave a rate with no steps where a replay had missed.
        boolean missed = steps.isEmpty() && failures < runs;
        return missed ? Set.of(Story.Caveat.NOT_ISOLATED, Story.Caveat.UNREPEATABLE) : Set.of();
      }
      return Set.copyOf(
          Stream.of(Story.Caveat.values()).filter(each -> caveats.contains(each.label())).toList());
    }
  }

  static FindingJson of(Finding finding, Path schedule, Assessment assessment) {
    TestPlace place = finding.test();
    Finding.Harm harm = finding.harm();
    WeakCause weak = finding.weakCause();
    Set<String> known = assessment.inBaseline();
    return new FindingJson(
        finding.id(),
        finding.effect(),
        finding.summary(),
        finding.foundAtRun(),
        schedule,
        finding.replay().runOptions().input() == null ? null : OutFolder.inputBeside(schedule),
        finding.isUnsure(),
        finding.replay().isPlain(),
        place.test(),
        place.testCase(),
        place.expectation(),
        map(finding.races(), RaceJson::of),
        weak == null ? null : map(weak.orders(), WeakOrderJson::of),
        (weak == null || weak.orders().isEmpty()) ? null : weak.showsOnX86(),
        harm == null ? null : StoryJson.of(harm.story()),
        harm == null ? null : harm.story().needsNoOrder(),
        harm == null ? null : harm.threads(),
        finding.block(),
        harm == null || harm.stall() == null ? null : harm.stall().toNanos(),
        harm == null ? null : harm.excerpts(),
        harm == null ? null : harm.alsoSeenAs(),
        finding.identity(),
        known == null ? null : known.contains(finding.id()),
        assessment.suppressedBy().get(finding.id()));
  }

  /** {@code replay} is that of its schedule. */
  Finding toModel(Replay replay) {
    Json.check(
        replay.symptom().effect() == effect, "the schedule of " + id + " is another finding's");
    Json.check(order != null || !races.isEmpty(), id + " has neither a race nor an \"order\"");
    return new Finding(
        id,
        foundAtRun,
        summary,
        map(races, RaceJson::toModel),
        order == null ? null : toHarm(order),
        replay,
        new TestPlace(test, testCase, expectation),
        identity,
        weakOrders == null
            ? null
            : new WeakCause(
                map(weakOrders, WeakOrderJson::toModel), Boolean.TRUE.equals(showsOnX86)));
  }

  private Finding.Harm toHarm(StoryJson story) {
    return new Finding.Harm(
        story.toModel(),
        required(threads, "threads"),
        memory,
        required(output, "output"),
        stallNanoseconds == null ? null : Duration.ofNanos(stallNanoseconds),
        required(alsoSeenAs, "alsoSeenAs"));
  }
}
