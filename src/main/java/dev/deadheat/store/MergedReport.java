package dev.deadheat.store;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Fingerprints;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.identity.SharedIds;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.run.LoadedModule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** The reports of one or more folders, as one. */
public final class MergedReport {
  /** A finding's report, and its id in there. */
  private record Origin(SavedReport report, String id) {
    Schedule schedule() {
      return requireNonNull(report.schedules().get(id));
    }

    Path schedulePath() {
      return report.schedulePath(id);
    }
  }

  private final List<Path> folders;
  private final List<SavedReport> reports;
  private final IdentityHashMap<Finding, Origin> originOfFinding = new IdentityHashMap<>();
  private final SharedIds<Schedule> ids = new SharedIds<>(MergedReport::mayShareId);
  private final Map<String, Origin> originOfId = new LinkedHashMap<>();
  private final HuntResult result;

  private MergedReport(List<Path> folders, List<SavedReport> reports) {
    this.folders = folders;
    this.reports = reports;
    List<HuntResult> results =
        IntStream.range(0, reports.size()).mapToObj(this::withSharedIds).toList();
    HuntResult merged = results.size() == 1 ? results.getFirst() : Merging.of(results);
    for (Finding finding : merged.everyFinding()) {
      originOfId.put(finding.id(), requireNonNull(originOfFinding.get(finding)));
    }
    result = Merging.withAllRaces(merged, results);
  }

  /**
   * Reads at least one folder. One that is named twice, or is a copy of another, counts once.
   *
   * @throws BadInputException that names each folder that cannot be read
   */
  public static MergedReport read(List<Path> named) {
    List<Path> folders = named.stream().map(MergedReport::folderOf).toList();
    Map<Optional<String>, SavedReport> byContent = new LinkedHashMap<>();
    Set<String> faults = new LinkedHashSet<>();
    for (Path folder : folders) {
      try {
        byContent.putIfAbsent(
            Fingerprints.of(SavedReport.fileIn(folder)), SavedReport.read(folder));
      } catch (BadInputException e) {
        faults.add(String.valueOf(e.getMessage()));
      }
    }
    if (!faults.isEmpty()) {
      throw new BadInputException(String.join("\n", faults));
    }
    return new MergedReport(folders, List.copyOf(byContent.values()));
  }

  /** A report's own file stands for its folder. */
  private static Path folderOf(Path path) {
    return path.endsWith(SavedReport.fileIn(Path.of(""))) && Files.isRegularFile(path)
        ? Objects.requireNonNullElse(path.getParent(), Path.of("."))
        : path;
  }

  /** With a note on what was merged, which is for the reader and is not saved. */
  public HuntResult shown() {
    List<String> notes = new ArrayList<>(result.notes());
    List<String> programs =
        reports.stream().map(report -> programOf(report.command())).distinct().toList();
    if (programs.size() > 1) {
      notes.addFirst("They were of different programs: " + String.join(", ", programs) + ".");
    }
    if (searches() > 1) {
      notes.addFirst(
          "This merges "
              + searches()
              + " searches. Runs and time are their sums; each count of pairs is their largest.");
    }
    return result.with(result.findings(), result.timingAssumptions(), notes);
  }

  /** Each folder that counts. */
  public List<Path> folders() {
    return reports.stream().map(SavedReport::folder).toList();
  }

  /** That of the first folder. */
  public List<String> command() {
    return reports.getFirst().command();
  }

  /** What the searches made of their findings. */
  public Assessment assessment() {
    Set<String> inBaseline = new HashSet<>();
    originOfId.forEach(
        (id, origin) -> {
          Set<String> known = origin.report().assessment().inBaseline();
          if (known != null && known.contains(origin.id())) {
            inBaseline.add(id);
          }
        });
    return Merging.ofAssessments(
        reports.stream().map(SavedReport::assessment).toList(), inBaseline);
  }

  /** Where a finding's schedule lies, in the folder that it came from. */
  public Path schedulePath(String id) {
    return requireNonNull(originOfId.get(id)).schedulePath();
  }

  /**
   * Writes the report, its schedules and the files that they need.
   *
   * @throws BadInputException if a hunt's own report would be replaced, or an input is missing
   */
  public OutFolder saveIn(Path out) {
    checkNothingIsLost(out);
    originOfId.values().forEach(MergedReport::checkInputOf);
    OutFolder folder = OutFolder.open(out);
    Map<String, Schedule> schedules = new LinkedHashMap<>();
    originOfId.forEach((id, origin) -> schedules.put(id, movedTo(folder, origin.schedule())));
    SavedReport first = reports.getFirst();
    folder.save(
        new ReportFile(result, first.command(), first.seed(), searches()),
        finding -> requireNonNull(schedules.get(finding.id())));
    return folder;
  }

  private void checkNothingIsLost(Path out) {
    Path file = SavedReport.fileIn(out);
    if (folders.stream().anyMatch(folder -> isSame(folder, out))) {
      throw new BadInputException(
          out + " is among the folders to merge, and would be replaced. Choose another --out.");
    }
    if (ReportFile.isReport(file) && !ReportFile.isMerged(file)) {
      throw new BadInputException(
          file + " is a hunt's own report, and would be replaced. Choose another --out.");
    }
  }

  private static boolean isSame(Path folder, Path other) {
    try {
      return Files.isSameFile(folder, other);
    } catch (IOException _) {
      return false;
    }
  }

  private static void checkInputOf(Origin origin) {
    Path input = origin.schedule().launch().input();
    if (input != null && !isReadable(input)) {
      throw new BadInputException(
          "cannot read %s, which %s needs. Copy the whole --out folder of each hunt."
              .formatted(input, origin.schedulePath()));
    }
  }

  /** The programs that the folders once held. A report needs none, but a replay does. */
  public List<Path> lostPrograms() {
    return originOfId.values().stream()
        .flatMap(origin -> keptProgram(origin.schedule().launch()).stream())
        .filter(program -> !isReadable(program))
        .distinct()
        .toList();
  }

  private static boolean isReadable(Path file) {
    return Files.isRegularFile(file) && Files.isReadable(file);
  }

  private static Schedule movedTo(OutFolder folder, Schedule schedule) {
    Launch launch = schedule.launch();
    List<String> command =
        keptProgram(launch)
            .filter(MergedReport::isReadable)
            .map(program -> KeptFiles.withProgram(launch.command(), folder.keep(program)))
            .orElse(launch.command());
    Launch moved = launch.startedAs(command, launch.directory());
    // A fuzzed input is written beside its schedule.
    Path input = launch.isFuzzed() ? null : launch.input();
    return schedule.launchedBy(input == null ? moved : moved.reading(folder.keep(input)));
  }

  private static Optional<Path> keptProgram(Launch launch) {
    return Optional.of(launch.command().getFirst()).filter(KeptFiles::isKept).map(Path::of);
  }

  private int searches() {
    return reports.stream().mapToInt(SavedReport::searches).sum();
  }

  private HuntResult withSharedIds(int index) {
    SavedReport report = reports.get(index);
    return report
        .result()
        .withEachFinding(each -> renamed(each, index, new Origin(report, each.id())));
  }

  private Finding renamed(Finding finding, int index, Origin origin) {
    Finding renamed = finding.named(ids.of(finding, index, origin.schedule()));
    originOfFinding.put(renamed, origin);
    return renamed;
  }

  /** Two programs may each have a main and a counter of their own. */
  private static boolean mayShareId(Schedule a, Schedule b) {
    return programOf(a.launch().command()).equals(programOf(b.launch().command()))
        || a.summary().equals(b.summary());
  }

  private static String programOf(List<String> command) {
    return LoadedModule.fileName(command.getFirst());
  }
}
