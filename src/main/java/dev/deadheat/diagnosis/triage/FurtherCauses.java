package dev.deadheat.diagnosis.triage;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.describe.FailureCase;
import dev.deadheat.diagnosis.minimize.Diagnosis;
import dev.deadheat.diagnosis.minimize.KnownCause;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.RunOptions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** A hang or an exit status looks the same whatever its cause, so only the order can tell. */
final class FurtherCauses {
  /** Explanations of one symptom that may lead back to a known story. */
  private static final int MOST_IN_VAIN = 3;

  private final DiagnosisContext context;
  private final Map<Symptom, List<KnownCause>> causes = new HashMap<>();
  private final Map<Symptom, Integer> explained = new HashMap<>();

  FurtherCauses(DiagnosisContext context) {
    this.context = context;
  }

  /**
   * Whether none of the known failures accounts for the run, which the caller then explains. Those
   * must have its symptom, and come in the order in which they were found.
   */
  boolean mayHaveNewCause(FailingRun run, List<FailureCase> known, Supplier<Policy> freshPolicy) {
    Symptom symptom = run.symptom();
    List<Diagnosis> stories = known.stream().map(FailureCase::diagnosis).toList();
    if (!symptom.isPlaceless()
        || !context.executor().repeatsRuns()
        || !(StallCheck.surelyCounts(run) || StallCheck.mayCount(run))
        || explained.getOrDefault(symptom, 0) >= MOST_IN_VAIN + furtherStories(stories)) {
      return false;
    }
    List<KnownCause> own = causes.computeIfAbsent(symptom, _ -> new ArrayList<>());
    for (Diagnosis story : stories.subList(own.size(), stories.size())) {
      own.add(new KnownCause(context, story, freshPolicy));
    }
    if (KnownCause.anyAccountsFor(own, context, asBrief(run, stories.getFirst().run()))) {
      return false;
    }
    explained.merge(symptom, 1, Integer::sum);
    return true;
  }

  /** A confirmed hang has a limit that is just long enough to show it. */
  private static FailingRun asBrief(FailingRun run, FailingRun known) {
    RunOptions brief = run.runOptions().withTimeLimit(known.runOptions().timeLimit());
    return run.symptom().effect() == Effect.HANG
        ? new FailingRun(run.plan(), brief, run.outcome(), run.symptom())
        : run;
  }

  /** How many share no site with an earlier one, besides the first. */
  private static int furtherStories(List<Diagnosis> stories) {
    Set<Site> seen = new HashSet<>();
    int count = 0;
    for (Diagnosis story : stories) {
      List<Site> sites = Chain.sitesOf(story.outline().chains()).toList();
      count += !seen.isEmpty() && !sites.isEmpty() && Collections.disjoint(seen, sites) ? 1 : 0;
      seen.addAll(sites);
    }
    return count;
  }
}
