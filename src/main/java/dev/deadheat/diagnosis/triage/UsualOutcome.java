package dev.deadheat.diagnosis.triage;

import dev.deadheat.diagnosis.RunRecord;
import dev.deadheat.model.run.Outcome;
import org.jspecify.annotations.Nullable;

/** How the program usually ends on one input. Other inputs may rightly end otherwise. */
public final class UsualOutcome {
  @Nullable Outcome ofBasePlan;
  @Nullable RunRecord ordinary;
  @Nullable RunRecord unjudgedTimeout;
  @Nullable OutputCheck outputCheck;
}
