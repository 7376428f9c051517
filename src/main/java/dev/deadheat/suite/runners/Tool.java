package dev.deadheat.suite.runners;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.os.Environment;
import dev.deadheat.os.Subprocess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A runner's program.
 *
 * @param remedy for when it is missing
 */
record Tool(String name, String remedy) {
  /** A build may be long, and a signal ends it. */
  private static final Duration LIMIT = Duration.ofDays(1);

  /** {@code work} is what the user is told of if it is stopped, such as "the build". */
  Subprocess run(List<String> arguments, Path folder, String work, Supervisor supervisor) {
    List<String> command = Stream.concat(Stream.of(name), arguments.stream()).toList();
    Subprocess ended = Subprocess.run(command, folder, List.of(), LIMIT, supervisor::mustStop);
    if (ended.status() != 0 && supervisor.mustStopSoon()) {
      throw supervisor.stoppedIn(work);
    }
    if (ended.status() == Subprocess.NOT_STARTED) {
      throw new BadInputException("cannot start " + name + ". " + remedy + ", or add it to PATH.");
    }
    return ended;
  }

  /** What it has added to the user's environment for a test, but for the variables left out. */
  static List<VariableChange> changesIn(Map<String, String> variables, Set<String> leftOut) {
    Map<String, String> own = Environment.asUser(List.of()).environment();
    return variables.entrySet().stream()
        .filter(each -> !leftOut.contains(each.getKey()))
        .filter(each -> !each.getValue().equals(own.get(each.getKey())))
        .sorted(Map.Entry.comparingByKey())
        .map(each -> VariableChange.setting(each.getKey(), each.getValue()))
        .toList();
  }

  static List<String> texts(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).toList();
  }
}
