package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.campaign.Campaign;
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
import java.util.concurrent.Callable;
import java.util.function.Consumer;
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
    for (Schedule each : schedules.values()) {
      String name = each.launch().test().name();
      if (name != null) {
        tests.computeIfAbsent(name, _ -> launch(each.launch(), folder, supervisor));
      }
    }
    Modules modules = new Modules();
    try (Symbolizer symbolizer = new Symbolizer(modules)) {
      Verification verification = new Verification(symbolizer, findings);
      for (Map.Entry<String, Schedule> each : schedules.entrySet()) {
        Launch own = tests.getOrDefault(each.getValue().launch().test().name(), launch);
        replay(verification, each.getKey(), each.getValue(), own, modules, symbolizer, supervisor);
      }
      Consumer<Campaign> focus = campaign -> campaign.focusOn(verification.focus());
      Hunt hunt;
      if (tests.isEmpty()) {
        List<Input> inputs =
            schedules.values().stream()
                .flatMap(each -> Stream.ofNullable(each.replay().runOptions().input()))
                .distinct()
                .toList();
        try (CampaignFolder state = CampaignFolder.open(place, launch, false)) {
          hunt =
              Hunt.run(
                  launch,
                  settings.startingFrom(inputs),
                  first.virtualEnvironment(),
                  folder,
                  state,
                  new DefaultSuppressions(),
                  true,
                  focus);
        }
      } else {
        hunt =
            new SuiteHunt(place, false, new DefaultSuppressions(), focus)
                .run(TestList.of(List.copyOf(tests.values())), saved.command(), settings, folder);
      }
      hunt.throwComplaint();
      HuntResult search = hunt.result();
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
      // The fixed build may be prebuilt where the saved one was not, or the other way round.
      Launch launch =
          Relaunch.of(saved, words, main.folder, scratch.path(), supervisor).prebuilt(false);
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
        Targets targets =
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
