package dev.deadheat.campaign;

import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.triage.Triage;
import dev.deadheat.model.MemoryModel;
import java.util.ArrayList;
import java.util.List;

/** What a reader must know about how a search went. */
final class SearchNotes {
  private final List<String> added = new ArrayList<>();
  private long timedOutRuns;

  void add(String note) {
    added.add(note);
  }

  void countTimeout() {
    timedOutRuns++;
  }

  List<String> all(RunExecutor executor, Triage triage, Jobs jobs, MemoryModel model) {
    List<String> notes = new ArrayList<>(executor.blindSpots());
    notes.addAll(added);
    if (model == MemoryModel.C11
        && executor.repeatsRuns()
        && executor.modules().stream().anyMatch(module -> module.isPatched() && module.isOwn())) {
      notes.add(
          "Memory orders were not checked in prebuilt code, which does not show them. To check"
              + " those of C and C++, build with deadheat-cc.");
    }
    if (jobs.wereReduced()) {
      notes.add(
          "A run failed beside other runs but not alone, so the jobs seem to share a port or a"
              + " file, and the search went on with one. Each job has a $TMPDIR of its own.");
    }
    triage
        .leftover()
        .ifPresent(
            symptom ->
                notes.add(
                    "The order of the first run now fails every time, with "
                        + symptom
                        + ", so the cause is something that an earlier run left behind, such as a"
                        + " file. Keep such files in $TMPDIR, which each run gets fresh, or remove"
                        + " them with --reset CMD."));
    if (timedOutRuns > 0) {
      notes.add(
          "Runs stopped at their time limit: "
              + timedOutRuns
              + (executor.completeRuns() == 0 ? ". No run reached the program's end." : "."));
    }
    return notes;
  }
}
