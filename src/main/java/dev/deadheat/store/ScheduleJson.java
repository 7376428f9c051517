package dev.deadheat.store;

import static dev.deadheat.store.Json.map;
import static dev.deadheat.store.Json.required;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Pace;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.ScheduleAnchors;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.store.JsonBinding.Defaulted;
import dev.deadheat.store.JsonBinding.Hex;
import dev.deadheat.store.JsonBinding.Omissible;
import dev.deadheat.store.PointJson.ChainJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** schedule.json. docs/formats.md describes it. */
record ScheduleJson(
    int format,
    String summary,
    List<String> command,
    Path directory,
    @Nullable Path input,
    @Nullable String reset,
    @Nullable String client,
    @Defaulted boolean fuzzed,
    @Defaulted boolean prebuilt,
    @Defaulted List<String> patch,
    @Omissible @Nullable TestSettingJson test,
    @Omissible @Nullable Guest guest,
    List<ModuleJson> modules,
    @Nullable Path savedIn,
    @Omissible @Nullable CmakeJson cmake,
    VirtualEnvironment world,
    SymptomJson symptom,
    List<Site> tolerated,
    long timeLimitSeconds,
    List<ChainJson> order,
    @Omissible boolean plain,
    @Defaulted List<PointJson> storyPoints,
    @Defaulted int storySteps,
    @Defaulted List<AnchorJson> anchors,
    List<Switch> switches) {
  static final int FORMAT = 3;

  private static final Pattern SWITCH = Pattern.compile("\\d{1,19} \\d{1,19} \\d{1,8} \\d{1,9}");

  record ModuleJson(String path, String fingerprint) {}

  record CmakeJson(Path build, String source) {}

  record SymptomJson(Effect effect, @Hex long detail, List<Site> sites) {}

  /** A site in words of the source. */
  record AnchorJson(
      String module,
      @Hex long offset,
      Anchor.Kind kind,
      String subject,
      int size,
      int rank,
      int alike,
      List<Anchor.Line> lines) {
    static AnchorJson of(Site site, Anchor it) {
      return new AnchorJson(
          site.module(),
          site.offset(),
          it.kind(),
          it.subject(),
          it.size(),
          it.rank(),
          it.alike(),
          it.lines());
    }

    Anchor toModel() {
      Json.check(!lines.isEmpty(), "an anchor has no line");
      return new Anchor(
          lines, kind, subject, Json.count(size, 0), Json.count(rank, 0), Json.count(alike, 1));
    }
  }

  /** {@code folder} is where it will lie; the input is named relative to that. */
  static ScheduleJson of(Schedule schedule, Path folder) {
    Launch launch = schedule.launch();
    Replay replay = schedule.replay();
    Symptom symptom = replay.symptom();
    ScheduleAnchors story = replay.scheduleAnchors();
    List<ModuleJson> modules =
        map(schedule.fingerprints().entrySet(), it -> new ModuleJson(it.getKey(), it.getValue()));
    return new ScheduleJson(
        FORMAT,
        schedule.summary(),
        launch.command(),
        launch.directory(),
        launch.input() == null ? null : folder.relativize(launch.input()),
        launch.reset(),
        launch.client(),
        launch.isFuzzed(),
        launch.isPrebuilt(),
        launch.modules(),
        launch.test().equals(TestSetting.NONE) ? null : TestSettingJson.of(launch.test()),
        launch.guest(),
        modules,
        folder,
        CmakeCache.around(Path.of(modules.getFirst().path()))
            .map(cache -> new CmakeJson(cache.build(), cache.source()))
            .orElse(null),
        schedule.virtualEnvironment(),
        new SymptomJson(
            symptom.effect(), symptom.detail(), List.copyOf(new TreeSet<>(symptom.sites()))),
        List.copyOf(new TreeSet<>(replay.runOptions().tolerated())),
        replay.runOptions().timeLimit().plusMillis(999).toSeconds(),
        map(replay.order(), chain -> ChainJson.of(chain, story.steps())),
        replay.isPlain(),
        storyPointsOf(replay),
        story.storyLength(),
        map(
            new TreeMap<>(story.anchors()).entrySet(),
            it -> AnchorJson.of(it.getKey(), it.getValue())),
        replay.switches());
  }

  /** The steps of the story that the order does not name. */
  private static List<PointJson> storyPointsOf(Replay replay) {
    Map<Point, Integer> steps = replay.scheduleAnchors().steps();
    return steps.keySet().stream()
        .filter(point -> replay.order().stream().noneMatch(chain -> chain.points().contains(point)))
        .sorted(Comparator.comparing(steps::get))
        .map(point -> PointJson.of(point, steps))
        .toList();
  }

  /** {@code folder} is where it lies. */
  Schedule toModel(Path folder) {
    Json.check(!command.isEmpty() && !modules.isEmpty(), "it names no program");
    Launch launch =
        new Launch(
            KeptFiles.followMove(command, folder),
            directory,
            input == null ? null : folder.resolve(input).normalize(),
            reset,
            client,
            patch,
            prebuilt,
            fuzzed,
            test == null ? TestSetting.NONE : test.toModel(),
            guest);
    Map<String, String> fingerprints = new LinkedHashMap<>();
    modules.forEach(module -> fingerprints.put(module.path(), module.fingerprint()));
    return new Schedule(summary, launch, world, fingerprints, toReplay(launch));
  }

  private Replay toReplay(Launch launch) {
    Symptom expected = new Symptom(symptom.effect(), Set.copyOf(symptom.sites()), symptom.detail());
    RunOptions options =
        new RunOptions(
            Duration.ofSeconds(Math.clamp(timeLimitSeconds, 1, Integer.MAX_VALUE)),
            // Switches carry their own clock, but a guest's order may have to outwait a sleep.
            guest == null ? Duration.ZERO : Duration.ofSeconds(5),
            0,
            Set.copyOf(tolerated),
            Recording.NOTHING,
            fuzzed && launch.input() != null ? readInput(launch.input()) : null,
            expected.sitesToGuard(),
            Pace.NEVER_SKIPPING);
    return new Replay(
        expected, map(order, ChainJson::toModel), switches, options, toAnchors(), plain);
  }

  private ScheduleAnchors toAnchors() {
    Map<Site, Anchor> bySite = new HashMap<>();
    anchors.forEach(it -> bySite.put(new Site(it.module(), it.offset()), it.toModel()));
    Map<Point, Integer> steps = new HashMap<>();
    Stream.concat(
            order.stream()
                .flatMap(chain -> chain.points().stream())
                .filter(point -> point.step() != null),
            storyPoints.stream())
        .forEach(
            point -> steps.put(point.toModel(), Json.count(required(point.step(), "step"), 1)));
    return new ScheduleAnchors(bySite, steps, Json.count(storySteps, 0));
  }

  private static Input readInput(Path file) {
    try {
      return new Input(Files.readAllBytes(file));
    } catch (IOException e) {
      throw new BadInputException(
          "cannot read the schedule's input " + file + ". Copy the schedule's whole folder.", e);
    }
  }

  static String text(Switch next) {
    return next.position() + " " + next.clock() + " " + next.next() + " " + next.cause();
  }

  static Switch parseSwitch(String text) {
    Json.check(SWITCH.matcher(text).matches(), "it is not four numbers");
    String[] fields = text.split(" ", -1);
    Switch parsed =
        new Switch(
            Long.parseLong(fields[0]),
            Long.parseLong(fields[1]),
            Integer.parseInt(fields[2]),
            Integer.parseInt(fields[3]));
    Json.check(parsed.hasKnownCause(), "its cause is unknown");
    return parsed;
  }
}
