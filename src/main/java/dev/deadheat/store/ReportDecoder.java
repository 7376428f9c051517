package dev.deadheat.store;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Actor;
import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.Funnel;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.finding.Variable;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.LoadedModule;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads back what {@link ReportFile} wrote. A field that came after the first release may lack. */
final class ReportDecoder {
  /** An id becomes the name of a folder. */
  private static final Pattern ID = Pattern.compile("\\w[\\w-]{0,63}");

  private static final long MOST_MILLISECONDS = Duration.ofDays(100 * 365).toMillis();

  private final Path folder;
  private final Map<String, Path> schedulePaths = new HashMap<>();
  private final Map<String, Schedule> schedules = new HashMap<>();

  ReportDecoder(Path folder) {
    this.folder = folder;
  }

  /** Throws an {@link IllegalArgumentException} that names the field at fault. */
  SavedReport decode(JsonNode root) {
    if (Json.number(root, "format") > ReportFile.FORMAT) {
      throw new BadInputException(
          SavedReport.fileIn(folder) + " was written by a later Deadheat. Upgrade to read it.");
    }
    List<String> command = texts(root, "command");
    if (command.isEmpty()) {
      throw new IllegalArgumentException("it names no program");
    }
    JsonNode stats = root.path("stats");
    List<Finding> suppressed =
        root.has(AssessmentJson.SUPPRESSED)
            ? Json.list(root, AssessmentJson.SUPPRESSED, this::finding)
            : List.of();
    HuntResult result =
        new HuntResult(
            stop(Json.text(root, "stop")),
            findings(
                root, "findings", suppressed.stream().filter(each -> !each.isTimingAssumption())),
            findings(
                root, "timingAssumptions", suppressed.stream().filter(Finding::isTimingAssumption)),
            funnel(stats),
            coverage(stats, modules(root)),
            exploration(root, stats),
            texts(root, "notes"),
            TestJson.tests(root),
            untested(root.path("untested")));
    return new SavedReport(
        folder,
        result,
        command,
        Json.number(root, "seed"),
        root.path(ReportFile.MERGED_SEARCHES).asInt(1),
        Map.copyOf(schedulePaths),
        Map.copyOf(schedules),
        AssessmentJson.read(root));
  }

  /** The suppressed ones take their places again, since other suppressions may now apply. */
  private List<Finding> findings(JsonNode root, String field, Stream<Finding> suppressed) {
    List<Finding> all = new ArrayList<>(Json.list(root, field, this::finding));
    if (all.addAll(suppressed.toList())) {
      all.sort(Finding.BY_SEVERITY);
    }
    return List.copyOf(all);
  }

  private static @Nullable Untested untested(JsonNode node) {
    if (node.isMissingNode()) {
      return null;
    }
    String label = Json.text(node, "cause");
    return new Untested(
        Stream.of(Untested.Cause.values())
            .filter(cause -> cause.label().equals(label))
            .findFirst()
            .orElseThrow(() -> new IllegalArgumentException("\"" + label + "\" is no cause")),
        Json.text(node, "message"),
        Json.text(node, "output"));
  }

  private static HuntResult.Stop stop(String label) {
    return Stream.of(HuntResult.Stop.values())
        .filter(stop -> ReportFile.label(stop).equals(label))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("\"" + label + "\" is no reason to stop"));
  }

  private static Funnel funnel(JsonNode stats) {
    return new Funnel(
        integer(stats, "accessPairs"),
        integer(stats, "afterLockset"),
        integer(stats, "rootPairs"),
        integer(stats, "checkPairs"),
        integer(stats, "deepPairs"),
        integer(stats, "callPairs"),
        stats.path("foundLocks").asInt());
  }

  private static HuntResult.Coverage coverage(JsonNode stats, List<LoadedModule> modules) {
    return new HuntResult.Coverage(
        Json.number(stats, "runs"),
        Json.number(stats, "completeRuns"),
        Duration.ofMillis(Math.clamp(Json.number(stats, "milliseconds"), 0, MOST_MILLISECONDS)),
        integer(stats, "threads"),
        integer(stats, "candidatesTried"),
        integer(stats, "candidatesLeft"),
        integer(stats, "racesProved"),
        modules);
  }

  private static Exploration exploration(JsonNode root, JsonNode stats) {
    return new Exploration(
        stats.path("generatedCallPairs").asLong(),
        stats.path("realisedCallPairs").asLong(),
        stats.path("inputs").asInt(),
        stats.path("branches").asInt(),
        root.has("growth") ? Json.list(root, "growth", ReportDecoder::moment) : List.of());
  }

  private static Exploration.Moment moment(JsonNode node) {
    return new Exploration.Moment(
        Duration.ofMillis(Math.clamp(Json.number(node, "milliseconds"), 0, MOST_MILLISECONDS)),
        Json.number(node, "runs"),
        integer(node, "callPairs"),
        integer(node, "branches"),
        integer(node, "racesProved"));
  }

  private static List<LoadedModule> modules(JsonNode root) {
    if (!root.has("modules")) {
      return List.of();
    }
    return Json.list(
        root,
        "modules",
        node ->
            new LoadedModule(
                Json.text(node, "path"),
                node.path("patched").asBoolean(),
                node.path("seenShare").asDouble()));
  }

  private Finding finding(JsonNode node) {
    String id = Json.text(node, "id");
    if (!ID.matcher(id).matches() || schedules.containsKey(id)) {
      throw new IllegalArgumentException("the id \"" + id + "\" is malformed or comes twice");
    }
    Finding finding =
        new Finding(
            id,
            Json.number(node, "foundAtRun"),
            Json.text(node, "summary"),
            Json.list(node, "races", ReportDecoder::race),
            node.has("order") ? harm(node) : null,
            schedule(id, Path.of(Json.text(node, "schedule"))).replay(),
            TestJson.place(node),
            IdentityJson.read(node));
    if (!finding.effect().label().equals(Json.text(node, "effect"))) {
      throw new IllegalArgumentException("the schedule of " + id + " is another finding's");
    }
    if (finding.harm() == null && finding.races().isEmpty()) {
      throw new IllegalArgumentException(id + " has neither a race nor an \"order\"");
    }
    return finding;
  }

  private Schedule schedule(String id, Path relative) {
    if (relative.isAbsolute() || relative.normalize().startsWith("..")) {
      throw new IllegalArgumentException("the schedule of " + id + " lies outside its folder");
    }
    Path file = folder.resolve(relative);
    if (Files.notExists(file)) {
      throw new BadInputException(
          "the schedule "
              + file
              + " is missing. Copy the whole --out folder, and not report.json alone.");
    }
    Schedule schedule = ScheduleFile.read(file);
    schedulePaths.put(id, relative);
    schedules.put(id, schedule);
    return schedule;
  }

  private static Race race(JsonNode node) {
    List<Race.Side> sides = Json.list(node, "accesses", ReportDecoder::side);
    if (sides.size() != 2) {
      throw new IllegalArgumentException("a race does not have two \"accesses\"");
    }
    return new Race(
        sides.getFirst(),
        sides.getLast(),
        variable(node.path("memory")),
        node.path("mayBeAtomics").asBoolean(),
        node.path("isMarked").asBoolean(),
        node.has("doubt") ? doubt(Json.text(node, "doubt")) : null);
  }

  private static Race.Doubt doubt(String label) {
    return Stream.of(Race.Doubt.values())
        .filter(doubt -> doubt.label().equals(label))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("\"" + label + "\" is no \"doubt\""));
  }

  private static Race.Side side(JsonNode node) {
    return new Race.Side(
        new Site(Json.text(node, "module"), Json.hexNumber(node, "offset")),
        node.path("write").asBoolean(),
        integer(node, "locksHeld"),
        activity(node),
        code(node));
  }

  private static List<String> code(JsonNode node) {
    return node.has("code") ? texts(node, "code") : List.of();
  }

  private static Activity step(JsonNode node) {
    Activity plain = activity(node);
    return new Activity(plain.actor(), plain.action(), plain.stack(), code(node));
  }

  private static Finding.Harm harm(JsonNode node) {
    JsonNode order = node.path("order");
    JsonNode swapped = order.path("swapped");
    Story.Swap swap =
        swapped.isMissingNode()
            ? null
            : new Story.Swap(
                integer(swapped, "step"), integer(swapped, "afterStep"), rate(swapped));
    return new Finding.Harm(
        new Story(
            Json.list(order, "steps", ReportDecoder::step), rate(order), swap, caveats(order)),
        Json.list(node, "threads", ReportDecoder::activity),
        node.has("memory") ? variable(node.path("memory")) : null,
        Json.list(
            node,
            "output",
            excerpt ->
                new Finding.Excerpt(Json.text(excerpt, "title"), Json.text(excerpt, "text"))),
        node.has("stallNanoseconds")
            ? Duration.ofNanos(Json.number(node, "stallNanoseconds"))
            : null,
        texts(node, "alsoSeenAs"));
  }

  /** Early releases saved none, and gave a rate with no steps where a replay had missed. */
  private static Set<Story.Caveat> caveats(JsonNode order) {
    if (!order.has("caveats")) {
      Story.Rate rate = rate(order);
      boolean missed = order.path("steps").isEmpty() && rate.failures() < rate.runs();
      return missed ? Set.of(Story.Caveat.NOT_ISOLATED, Story.Caveat.UNREPEATABLE) : Set.of();
    }
    List<String> labels = texts(order, "caveats");
    return Set.copyOf(
        Stream.of(Story.Caveat.values()).filter(each -> labels.contains(each.label())).toList());
  }

  private static Story.Rate rate(JsonNode node) {
    return new Story.Rate(integer(node, "failures"), integer(node, "runs"));
  }

  private static Variable variable(JsonNode node) {
    return new Variable(
        Json.text(node, "description"),
        Json.optionalText(node, "global"),
        Json.optionalText(node, "path"),
        Json.optionalText(node, "type"),
        Json.list(node, "history", ReportDecoder::activity));
  }

  private static Activity activity(JsonNode node) {
    JsonNode thread = node.path("thread");
    Actor actor =
        new Actor(
            integer(thread, "number"),
            new ThreadName(Json.text(thread, "name")),
            Json.text(thread, "routine"),
            Json.list(thread, "createdAt", ReportDecoder::frame));
    return new Activity(
        actor, Json.text(node, "action"), Json.list(node, "stack", ReportDecoder::frame));
  }

  private static Frame frame(JsonNode node) {
    String file = Json.optionalText(node, "file");
    // The first release did not say. Distributions name their libraries' files by relative paths.
    boolean isPrebuilt = node.path("prebuilt").asBoolean(file != null && !file.startsWith("/"));
    return new Frame(
        Json.text(node, "function"),
        file,
        integer(node, "line"),
        isPrebuilt,
        Json.optionalText(node, "module"));
  }

  private static List<String> texts(JsonNode parent, String field) {
    return Json.list(parent, field, JsonNode::asText);
  }

  private static int integer(JsonNode parent, String field) {
    return Math.clamp(Json.number(parent, field), Integer.MIN_VALUE, Integer.MAX_VALUE);
  }
}
