package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.debuginfo.Interceptors;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.FailOn;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.TsanVerdict;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.os.Environment;
import dev.deadheat.report.Criteria;
import dev.deadheat.report.HtmlReport;
import dev.deadheat.report.JunitReport;
import dev.deadheat.report.KnownFindings;
import dev.deadheat.report.ReportContent;
import dev.deadheat.report.SarifReport;
import dev.deadheat.report.Suppressions;
import dev.deadheat.report.TerminalReport;
import dev.deadheat.report.TsanOptions;
import dev.deadheat.store.MergedReport;
import dev.deadheat.store.OutFolder;
import dev.deadheat.store.ReportForm;
import dev.deadheat.store.SavedReport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Decides which findings count, shows a result, writes its files, and gives the exit status. */
final class Publisher {
  @Option(
      names = "--baseline",
      paramLabel = "DIR",
      description = "The --out folder of an earlier search. Findings that it has do not count.")
  @Nullable Path baseline;

  @Option(
      names = "--fail-on",
      paramLabel = "KIND",
      split = ",",
      description =
          "What gives the status 66: effects such as crash, timing-assumption, unsure, incomplete,"
              + " failures, findings (the default), all or none.")
  List<String> failOn = new ArrayList<>();

  @Option(
      names = "--suppressions",
      paramLabel = "FILE",
      description =
          "A suppression file of ThreadSanitizer's, besides the one in TSAN_OPTIONS. May be"
              + " repeated.")
  List<Path> suppressions = new ArrayList<>();

  @Option(names = "--verbose", description = "Also print the counts of pairs and call pairs.")
  boolean isVerbose;

  final DefaultSuppressions defaults = new DefaultSuppressions();

  private Path workingFolder = Path.of("");
  private @Nullable Criteria criteria;
  private List<TsanVerdict> warnings = List.of();

  /**
   * Reads the files that the options name. That comes before the search, so that a mistake costs no
   * time and the baseline may be the folder that the search replaces.
   *
   * @param saved stands in for the options that are not given
   */
  void prepare(Path workingFolder, Path program, Assessment saved) {
    prepare(
        workingFolder,
        TsanOptions.suppressionFile(System.getenv(), workingFolder, program).stream(),
        saved);
  }

  /** For a suite, whose tests may set TSAN_OPTIONS themselves. */
  void prepare(Path workingFolder, List<Launch> tests) {
    prepare(
        workingFolder,
        tests.stream().flatMap(test -> suppressionFile(test).stream()),
        Assessment.NONE);
  }

  private static Optional<Path> suppressionFile(Launch test) {
    return TsanOptions.suppressionFile(
        Environment.of(test), test.directory(), Path.of(test.command().getFirst()));
  }

  private void prepare(Path workingFolder, Stream<Path> ofTsanOptions, Assessment saved) {
    this.workingFolder = workingFolder;
    List<Path> files = Stream.concat(suppressions.stream(), ofTsanOptions).distinct().toList();
    criteria =
        new Criteria(
            Suppressions.read(files)
                .withSaved(suppressions.isEmpty() ? saved.suppressedBy() : Map.of())
                .withDefaults(defaults::of)
                .withInterceptors(new Interceptors()::namesAt),
            isKnown(saved.inBaseline()),
            failOn.isEmpty() ? saved.failOn() : FailOn.of(failOn));
    warnings = saved.warnings();
  }

  private @Nullable Predicate<Finding> isKnown(@Nullable Set<String> saved) {
    if (baseline == null) {
      return saved == null ? null : finding -> saved.contains(finding.id());
    }
    try {
      return new KnownFindings(MergedReport.read(List.of(baseline)).shown());
    } catch (BadInputException e) {
      throw new BadInputException("--baseline: " + e.getMessage(), e);
    }
  }

  boolean counts(Finding finding) {
    return requireNonNull(criteria).counts(finding);
  }

  /** Adds what became of the warnings that the search started from. */
  void include(List<TsanVerdict> verdicts) {
    warnings = verdicts;
  }

  /** For a result that was just saved in the folder. Returns the exit status. */
  int publish(HuntResult result, List<String> command, OutFolder out) {
    return publish(content(result, command, out::scheduleOf), out);
  }

  private int publish(ReportContent content, OutFolder out) {
    Path folder = out.shown(Path.of(""));
    try {
      out.addAssessment(content.assessment());
      for (ReportForm form : ReportForm.values()) {
        if (form.isAbsentFrom(folder) || form.isOwnIn(folder)) {
          form.write(folder, render(form, content));
        } else {
          Main.warn(
              form.in(folder) + " is not Deadheat's, and was left alone. Choose another --out.");
        }
      }
    } finally {
      print(content, List.of(folder));
    }
    return status(content);
  }

  /** The same for a search, with a text to follow it. Throws the search's complaint at the end. */
  int publish(Hunt hunt, List<String> command, OutFolder folder, String postscript) {
    ReportContent content = content(hunt.result(), command, folder::scheduleOf);
    if (hunt.complaint().isEmpty()) {
      publish(content, folder);
    } else {
      // The folder's report.json may be an earlier one.
      print(content, List.of(folder.shown(Path.of(""))));
    }
    System.out.print(postscript);
    hunt.setAside()
        .ifPresent(
            aside -> Main.warn("the campaign that was in this folder is now in " + aside + "."));
    hunt.throwComplaint();
    return status(content);
  }

  /** For saved folders. A single one is given the forms that it lacks. Returns the exit status. */
  int showAgain(MergedReport saved) {
    ReportContent content = content(saved.shown(), saved.command(), saved::schedulePath);
    List<Path> folders = saved.folders();
    try {
      for (ReportForm form : ReportForm.values()) {
        if (folders.size() == 1 && form.isAbsentFrom(folders.getFirst())) {
          form.write(folders.getFirst(), render(form, content));
        }
      }
    } catch (BadInputException unwritable) {
      Main.warn("there is no report.html: " + unwritable.getMessage());
    }
    print(content, folders);
    return status(content);
  }

  private ReportContent content(
      HuntResult result, List<String> command, Function<String, Path> schedules) {
    return new ReportContent(
        result,
        requireNonNull(criteria).assess(result.everyFinding(), warnings),
        command,
        System.getProperty("deadheat.command", "deadheat"),
        workingFolder.toAbsolutePath(),
        schedules);
  }

  private static String render(ReportForm form, ReportContent content) {
    return switch (form) {
      case HTML -> HtmlReport.render(content);
      case SARIF -> SarifReport.render(content);
      case JUNIT -> JunitReport.render(content);
    };
  }

  private void print(ReportContent content, List<Path> folders) {
    Optional<Path> page =
        Optional.of(folders.getFirst())
            .filter(folder -> folders.size() == 1 && ReportForm.HTML.isOwnIn(folder))
            .map(ReportForm.HTML::in);
    System.out.print(
        TerminalReport.render(
            content, folders.stream().map(SavedReport::fileIn).toList(), page, isVerbose));
  }

  private static int status(ReportContent content) {
    HuntResult result = content.result();
    if (result.everyFinding().stream().anyMatch(content::counts)
        || (content.assessment().failOn().includesIncomplete() && result.testsNotHunted() > 0)) {
      return Main.FOUND;
    }
    // Where a signal ends this command, its own status takes the place of this.
    return result.hasTested() && result.stop() != HuntResult.Stop.INTERRUPTED
        ? Main.NOTHING_FOUND
        : Main.BAD_INPUT;
  }
}
