package dev.deadheat.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Pace;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.ScheduleAnchors;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** schedule.json. docs/formats.md describes it. */
public final class ScheduleFile {
  private static final int FORMAT = 3;

  private static final Pattern THREAD_NAME =
      Pattern.compile("kernel|interrupt|main(\\.\\d{1,9})*+");

  private ScheduleFile() {}

  /** {@code folder} is where it will lie; the input is named relative to that. */
  static byte[] encode(Schedule schedule, Path folder) throws IOException {
    Launch launch = schedule.launch();
    ObjectNode root = Json.object().put("format", FORMAT).put("summary", schedule.summary());
    launch.command().forEach(root.putArray("command")::add);
    Path input = launch.input();
    root.put("directory", launch.directory().toString())
        .put("input", input == null ? null : folder.relativize(input).toString())
        .put("reset", launch.reset())
        .put("client", launch.client())
        .put("fuzzed", launch.isFuzzed())
        .put("prebuilt", launch.isPrebuilt());
    launch.modules().forEach(root.putArray("patch")::add);
    TestJson.putSetting(root, launch.test());
    Guest guest = launch.guest();
    if (guest != null) {
      ObjectNode node = root.putObject("guest").put("kernel", guest.kernel().toString());
      guest.patterns().forEach(node.put("disk", guest.disk()).putArray("trace")::add);
    }
    ArrayNode modules = root.putArray("modules");
    schedule
        .fingerprints()
        .forEach((path, print) -> modules.addObject().put("path", path).put("fingerprint", print));
    Relocation.put(root, folder, schedule.fingerprints().keySet().iterator().next());
    putEnvironment(root.putObject("world"), schedule.virtualEnvironment());
    Replay replay = schedule.replay();
    Symptom symptom = replay.symptom();
    ObjectNode expected =
        root.putObject("symptom")
            .put("effect", symptom.effect().label())
            .put("detail", Json.hex(symptom.detail()));
    putSites(expected.putArray("sites"), new TreeSet<>(symptom.sites()));
    putSites(root.putArray("tolerated"), new TreeSet<>(replay.runOptions().tolerated()));

    root.put("timeLimitSeconds", replay.runOptions().timeLimit().plusMillis(999).toSeconds());
    putOrder(root.putArray("order"), replay.order(), replay.scheduleAnchors());
    if (replay.isPlain()) {
      root.put("plain", true);
    }
    putStoryPoints(root.putArray("storyPoints"), replay);
    root.put("storySteps", replay.scheduleAnchors().storyLength());
    LandmarksJson.put(root.putArray("anchors"), replay.scheduleAnchors().anchors());
    ArrayNode switches = root.putArray("switches");
    replay
        .script()
        .forEach(
            next ->
                switches.add(
                    next.position() + " " + next.clock() + " " + next.next() + " " + next.cause()));
    return Json.bytes(root);
  }

  static void putEnvironment(ObjectNode node, VirtualEnvironment virtualEnvironment) {
    node.put("realtimeOrigin", Json.hex(virtualEnvironment.realtimeOrigin()))
        .put("monotonicOrigin", Json.hex(virtualEnvironment.monotonicOrigin()))
        .put("entropy", Json.hex(virtualEnvironment.entropy()))
        .put("processors", virtualEnvironment.processors())
        .put("revision", virtualEnvironment.revision());
  }

  static void putOrder(ArrayNode array, List<Chain> order) {
    putOrder(array, order, ScheduleAnchors.NONE);
  }

  private static void putOrder(
      ArrayNode array, List<Chain> order, ScheduleAnchors scheduleAnchors) {
    for (Chain chain : order) {
      ArrayNode points = array.addObject().putArray("points");
      chain.points().forEach(point -> putPoint(points.addObject(), point, scheduleAnchors));
    }
  }

  /** The steps of the story that the order does not name. */
  private static void putStoryPoints(ArrayNode array, Replay replay) {
    ScheduleAnchors scheduleAnchors = replay.scheduleAnchors();
    scheduleAnchors.steps().entrySet().stream()
        .sorted(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .filter(point -> replay.order().stream().noneMatch(chain -> chain.points().contains(point)))
        .forEach(point -> putPoint(array.addObject(), point, scheduleAnchors));
  }

  static void putSites(ArrayNode array, Collection<Site> sites) {
    sites.forEach(site -> putSite(array.addObject(), site));
  }

  private static void putSite(ObjectNode node, Site site) {
    node.put("module", site.module()).put("offset", Json.hex(site.offset()));
  }

  private static void putPoint(ObjectNode node, Point point, ScheduleAnchors scheduleAnchors) {
    putSite(node, point.site());
    if (scheduleAnchors.steps().containsKey(point)) {
      node.put("step", scheduleAnchors.steps().get(point));
    }
    ThreadName thread = point.thread();
    node.put("thread", thread == null ? null : thread.path()).put("nth", point.nth());
    putSites(node.putArray("callers"), point.callers());
    point.labels().forEach(node.putArray("flags")::add);
  }

  /**
   * Reads a schedule.
   *
   * @throws BadInputException if the file is no whole schedule
   */
  public static Schedule read(Path file) {
    return read(file, null);
  }

  /** The same for the program in another build folder, unless that is null. */
  public static Schedule read(Path file, @Nullable Path build) {
    String remedy = " Name a schedule.json that hunt or reproduce wrote.";
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      throw new BadInputException("cannot read the schedule " + file + "." + remedy);
    }
    return Json.readSaved(
        file,
        "schedule",
        remedy,
        root -> {
          if (Json.number(root, "format") > FORMAT) {
            throw new BadInputException(
                file + " was written by a later Deadheat. Upgrade to replay it.");
          }
          Path folder = requireNonNull(file.toRealPath().getParent());
          Relocation.apply(root, folder, build == null ? null : build.toRealPath());
          return decode(root, folder);
        });
  }

  private static Schedule decode(JsonNode root, Path folder) {
    List<String> command = Json.list(root, "command", JsonNode::asText);
    Map<String, String> fingerprints = new LinkedHashMap<>();
    for (JsonNode module : Json.list(root, "modules", node -> node)) {
      fingerprints.put(Json.text(module, "path"), Json.text(module, "fingerprint"));
    }
    if (command.isEmpty() || fingerprints.isEmpty()) {
      throw new IllegalArgumentException("it names no program");
    }
    String input = Json.optionalText(root, "input");
    Launch launch =
        new Launch(
            KeptFiles.followMove(command, folder),
            Path.of(Json.text(root, "directory")),
            input == null ? null : folder.resolve(input).normalize(),
            Json.optionalText(root, "reset"),
            Json.optionalText(root, "client"),
            root.has("patch") ? Json.list(root, "patch", JsonNode::asText) : List.of(),
            root.path("prebuilt").asBoolean(),
            root.path("fuzzed").asBoolean(),
            TestJson.setting(root));

    Symptom symptom = symptom(root.path("symptom"));
    RunOptions runOptions =
        new RunOptions(
                Duration.ofSeconds(
                    Math.clamp(Json.number(root, "timeLimitSeconds"), 1, Integer.MAX_VALUE)),
                // A script has its own clock, but a guest's order may have to outwait a sleep.
                root.has("guest") ? Duration.ofSeconds(5) : Duration.ZERO,
                0,
                Set.copyOf(Json.list(root, "tolerated", ScheduleFile::site)),
                Recording.NOTHING,
                fuzzedInput(launch))
            .guarding(symptom.sitesToGuard())
            .withPace(Pace.UNHURRIED);
    Replay replay =
        new Replay(
            symptom,
            order(root),
            Json.list(root, "switches", ScheduleFile::savedSwitch),
            runOptions,
            LandmarksJson.read(root, ScheduleFile::site, ScheduleFile::point),
            root.path("plain").asBoolean());
    return new Schedule(
        Json.text(root, "summary"),
        launch.in(guest(root.path("guest"))),
        virtualEnvironment(root.path("world")),
        fingerprints,
        replay);
  }

  private static @Nullable Guest guest(JsonNode node) {
    return node.isMissingNode()
        ? null
        : new Guest(
            Path.of(Json.text(node, "kernel")),
            Json.list(node, "trace", JsonNode::asText),
            Json.optionalText(node, "disk"));
  }

  private static @Nullable Input fuzzedInput(Launch launch) {
    Path file = launch.input();
    try {
      return file == null || !launch.isFuzzed() ? null : new Input(Files.readAllBytes(file));
    } catch (IOException e) {
      throw new BadInputException(
          "cannot read the schedule's input " + file + ". Copy the schedule's whole folder.", e);
    }
  }

  private static Symptom symptom(JsonNode node) {
    String label = Json.text(node, "effect");
    Effect effect =
        Stream.of(Effect.values())
            .filter(each -> each.label().equals(label))
            .findFirst()
            .orElseThrow(() -> new IllegalArgumentException("\"" + label + "\" is no effect"));
    return new Symptom(
        effect,
        Set.copyOf(Json.list(node, "sites", ScheduleFile::site)),
        Json.hexNumber(node, "detail"));
  }

  static VirtualEnvironment virtualEnvironment(JsonNode node) {
    return new VirtualEnvironment(
        Json.hexNumber(node, "realtimeOrigin"),
        Json.hexNumber(node, "monotonicOrigin"),
        Json.hexNumber(node, "entropy"),
        Math.clamp(Json.number(node, "processors"), 1, 1024),
        node.path("revision").asInt(1));
  }

  static List<Chain> order(JsonNode parent) {
    return Json.list(
        parent, "order", chain -> new Chain(Json.list(chain, "points", ScheduleFile::point)));
  }

  static ThreadName threadName(String text) {
    if (!THREAD_NAME.matcher(text).matches()) {
      throw new IllegalArgumentException("\"" + text + "\" is no thread's name");
    }
    return new ThreadName(text);
  }

  static Site site(JsonNode node) {
    return new Site(Json.text(node, "module"), Json.hexNumber(node, "offset"));
  }

  private static Point point(JsonNode node) {
    String thread = Json.optionalText(node, "thread");

    Point point =
        new Point(
            site(node),
            Json.list(node, "callers", ScheduleFile::site),
            thread == null ? null : threadName(thread),
            Math.clamp(Json.number(node, "nth"), 0, Integer.MAX_VALUE),
            Set.of());
    for (String label : Json.list(node, "flags", JsonNode::asText)) {
      point = point.labelled(label);
    }
    return point;
  }

  private static Switch savedSwitch(JsonNode node) {
    if (!node.asText().matches("\\d{1,19} \\d{1,19} \\d{1,8} ([0-8]|16)")) {
      throw new IllegalArgumentException("the switch " + node + " is not four numbers");
    }
    String[] fields = node.asText().split(" ", -1);
    return new Switch(
        Long.parseLong(fields[0]),
        Long.parseLong(fields[1]),
        Integer.parseInt(fields[2]),
        Integer.parseInt(fields[3]));
  }
}
