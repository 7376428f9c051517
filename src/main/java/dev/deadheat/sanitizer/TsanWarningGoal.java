package dev.deadheat.sanitizer;

import dev.deadheat.analysis.races.Candidate;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.Sanitizers;
import dev.deadheat.diagnosis.Goal;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.TsanVerdict;
import dev.deadheat.model.finding.TsanWarning;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A search that starts from ThreadSanitizer's warnings, and ends once each has done harm. */
public final class TsanWarningGoal implements Goal {
  private record Shown(Finding finding, WarningMatch.Witness witness) {
    boolean hasLinesOf(TsanWarning warning) {
      return WarningMatch.byLines(warning, witness);
    }
  }

  private final List<TsanWarning> warnings;
  private final Map<List<List<Frame>>, Boolean> favoured = new HashMap<>();

  /** Those whose very lines a run has shown as a candidate, so that the lines have not moved. */
  private final Set<TsanWarning> located = new HashSet<>();

  private List<Finding> judged = List.of();
  private boolean areAllHarmful;

  private TsanWarningGoal(List<TsanWarning> warnings) {
    this.warnings = warnings;
  }

  /**
   * Reads a log. Frames that are only offsets are named by the module of that name among the {@code
   * builds}, beside the log or in the working folder.
   *
   * @throws BadInputException if the log has no warning, or a build is no ELF file
   */
  public static TsanWarningGoal read(Path log, List<Path> builds, Path workingFolder) {
    Map<String, Optional<String>> byName = new HashMap<>();
    for (Path build : builds) {
      ElfFile.open(build);
      byName.put(
          String.valueOf(build.getFileName()), Optional.of(build.toAbsolutePath().toString()));
    }
    Modules modules = new Modules();
    try (Symbolizer symbolizer = new Symbolizer(modules)) {
      Function<Site, List<Frame>> names =
          site ->
              byName
                  .computeIfAbsent(
                      site.module(), name -> buildNear(log, workingFolder, name, modules))
                  .map(build -> symbolizer.frames(new Site(build, site.offset())))
                  .orElse(List.of());
      return new TsanWarningGoal(TsanLog.read(log, names));
    }
  }

  private static Optional<String> buildNear(
      Path log, Path workingFolder, String name, Modules modules) {
    return Stream.of(log.toAbsolutePath().getParent(), workingFolder.toAbsolutePath())
        .map(folder -> folder + "/" + name)
        .filter(file -> modules.of(file).filter(Sanitizers::hasThreadSanitizer).isPresent())
        .findFirst();
  }

  @Override
  public boolean favours(Candidate candidate, Symbolizer symbolizer) {
    return candidate.kind() == Candidate.Kind.RACE
        && favoured.computeIfAbsent(
            List.of(stack(candidate.first(), symbolizer), stack(candidate.second(), symbolizer)),
            this::isWarnedOf);
  }

  /** Naming is slow, so it stops at the program's own code. */
  private static List<Frame> stack(Step step, Symbolizer symbolizer) {
    List<Frame> stack = new ArrayList<>();
    for (Site site : step.context().sites()) {
      for (Frame frame : symbolizer.frames(site)) {
        stack.add(frame);
        if (frame.isOwnSource()) {
          return stack;
        }
      }
    }
    return symbolizer.frames(step.site());
  }

  private boolean isWarnedOf(List<List<Frame>> stacks) {
    WarningMatch.Witness pair = new WarningMatch.Witness(WarningMatch.Shape.PAIR, stacks, null);
    List<TsanWarning> exact =
        warnings.stream().filter(warning -> WarningMatch.byLines(warning, pair)).toList();
    located.addAll(exact);
    return !exact.isEmpty()
        || warnings.stream().anyMatch(warning -> WarningMatch.byFunctions(warning, pair));
  }

  @Override
  public boolean isReached(List<Finding> found, boolean isQuiet) {
    if (!found.equals(judged)) {
      judged = found;
      // What shows as a timing assumption may yet show with no stall.
      List<TsanVerdict> verdicts =
          verdicts(found.stream().filter(each -> !each.isTimingAssumption()).toList());
      List<TsanVerdict> tried =
          IntStream.range(0, warnings.size())
              .filter(i -> whyNotTried(warnings.get(i)).isEmpty())
              .mapToObj(verdicts::get)
              .toList();
      areAllHarmful =
          !tried.isEmpty()
              && tried.stream().allMatch(each -> each.fate() == TsanVerdict.Fate.HARMFUL);
    }
    return areAllHarmful;
  }

  /** One for each warning. The findings come with the most severe first. */
  public List<TsanVerdict> verdicts(List<Finding> findings) {
    List<Shown> all =
        findings.stream()
            .flatMap(each -> WarningMatch.witnesses(each).stream().map(one -> new Shown(each, one)))
            .toList();
    List<Shown> unclaimed =
        all.stream().filter(shown -> warnings.stream().noneMatch(shown::hasLinesOf)).toList();
    return warnings.stream().map(warning -> verdict(warning, all, unclaimed)).toList();
  }

  private TsanVerdict verdict(TsanWarning warning, List<Shown> all, List<Shown> unclaimed) {
    // One line can touch two variables.
    Optional<Shown> exact =
        all.stream()
            .filter(shown -> shown.hasLinesOf(warning))
            .filter(
                shown ->
                    warning.global() == null
                        || shown.witness().global() == null
                        || WarningMatch.isSameVariable(warning, shown.witness()))
            .findFirst();
    Optional<Shown> named =
        unclaimed.stream()
            .filter(shown -> !located.contains(warning))
            .filter(shown -> WarningMatch.byFunctions(warning, shown.witness()))
            .filter(shown -> WarningMatch.isSameVariable(warning, shown.witness()))
            .findFirst();
    Finding finding = exact.or(() -> named).map(Shown::finding).orElse(null);
    List<String> places =
        warning.places().stream()
            .filter(place -> !place.function().isEmpty())
            .map(Frame::label)
            .toList();
    TsanVerdict.Fate fate =
        finding == null
            ? TsanVerdict.Fate.NOT_MET
            : finding.harm() == null ? TsanVerdict.Fate.NO_HARM_SEEN : TsanVerdict.Fate.HARMFUL;
    String remark =
        finding == null
            ? whyNotTried(warning).orElseGet(() -> whyNotMet(warning))
            : exact.isEmpty()
                ? "Matched by its functions, since the lines differ or are missing."
                : "";
    return new TsanVerdict(
        warning.logLine(),
        warning.times(),
        warning.kind(),
        places,
        fate,
        finding == null ? null : finding.id(),
        remark);
  }

  private static Optional<String> whyNotTried(TsanWarning warning) {
    if (WarningMatch.shapeOf(warning) == WarningMatch.Shape.OTHER) {
      return Optional.of("Deadheat does not look for this kind.");
    }
    if (warning.unnamedModule() != null) {
      return Optional.of(
          "The log has only offsets in %s. Name that build with --tsan-build FILE."
              .formatted(warning.unnamedModule()));
    }
    return Optional.of("The log has no stack for it.").filter(_ -> warning.places().isEmpty());
  }

  private String whyNotMet(TsanWarning warning) {
    if (located.contains(warning)) {
      return "Both accesses ran, but the threads never stood before them at once. Something that"
          + " ThreadSanitizer cannot see may order them; or, where memory orders were not"
          + " checked, atomics that are too weak.";
    }
    return "No run brought it about. It may be mended or impossible, or this may not be the log's"
        + " command, or the build may lack -g.";
  }
}
