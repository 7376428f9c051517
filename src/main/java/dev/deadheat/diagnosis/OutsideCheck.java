package dev.deadheat.diagnosis;

import dev.deadheat.model.Effect;
import dev.deadheat.model.Signals;
import dev.deadheat.model.Symptom;
import java.util.HashSet;
import java.util.Set;

/**
 * Keeps a run that someone else ended from being a finding. Batch systems and service managers
 * signal every process of a job, and the program then dies, or exits with a status of its own.
 */
final class OutsideCheck {
  private static final Set<String> SENT_SIGNALS =
      Set.of("SIGHUP", "SIGINT", "SIGQUIT", "SIGKILL", "SIGTERM", "SIGUSR1", "SIGUSR2");

  private final Laboratory lab;
  private final Set<Symptom> seen = new HashSet<>();

  OutsideCheck(Laboratory lab) {
    this.lab = lab;
  }

  /** Such an end counts once it has come twice: when its plan is repeated, or in a later run. */
  boolean isProgramsOwn(FailingRun run) {
    Symptom symptom = run.symptom();
    boolean mayComeFromOutside =
        symptom.effect() == Effect.EXIT_STATUS
            || (symptom.effect() == Effect.CRASH
                && SENT_SIGNALS.contains(Signals.name((int) symptom.detail())));
    return !mayComeFromOutside
        || !seen.add(symptom)
        || lab.repeat(run.plan(), run.conditions(), symptom).isPresent();
  }
}
