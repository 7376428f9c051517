package dev.deadheat.diagnosis;

import dev.deadheat.model.Outcome;
import org.jspecify.annotations.Nullable;

/** How the program usually ends on one input. Other inputs may rightly end otherwise. */
public final class Baseline {
  @Nullable Outcome ofBasePlan;
  @Nullable Sighting ordinary;
  @Nullable Sighting unjudgedTimeout;
  @Nullable OutputCheck outputCheck;
}
