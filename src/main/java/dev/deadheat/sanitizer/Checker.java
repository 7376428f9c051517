package dev.deadheat.sanitizer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.anchors.AnchorFinder;
import dev.deadheat.binary.anchors.Anchors;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.elf.Sanitizers;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.minimize.RunOrder;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.CheckerReport;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SiteMapping;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.replay.BuildMatch;
import dev.deadheat.runner.NativeTarget;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * CONZZER's third-party checker (section IV-A): plays the orders of runs that found something new
 * on a sanitizer's build of the same program, and collects its warnings.
 */
public final class Checker implements AutoCloseable {
  /** The checker gets this long, and then no more time than the search itself. */
  private static final long HEAD_START = Duration.ofSeconds(10).toNanos();

  private final NativeTarget target;
  private final String build;
  private final List<String> libraries;
  private final Path logs;
  private final Modules modules = new Modules();
  private final Symbolizer symbolizer = new Symbolizer(modules);
  private final Anchors anchors = new Anchors(modules, symbolizer);
  private final Map<String, Optional<AnchorFinder>> finders = new HashMap<>();
  private final Map<Site, List<Site>> siteMapping = new HashMap<>();
  private final Set<List<Object>> played = new HashSet<>();
  private final Map<List<Object>, CheckerReport.Warning> warnings = new LinkedHashMap<>();
  private final long start = System.nanoTime();
  private long timeTaken;
  private int skipped;

  /**
   * Takes the target over.
   *
   * @param libraries those that the build loads
   * @param logs the folder that its sanitizer writes to
   * @throws BadInputException unless the build has a sanitizer and source lines
   */
  public Checker(NativeTarget target, String build, List<String> libraries, Path logs) {
    this.target = target;
    this.build = build;
    this.libraries = libraries;
    this.logs = logs;
    if (modules.of(build).filter(Sanitizers::hasAny).isEmpty() || finderFor(build).isEmpty()) {
      close();
      throw new BadInputException(
          build
              + " cannot be a checker. Build the same program with gcc or clang, -g, and"
              + " -fsanitize=thread or -fsanitize=address.");
    }
  }

  /** Takes a run of the search that has found something new. */
  public void check(RunExecutor executor, Catalog catalog, Outcome run, RunOptions runOptions) {
    if (run.tally().threads() == 1 || run.ending() == Outcome.Ending.TIMED_OUT) {
      return;
    }
    long before = System.nanoTime();
    if (2 * timeTaken > before - start + HEAD_START) {
      skipped++;
      return;
    }
    List<Chain> whole = RunOrder.of(executor, catalog, run, runOptions);
    String program = executor.modules().getFirst().path();
    List<Chain> order =
        whole.stream()
            .filter(
                chain -> chain.points().stream().allMatch(point -> isFound(point.site(), program)))
            .toList();
    if (order.isEmpty() && !whole.isEmpty()) {
      skipped++;
    } else if (played.add(Arrays.asList(Set.copyOf(order), runOptions.input()))) {
      Duration sleep = NativePlan.sleepOf(run.switches());
      target.run(
          new NativePlan(build, order, new SiteMapping(siteMapping), null, runOptions, sleep));
      collect();
    }
    timeTaken += System.nanoTime() - before;
  }

  private boolean isFound(Site site, String program) {
    return !site.isInFile()
        || !siteMapping.computeIfAbsent(site, _ -> find(site, program)).isEmpty();
  }

  private List<Site> find(Site site, String program) {
    String module =
        site.module().equals(program) ? build : BuildMatch.twinAmong(libraries, site.module());
    if (module.equals(site.module())) {
      return List.of(site);
    }
    Anchor anchor = anchors.of(List.of(site)).get(site);
    return anchor == null
        ? List.of()
        : finderFor(module).map(finder -> finder.find(anchor)).orElse(List.of());
  }

  private Optional<AnchorFinder> finderFor(String module) {
    return finders.computeIfAbsent(module, anchors::finderIn);
  }

  private void collect() {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(logs)) {
      for (Path file : files) {
        SanitizerLog.parse(new String(Files.readAllBytes(file), UTF_8).lines().toList())
            .forEach(this::add);
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void add(SanitizerLog.Entry entry) {
    CheckerReport.Warning warning =
        new CheckerReport.Warning(
            entry.tool(), entry.kind(), entry.stacks().stream().map(this::named).toList(), null);
    warnings.putIfAbsent(List.of(entry.kind(), positions(warning.places().stream())), warning);
  }

  /** Without the frames of the sanitizer and the C library. */
  private List<Frame> named(List<Site> stack) {
    return stack.stream()
        .filter(site -> !LoadedModule.isInterposed(site.module()))
        .filter(site -> !site.module().matches(".*/lib(clang_rt\\.)?[at]san[^/]*"))
        .flatMap(site -> symbolizer.frames(site).stream())
        .toList();
  }

  /** Marks each warning with the finding that proves it, if one does. */
  public CheckerReport report(List<Finding> findings) {
    List<CheckerReport.Warning> marked = new ArrayList<>();
    for (CheckerReport.Warning warning : warnings.values()) {
      String id =
          findings.stream()
              .filter(finding -> proves(finding, warning))
              .map(Finding::id)
              .findFirst()
              .orElse(null);
      marked.add(new CheckerReport.Warning(warning.tool(), warning.kind(), warning.stacks(), id));
    }
    return new CheckerReport(build, played.size(), skipped, marked);
  }

  /**
   * A race must have a witness at the same two lines; anything else must have failed at its first.
   */
  private static boolean proves(Finding finding, CheckerReport.Warning warning) {
    List<Frame> places = warning.places();
    if (warning.kind().startsWith("data race")) {
      return finding.races().stream()
          .map(race -> positions(race.activities().stream().map(Activity::place)))
          .anyMatch(positions(places.stream())::equals);
    }
    return !places.isEmpty()
        && positions(finding.threads().stream().map(Activity::place))
            .contains(places.getFirst().position());
  }

  private static Set<String> positions(Stream<Frame> frames) {
    return frames.map(Frame::position).collect(Collectors.toSet());
  }

  @Override
  public void close() {
    try (target) {
      symbolizer.close();
    }
  }
}
