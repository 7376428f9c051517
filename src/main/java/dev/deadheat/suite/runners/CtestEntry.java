package dev.deadheat.suite.runners;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.model.launch.VariableChange;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One test of CTest's listing, whose form ctest(1) gives as "Show as JSON Object Model". */
final class CtestEntry {
  private static final String RESET = "=reset:";

  final String name;

  /** Empty if its program is not built. */
  final List<String> command;

  private final Map<String, JsonNode> properties = new HashMap<>();

  CtestEntry(JsonNode node) {
    name = node.path("name").asText();
    command = Tool.texts(node.path("command"));
    node.path("properties")
        .forEach(each -> properties.put(each.path("name").asText(), each.path("value")));
  }

  private JsonNode property(String key) {
    return properties.getOrDefault(key, MissingNode.getInstance());
  }

  List<String> list(String key) {
    return Tool.texts(property(key));
  }

  boolean isDisabled() {
    return property("DISABLED").asBoolean();
  }

  /** Those that depend on others keep their order by running alone. */
  boolean runsAlone() {
    return property("RUN_SERIAL").asBoolean()
        || !list("RESOURCE_LOCK").isEmpty()
        || (!list("DEPENDS").isEmpty() && list("FIXTURES_REQUIRED").isEmpty());
  }

  /** Whether it has CMake configure or build something, and not run a command or a script. */
  boolean isBuild() {
    return !command.isEmpty()
        && (command.getFirst().endsWith("/cmake") || command.getFirst().endsWith("/ctest"))
        && !command.contains("-E")
        && command.stream().noneMatch(word -> word.startsWith("-P"));
  }

  /** The fixtures that it sets up or cleans up. */
  List<String> serves() {
    return Stream.concat(list("FIXTURES_SETUP").stream(), list("FIXTURES_CLEANUP").stream())
        .toList();
  }

  Path directory(Path build) {
    return build.resolve(property("WORKING_DIRECTORY").asText());
  }

  PassRule passRule() {
    JsonNode skip = property("SKIP_RETURN_CODE");
    return new PassRule(
        property("WILL_FAIL").asBoolean(),
        skip.isInt() ? skip.asInt() : null,
        list("PASS_REGULAR_EXPRESSION"),
        list("FAIL_REGULAR_EXPRESSION"),
        list("SKIP_REGULAR_EXPRESSION"));
  }

  /** Throws an {@link IllegalArgumentException} for a modification that CTest would refuse too. */
  List<VariableChange> environment() {
    List<VariableChange> modifications = new ArrayList<>();
    for (String text : list("ENVIRONMENT_MODIFICATION")) {
      String variable = text.split("=", 2)[0];
      if (text.startsWith(RESET, variable.length())) {
        modifications.removeIf(change -> change.name().equals(variable));
      } else {
        modifications.add(VariableChange.parse(text));
      }
    }
    Stream<VariableChange> settings =
        list("ENVIRONMENT").stream()
            .map(text -> text.split("=", 2))
            .filter(parts -> !parts[0].isEmpty())
            .map(
                parts ->
                    parts.length == 2
                        ? VariableChange.setting(parts[0], parts[1])
                        : VariableChange.unsetting(parts[0]));
    return Stream.concat(settings, modifications.stream()).toList();
  }
}
