package dev.deadheat.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Actor;
import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.Funnel;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.finding.Variable;
import dev.deadheat.model.run.LoadedModule;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** report.json. docs/formats.md describes it. */
final class ReportFile {
  static final int FORMAT = 1;
  static final String MERGED_SEARCHES = "mergedSearches";

  private ReportFile() {}

  /** Whether Deadheat wrote the file, and so may replace it. */
  static boolean isReport(Path file) {
    try {
      JsonNode root = Json.read(file);
      return root.path("format").isInt()
          && root.path("stats").has("runs")
          && root.path("findings").isArray();
    } catch (IOException _) {
      return false;
    }
  }

  /** Whether the report command wrote the file, and not a search. */
  static boolean isMerged(Path file) {
    try {
      return Json.read(file).has(MERGED_SEARCHES);
    } catch (IOException _) {
      return false;
    }
  }

  /** {@code schedules} holds each finding's, by id and relative to the report. */
  static byte[] encode(
      HuntResult result, List<String> command, long seed, Map<String, Path> schedules)
      throws IOException {
    return Json.bytes(tree(result, command, seed, schedules));
  }

  static byte[] encodeMerged(
      HuntResult result, List<String> command, long seed, Map<String, Path> schedules, int searches)
      throws IOException {
    return Json.bytes(tree(result, command, seed, schedules).put(MERGED_SEARCHES, searches));
  }

  private static ObjectNode tree(
      HuntResult result, List<String> command, long seed, Map<String, Path> schedules) {
    ObjectNode root = Json.object().put("format", FORMAT);
    command.forEach(root.putArray("command")::add);
    root.put("seed", seed).put("stop", label(result.stop()));
    putStats(root.putObject("stats"), result.funnel(), result.coverage(), result.exploration());
    ArrayNode modules = root.putArray("modules");
    for (LoadedModule module : result.coverage().modules()) {
      modules
          .addObject()
          .put("path", module.path())
          .put("patched", module.isPatched())
          .put("seenShare", module.seenShare());
    }
    Untested untested = result.untested();
    if (untested != null) {
      root.putObject("untested")
          .put("cause", untested.cause().label())
          .put("message", untested.message())
          .put("output", untested.output());
    }
    result.notes().forEach(root.putArray("notes")::add);
    putFindings(root.putArray("findings"), result.findings(), schedules);
    putFindings(root.putArray("timingAssumptions"), result.timingAssumptions(), schedules);
    TestJson.putTests(root, result.tests());
    putGrowth(root.putArray("growth"), result.exploration().growth());
    return root;
  }

  static String label(HuntResult.Stop stop) {
    return stop.label();
  }

  private static void putGrowth(ArrayNode array, List<Exploration.Moment> growth) {
    for (Exploration.Moment moment : growth) {
      array
          .addObject()
          .put("milliseconds", moment.elapsed().toMillis())
          .put("runs", moment.runs())
          .put("callPairs", moment.callPairs())
          .put("branches", moment.branches())
          .put("racesProved", moment.racesProved());
    }
  }

  private static void putStats(
      ObjectNode stats, Funnel funnel, HuntResult.Coverage coverage, Exploration exploration) {
    stats
        .put("runs", coverage.runs())
        .put("completeRuns", coverage.completeRuns())
        .put("milliseconds", coverage.elapsed().toMillis())
        .put("threads", coverage.mostThreads())
        .put("accessPairs", funnel.accessPairs())
        .put("afterLockset", funnel.afterLockset())
        .put("rootPairs", funnel.rootPairs())
        .put("checkPairs", funnel.checkPairs())
        .put("deepPairs", funnel.deepPairs())
        .put("callPairs", funnel.callPairs())
        .put("generatedCallPairs", exploration.generatedCallPairs())
        .put("realisedCallPairs", exploration.realisedCallPairs())
        .put("inputs", exploration.inputs())
        .put("branches", exploration.branches())
        .put("foundLocks", funnel.foundLocks())
        .put("candidatesTried", coverage.candidatesTried())
        .put("candidatesLeft", coverage.candidatesLeft())
        .put("racesProved", coverage.racesProved());
  }

  private static void putFindings(
      ArrayNode array, List<Finding> findings, Map<String, Path> schedules) {
    for (Finding finding : findings) {
      ObjectNode node =
          array
              .addObject()
              .put("id", finding.id())
              .put("effect", finding.effect().label())
              .put("summary", finding.summary())
              .put("foundAtRun", finding.foundAtRun())
              .put("schedule", String.valueOf(schedules.get(finding.id())));
      if (finding.replay().runOptions().input() != null) {
        node.put(
            "input", OutFolder.inputBeside(requireNonNull(schedules.get(finding.id()))).toString());
      }
      if (finding.isUnsure()) {
        node.put("unsure", true);
      }
      if (finding.replay().isPlain()) {
        node.put("plain", true);
      }
      TestJson.putPlace(node, finding.test());
      ArrayNode races = node.putArray("races");
      finding.races().forEach(race -> putRace(races.addObject(), race));
      Finding.Harm harm = finding.harm();
      if (harm != null) {
        putHarm(node, harm);
      }
      IdentityJson.put(node, finding.identity());
    }
  }

  private static void putRace(ObjectNode node, Race race) {
    ArrayNode accesses = node.putArray("accesses");
    for (Race.Side side : race.sides()) {
      ObjectNode access =
          accesses
              .addObject()
              .put("write", side.isWrite())
              .put("module", side.site().module())
              .put("offset", Json.hex(side.site().offset()))
              .put("locksHeld", side.locksHeld());
      putActivity(access, side.activity());
      side.code().forEach(access.putArray("code")::add);
    }
    Race.Doubt doubt = race.doubt();
    if (doubt != null) {
      node.put("doubt", doubt.label());
    }
    if (race.isMarked()) {
      node.put("isMarked", true);
    }
    putVariable(node.put("mayBeAtomics", race.mayBeAtomics()).putObject("memory"), race.variable());
  }

  private static void putHarm(ObjectNode node, Finding.Harm harm) {
    Story story = harm.story();
    ObjectNode order = node.putObject("order");
    putActivities(order.putArray("steps"), story.steps());
    putRate(order, story.rate());
    Story.Swap swap = story.swap();
    if (swap != null) {
      putRate(
          order.putObject("swapped").put("step", swap.step()).put("afterStep", swap.afterStep()),
          swap.rate());
    }
    story.caveats().stream()
        .sorted()
        .map(Story.Caveat::label)
        .forEach(order.putArray("caveats")::add);
    node.put("needsNoOrder", story.needsNoOrder());
    putActivities(node.putArray("threads"), harm.threads());
    Variable variable = harm.variable();
    if (variable != null) {
      putVariable(node.putObject("memory"), variable);
    }
    Duration stall = harm.stall();
    if (stall != null) {
      node.put("stallNanoseconds", stall.toNanos());
    }
    ArrayNode output = node.putArray("output");
    harm.excerpts()
        .forEach(
            excerpt ->
                output.addObject().put("title", excerpt.title()).put("text", excerpt.text()));
    harm.alsoSeenAs().forEach(node.putArray("alsoSeenAs")::add);
  }

  private static void putRate(ObjectNode node, Story.Rate rate) {
    node.put("failures", rate.failures()).put("runs", rate.runs());
  }

  private static void putVariable(ObjectNode node, Variable variable) {
    node.put("description", variable.description()).put("global", variable.global());
    if (variable.path() != null) {
      node.put("path", variable.path());
    }
    if (variable.type() != null) {
      node.put("type", variable.type());
    }
    putActivities(node.putArray("history"), variable.history());
  }

  private static void putActivities(ArrayNode array, List<Activity> activities) {
    for (Activity activity : activities) {
      ObjectNode node = array.addObject();
      putActivity(node, activity);
      activity.code().forEach(line -> node.withArrayProperty("code").add(line));
    }
  }

  private static void putActivity(ObjectNode node, Activity activity) {
    Actor actor = activity.actor();
    ObjectNode thread =
        node.putObject("thread")
            .put("number", actor.number())
            .put("name", actor.name().path())
            .put("routine", actor.routine());
    putStack(thread.putArray("createdAt"), actor.createdAt());
    putStack(node.put("action", activity.action()).putArray("stack"), activity.stack());
  }

  static void putStack(ArrayNode array, List<Frame> stack) {
    for (Frame frame : stack) {
      array
          .addObject()
          .put("function", frame.function())
          .put("file", frame.file())
          .put("line", frame.line())
          .put("prebuilt", frame.isPrebuilt())
          .put("module", frame.module());
    }
  }
}
