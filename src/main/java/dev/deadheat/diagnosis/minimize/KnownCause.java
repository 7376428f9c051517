package dev.deadheat.diagnosis.minimize;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.Step;
import java.util.List;
import java.util.function.Supplier;

/** Tells whether the order of a story accounts for another run that fails alike. */
public final class KnownCause {
  private static final int RUNS_TO_CONTRAST = 12;

  private final List<Chain> order;
  private boolean failsWithAnyThreads;
  private boolean failsAsItIs;

  /**
   * Makes a few runs. A form of the order that a passing run keeps to accounts for nothing, and nor
   * does a failure with no story.
   */
  public KnownCause(DiagnosisContext context, Diagnosis known, Supplier<Policy> freshPolicy) {
    order = known.outline().chains();
    failsAsItIs = !order.isEmpty();
    failsWithAnyThreads = failsAsItIs;
    Trials trials = new Trials(context, known.run());
    for (int i = 0; i < RUNS_TO_CONTRAST && failsAsItIs; i++) {
      Plan plan = i == 0 ? context.base() : Plan.of(freshPolicy.get());
      trials.recordPassing(plan).map(Trials.Recorded::trace).ifPresent(this::addPassing);
    }
  }

  private void addPassing(List<Step> trace) {
    failsWithAnyThreads = failsWithAnyThreads && !OrderPattern.isKeptByAnyThreads(order, trace);
    failsAsItIs = failsAsItIs && !OrderPattern.isKept(order, trace);
  }

  /** Plays the run once more. With no time for that, the answer is yes. */
  public static boolean anyAccountsFor(
      List<KnownCause> causes, DiagnosisContext context, FailingRun run) {
    return new Trials(context, run)
        .record(run.replay(List.of()).plan())
        .map(again -> causes.stream().anyMatch(cause -> cause.accountsFor(again.trace())))
        .orElse(true);
  }

  private boolean accountsFor(List<Step> trace) {
    return failsWithAnyThreads
        ? OrderPattern.isKeptByAnyThreads(order, trace)
        : failsAsItIs && OrderPattern.isKept(order, trace);
  }
}
