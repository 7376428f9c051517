package dev.deadheat.diagnosis.triage;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.run.Signals;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Keeps a run that someone else ended from being a finding. Batch systems and service managers
 * signal every process of a job, and the program then dies, or exits with a status of its own.
 */
final class OutsideCheck {
  private static final Set<String> SENT_SIGNALS =
      Set.of("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2");
  private static final int KILLED_IN_A_SCRIPT = Signals.asStatus(Signals.KILL);

  private final DiagnosisContext context;
  private final Set<Symptom> seen = new HashSet<>();

  OutsideCheck(DiagnosisContext context) {
    this.context = context;
  }

  /**
   * Such an end counts once it has come twice: when its plan is repeated, or in a later run.
   * SIGKILL must repeat, since the kernel sends it to run after run while memory is short.
   */
  boolean isProgramsOwn(FailingRun run) {
    Symptom symptom = run.symptom();
    boolean isSignal = symptom.effect() == Effect.CRASH;
    boolean isStatus = symptom.effect() == Effect.EXIT_STATUS;
    if ((isSignal && symptom.detail() == Signals.KILL)
        || (isStatus && symptom.detail() == KILLED_IN_A_SCRIPT)) {
      return seen.contains(symptom)
          || (IntStream.range(0, 2).allMatch(_ -> repeats(run)) && seen.add(symptom));
    }
    return !mayBeImposed(symptom) || !seen.add(symptom) || repeats(run);
  }

  static boolean mayBeImposed(Symptom symptom) {
    return symptom.effect() == Effect.EXIT_STATUS
        || (symptom.effect() == Effect.CRASH
            && (symptom.detail() == Signals.KILL
                || SENT_SIGNALS.contains(Signals.name((int) symptom.detail()))));
  }

  private boolean repeats(FailingRun run) {
    return context.repeat(run.plan(), run.runOptions(), run.symptom()).isPresent();
  }
}
