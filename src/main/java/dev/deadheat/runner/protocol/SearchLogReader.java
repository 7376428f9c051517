package dev.deadheat.runner.protocol;

import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.probe.EnumCodes;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Decision;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.SearchLog;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/** Puts a run's {@link SearchLog} together from its events. */
final class SearchLogReader {
  private static final EnumCodes<Decision.Kind> KINDS =
      new EnumCodes<>(Decision.Kind.class, "DECISION_", Probe::named);

  private final LongFunction<Site> sites;
  private final List<Decision> decisions = new ArrayList<>();
  private final List<Decision.Touch> footprint = new ArrayList<>();
  private final List<SearchLog.Visit> visits = new ArrayList<>();

  SearchLogReader(LongFunction<Site> sites) {
    this.sites = sites;
  }

  void addTouch(long address, int size, int flags) {
    footprint.add(new Decision.Touch(address, size, flags));
  }

  void addDecision(int code, int taken, long sets, long address) {
    Decision.Kind kind = KINDS.decode(code);
    if (kind != null && taken >= 0 && taken <= Probe.NO_THREAD) {
      boolean isOption = kind == Decision.Kind.OPTION;
      decisions.add(
          new Decision(
              kind,
              taken,
              (int) (sets >>> Integer.SIZE),
              (int) sets,
              isOption ? Site.UNKNOWN : sites.apply(address),
              isOption ? (int) address : 0,
              List.copyOf(footprint),
              new ArrayList<>()));
    }
    footprint.clear();
  }

  private boolean isInSystematicPart() {
    return !decisions.isEmpty() && decisions.getLast().kind() != Decision.Kind.END;
  }

  void addStep(Step step) {
    if (isInSystematicPart()) {
      decisions.getLast().steps().add(step);
    }
  }

  void addFresh(long address, long length) {
    if (isInSystematicPart()) {
      int size = Math.clamp(length, 0, Integer.MAX_VALUE);
      addStep(new Step(RunThread.MAIN, StepKind.ALLOCATE, Context.NONE, 0, address, size, 0));
    }
  }

  void addVisit(SearchLog.Visit visit) {
    visits.add(visit);
  }

  SearchLog log(int obstacles, long unwatchedSite) {
    return new SearchLog(decisions, obstacles, sites.apply(unwatchedSite), visits);
  }
}
