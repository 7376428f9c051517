package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.campaign.Settings;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.FailOn;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.identity.Bug;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Input;
import dev.deadheat.os.Scratch;
import dev.deadheat.replay.Verdict;
import dev.deadheat.replay.Verification;
import dev.deadheat.report.Text;
import dev.deadheat.store.CampaignFolder;
import dev.deadheat.store.OutFolder;
import dev.deadheat.store.SavedReport;
import dev.deadheat.suite.Fixtures;
import dev.deadheat.suite.TestList;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "verify",
    description = "Says whether a fix holds: replays each finding, and searches around it.",
    sortOptions = false,
    showEndOfOptionsDelimiterInUsageHelp = true)
final class VerifyCommand implements Callable<Integer> {
  @ParentCommand Main main = new Main();

  @Parameters(index = "0", paramLabel = "DIR", description = "The folder of a hunt.")
  Path hunted = Path.of("");

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "For what the search finds (default: DIR/verify).")
  @Nullable Path out;

  @Mixin SearchOptions options = new SearchOptions();

  @Parameters(
      index = "1..*",
      paramLabel = "[PROGRAM [ARG...]]",
      hideParamSyntax = true,
      description = "The fixed program (default: the hunt's own command).")
  List<String> words = new ArrayList<>();

  private final Publisher publisher = new Publisher();

  @Override
  public Integer call() {
    Settings settings = options.settings(false);
    Supervisor supervisor = Interruption.supervisor(settings.deadline());
    SavedReport saved = SavedReport.read(hunted);
    // What the hunt suppressed was not meant to be fixed, nor an unsure race unless it counted.
    FailOn failOn =
        saved.assessment().failOn().includesUnsure() ? FailOn.EVEN_UNSURE : FailOn.FINDINGS;
    countAllBut(saved.assessment().suppressedBy(), saved, failOn);
    List<Finding> findings = saved.result().findings().stream().filter(publisher::counts).toList();
    if (findings.isEmpty()) {
      throw new BadInputException(
          saved.result().findings().stream().anyMatch(Finding::isUnsure) && !failOn.includesUnsure()
              ? hunted
                  + " has no sure finding to verify. To verify its unsure races, hunt with"
                  + " --fail-on unsure."
              : hunted + " has no finding to verify. Name the folder of the hunt that had one.");
    }
    Path place = out == null ? hunted.resolve("verify") : out;
    OutFolder folder = OutFolder.open(place);
    Map<String, Schedule> schedules = new LinkedHashMap<>();
    findings.forEach(
        finding ->
            schedules.put(finding.id(), requireNonNull(saved.schedules().get(finding.id()))));
    Schedule first = schedules.values().iterator().next();
    Launch launch = launch(first.launch(), folder, supervisor);
    // The findings of a suite come from different tests.
    Map<String, Launch> tests = new LinkedHashMap<>();
    schedules.values().stream()
        .map(Schedule::launch)
        .forEach(
            each ->
                Optional.ofNullable(each.test().name())
                    .ifPresent(
                        name ->
                            tests.computeIfAbsent(name, _ -> launch(each, folder, supervisor))));
    Modules modules = new Modules();
    try (Symbolizer symbolizer = new Symbolizer(modules)) {
      Verification verification = new Verification(symbolizer, findings);
      schedules.forEach(
          (id, schedule) ->
              replay(
                  verification,
                  id,
                  schedule,
                  tests.getOrDefault(schedule.launch().test().name(), launch),
                  modules,
                  symbolizer,
                  supervisor));
      if (!tests.isEmpty()) {
        Hunt hunt =
            new SuiteHunt(
                    place,
                    false,
                    new DefaultSuppressions(),
                    campaign -> campaign.focusOn(verification.focus()))
                .run(TestList.of(List.copyOf(tests.values())), saved.command(), settings, folder);
        countAllBut(suppressedAgain(saved, hunt.result()), saved, failOn);
        return tell(
            verification.results(hunt.result(), this::bearsOnFix), hunt.result(), launch, folder);
      }
      List<Input> inputs =
          schedules.values().stream()
              .flatMap(each -> Stream.ofNullable(each.replay().runOptions().input()))
              .distinct()
              .toList();
      HuntResult search =
          search(
              launch,
              settings.startingFrom(inputs),
              first.virtualEnvironment(),
              verification.focus(),
              place,
              folder);
      countAllBut(suppressedAgain(saved, search), saved, failOn);
      return tell(verification.results(search, this::bearsOnFix), search, launch, folder);
    }
  }

  private void countAllBut(Map<String, List<String>> suppressed, SavedReport saved, FailOn failOn) {
    publisher.prepare(
        main.folder,
        Path.of(saved.command().getFirst()),
        new Assessment(suppressed, null, failOn, List.of()));
  }

  /** The search's findings that the hunt suppressed, whatever ids they had there. */
  private static Map<String, List<String>> suppressedAgain(SavedReport saved, HuntResult search) {
    Map<String, List<String>> again = new LinkedHashMap<>();
    for (Finding old : saved.result().everyFinding()) {
      List<String> lines = saved.assessment().suppressedBy().get(old.id());
      if (lines != null) {
        search.everyFinding().stream()
            .map(Bug::new)
            .filter(new Bug(old)::isSameAs)
            .forEach(same -> again.put(same.finding().id(), lines));
      }
    }
    return again;
  }

  private boolean bearsOnFix(Finding found) {
    return !found.isUnsure() || publisher.counts(found);
  }

  private Launch launch(Launch saved, OutFolder folder, Supervisor supervisor) {
    try (Scratch scratch = Scratch.onDisk()) {
      Launch launch =
          Relaunch.ofOtherBuild(Relaunch.of(saved, words, main.folder, scratch.path(), supervisor));
      List<String> command = new ArrayList<>(launch.command());
      if (Path.of(command.getFirst()).startsWith(scratch.path())) {
        command.set(0, folder.keep(Path.of(command.getFirst())).toString());
      }
      Path input = launch.isFuzzed() ? null : launch.input();
      return launch
          .startedAs(command, launch.directory())
          .reading(input == null ? null : folder.keep(input));
    }
  }

  private void replay(
      Verification verification,
      String id,
      Schedule saved,
      Launch launch,
      Modules modules,
      Symbolizer symbolizer,
      Supervisor supervisor) {
    Schedule schedule = saved.launchedBy(launch.reading(saved.launch().input()));
    try (Fixtures fixtures = new Fixtures(supervisor);
        Targets.Opened targets =
            Targets.open(schedule.launch(), schedule.virtualEnvironment(), supervisor)) {
      fixtures.provide(launch.test());
      verification.replay(
          id,
          schedule,
          Relaunch.match(schedule, modules, symbolizer),
          targets.first(),
          supervisor::mustStop);
      if (supervisor.mustStop()) {
        throw supervisor.stoppedIn("the replay of " + id);
      }
    }
  }

  private HuntResult search(
      Launch launch,
      Settings settings,
      VirtualEnvironment virtualEnvironment,
      Set<Site> focus,
      Path place,
      OutFolder folder) {
    try (CampaignFolder state = CampaignFolder.open(place, launch, false)) {
      Hunt hunt =
          Hunt.run(
              launch,
              settings,
              virtualEnvironment,
              folder,
              state,
              new DefaultSuppressions(),
              campaign -> campaign.focusOn(focus));
      hunt.throwComplaint();
      return hunt.result();
    }
  }

  private int tell(
      List<Verification.Result> results, HuntResult search, Launch launch, OutFolder folder) {
    boolean hasFindings = search.findings().stream().anyMatch(publisher::counts);
    if (hasFindings) {
      publisher.publish(search, launch.command(), folder);
      System.out.println();
    }
    Map<Verdict.Kind, Integer> counts = new EnumMap<>(Verdict.Kind.class);
    for (Verification.Result result : results) {
      counts.merge(result.kind(), 1, Integer::sum);
      String word =
          switch (result.kind()) {
            case FAILS -> "NOT FIXED";
            case DOES_NOT_FAIL -> "fixed";
            case UNTESTED -> "NOT TESTED";
          };
      System.out.println(Text.plain("%s: %s [%s]".formatted(word, result.summary(), result.id())));
      result.lines().forEach(line -> System.out.print(Text.paragraph(line, 2)));
    }
    System.out.printf(
        Locale.ROOT,
        "verified %d of %d; the search made %,d runs%n",
        counts.getOrDefault(Verdict.Kind.DOES_NOT_FAIL, 0),
        results.size(),
        search.coverage().runs());
    if (counts.containsKey(Verdict.Kind.FAILS) || hasFindings) {
      return Main.FOUND;
    }
    Untested untested = search.untested();
    if (untested != null) {
      System.out.print(Text.paragraph(untested.message(), 0));
    }
    // A fix may do away with the threads.
    boolean hasNoPass = untested != null && untested.cause() != Untested.Cause.NO_THREAD;
    return hasNoPass || counts.containsKey(Verdict.Kind.UNTESTED)
        ? Main.BAD_INPUT
        : Main.NOTHING_FOUND;
  }
}
