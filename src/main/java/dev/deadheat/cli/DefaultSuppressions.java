package dev.deadheat.cli;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.TsanDefaults;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.os.Environment;
import dev.deadheat.report.Suppressions;
import dev.deadheat.report.TsanOptions;
import dev.deadheat.runner.Target;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;

/** The suppressions that programs bring along. Only a run shows them, and each test has its own. */
final class DefaultSuppressions {
  /** Keeps what its target has shown when it is closed. */
  interface Watch extends AutoCloseable {
    @Override
    void close();
  }

  private record Source(String test, TsanDefaults defaults) {}

  private final Map<String, List<Suppressions>> byTest = new HashMap<>();
  private final Set<Source> seen = new HashSet<>();
  private final Map<Target, Launch> watched = new HashMap<>();
  private final Set<String> complaints = new HashSet<>();

  synchronized Watch watch(Launch launch, Target target) {
    watched.put(target, launch);
    return () -> forget(target);
  }

  private synchronized void forget(Target target) {
    catchUp();
    watched.remove(target);
  }

  synchronized List<Suppressions> of(Finding finding) {
    catchUp();
    return List.copyOf(byTest.getOrDefault(Objects.toString(finding.test().test(), ""), List.of()));
  }

  private void catchUp() {
    watched.forEach(
        (target, launch) -> target.tsanDefaults().forEach(defaults -> add(launch, defaults)));
  }

  private void add(Launch launch, TsanDefaults defaults) {
    String test = Objects.toString(launch.test().name(), "");
    if (!seen.add(new Source(test, defaults))) {
      return;
    }
    addTo(test, () -> Suppressions.parse(defaults.suppressions(), "__tsan_default_suppressions"));
    addTo(
        test,
        () ->
            Suppressions.read(
                TsanOptions.defaultSuppressionFile(
                        defaults.options(),
                        Environment.of(launch),
                        launch.directory(),
                        Path.of(launch.command().getFirst()))
                    .stream()
                    .toList()));
  }

  /** The search is under way, so a mistake does not end it. Nothing is hidden by it. */
  private void addTo(String test, Supplier<Suppressions> reading) {
    try {
      byTest.computeIfAbsent(test, _ -> new ArrayList<>()).add(reading.get());
    } catch (BadInputException e) {
      String complaint = e.getMessage() + " Its suppressions are not applied.";
      if (complaints.add(complaint)) {
        Main.warn(complaint);
      }
    }
  }
}
