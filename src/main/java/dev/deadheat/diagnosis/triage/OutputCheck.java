package dev.deadheat.diagnosis.triage;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.minimize.Diagnosis;
import dev.deadheat.diagnosis.minimize.Explainer;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RaceWitness;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a run's output differs because of a race. Output may also vary rightly, with the
 * order of threads at locks and streams, or with the clock and the process id.
 */
final class OutputCheck {
  /** A diagnosis, and the output that the program should have given. */
  record Result(Diagnosis diagnosis, Outcome.Output expected) {}

  private static final int STABILITY_RUNS = 8;
  private static final int MOST_EXAMINATIONS = 16;

  /** The end of a slice can fall between racing accesses, so these are long. */
  private static final long QUIET_SLICE = 20_000_000;

  private final DiagnosisContext context;
  private final Set<SitePair> examined = new HashSet<>();
  private Outcome.@Nullable Output usual;
  private int examinations;
  private boolean isStabilityKnown;
  private boolean isStable;

  OutputCheck(DiagnosisContext context) {
    this.context = context;
  }

  Optional<Result> examine(Plan plan, Outcome outcome) {
    if (usual == null) {
      usual = outcome.output();
    }
    if (outcome.output().digest().isEmpty()
        || outcome.output().digest().equals(usual.digest())
        || examinations >= MOST_EXAMINATIONS
        || examined.containsAll(suspects(plan, outcome))) {
      return Optional.empty();
    }
    Supplier<Policy> fresh = context.freshPolicies(outcome, Set.of());
    Supplier<Policy> quiet = () -> fresh.get().withSlice(QUIET_SLICE);
    if (!isStabilityKnown) {
      isStabilityKnown = true;
      Optional<Outcome.Output> stable = stableOutput(List.of(), quiet);
      isStable = stable.isPresent();
      usual = stable.orElse(usual);
    }
    FailingRun run = differingFrom(usual, plan, outcome);
    boolean needsControl = !isStable || outcome.tally().skippedTime();
    if (!context.symptoms().shows(outcome, run.symptom())
        || (needsControl && run.racesOrdered().isEmpty())) {
      return Optional.empty();
    }
    examinations++;
    examined.addAll(suspects(plan, outcome));
    Optional<Outcome.Output> expected =
        needsControl ? outputOfOtherOrder(run, quiet) : Optional.of(usual);
    return expected.flatMap(output -> explain(differingFrom(output, plan, outcome), output, quiet));
  }

  /** The races that the plan ordered; failing those, the ones that the run came upon. */
  private static List<SitePair> suspects(Plan plan, Outcome outcome) {
    List<SitePair> ordered =
        plan.chains().stream().map(Chain::sites).filter(outcome::hasWitness).toList();
    return ordered.isEmpty()
        ? outcome.witnesses().stream().map(RaceWitness::sites).toList()
        : ordered;
  }

  /** Present if each order of the race gives one output of its own, whatever else happens. */
  private Optional<Outcome.Output> outputOfOtherOrder(FailingRun run, Supplier<Policy> quiet) {
    OptionalLong seen = run.outcome().output().digest();
    return stableOutput(run.plan().chains(), quiet)
        .filter(output -> output.digest().equals(seen))
        .flatMap(
            _ -> stableOutput(run.planWithSwapped(run.racesOrdered().getLast()).chains(), quiet))
        .filter(output -> !output.digest().equals(seen));
  }

  private Optional<Result> explain(
      FailingRun run, Outcome.Output expected, Supplier<Policy> quiet) {
    Policy nonPreemptive = context.base().policy().withSlice(QUIET_SLICE);
    Diagnosis diagnosis = new Explainer(context, run, nonPreemptive, quiet).explain();
    Diagnosis.Swapped swapped = diagnosis.swapped();
    if (diagnosis.races().isEmpty() || swapped == null || swapped.rate().isAlways()) {
      // An order that has no race in it and always changes the output shows that it varies.
      isStable &= !(diagnosis.races().isEmpty() && diagnosis.rate().isAlways());
      return Optional.empty();
    }
    return Optional.of(new Result(diagnosis, expected));
  }

  private FailingRun differingFrom(Outcome.Output expected, Plan plan, Outcome outcome) {
    Symptom symptom = new Symptom(Effect.OUTPUT_DIFFERS, Set.of(), expected.digest().orElse(0));
    return new FailingRun(plan, context.executor().runOptions(), outcome, symptom);
  }

  private Optional<Outcome.Output> stableOutput(List<Chain> chains, Supplier<Policy> quiet) {
    Outcome.Output first = null;
    for (int i = 0; i < STABILITY_RUNS; i++) {
      Outcome outcome = context.executor().run(Plan.of(quiet.get()).withChains(chains));
      if (outcome.ending() != Outcome.Ending.EXITED) {
        continue;
      }
      OptionalLong digest = outcome.output().digest();
      if (digest.isEmpty() || (first != null && !digest.equals(first.digest()))) {
        return Optional.empty();
      }
      first = outcome.output();
    }
    return Optional.ofNullable(first);
  }
}
