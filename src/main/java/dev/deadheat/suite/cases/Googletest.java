package dev.deadheat.suite.cases;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.os.Environment;
import dev.deadheat.os.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Cases are chosen through the environment, so they stay chosen under any other command. */
final class Googletest implements Framework {
  private static final String FILTER = "GTEST_FILTER";
  private static final String FILTER_OPTION = "--gtest_filter=";
  private static final String SHARDS = "GTEST_TOTAL_SHARDS";
  private static final String SHARD = "GTEST_SHARD_INDEX";

  /** A case's time differs with the order, and would pass for output that a race has changed. */
  private static final VariableChange NO_TIMES = VariableChange.setting("GTEST_PRINT_TIME", "0");

  private static final List<VariableChange> NO_SHARDS =
      List.of(VariableChange.unsetting(SHARDS), VariableChange.unsetting(SHARD));

  private static final Pattern ONE_CASE = Pattern.compile("[^*?:.-]+\\.[^*?:.-]+");
  private static final Pattern DISABLED = Pattern.compile("(^|[./])DISABLED_");

  /** A filter cannot quote these, which the name of a typed suite may hold. */
  private static final Pattern OPERATORS = Pattern.compile("[:*-]");

  @Override
  public boolean isIn(List<String> libraries, String constants) {
    return libraries.stream()
            .anyMatch(name -> name.startsWith("libgtest") || name.startsWith("libgmock"))
        || constants.contains("@G--gtest_list_tests");
  }

  /** Without the option that would override a test's own choice of cases. */
  static Launch keepingCases(Launch launch) {
    return launch.test().environment().contains(NO_TIMES) ? changed(launch, List.of()) : launch;
  }

  @Override
  public Launch steadied(Launch launch) {
    List<VariableChange> changes = new ArrayList<>(List.of(NO_TIMES));
    filterOf(launch).ifPresent(filter -> changes.add(VariableChange.setting(FILTER, filter)));
    return changed(launch, changes);
  }

  @Override
  public Optional<String> soleCase(Launch launch) {
    return filterOf(launch).filter(ONE_CASE.asMatchPredicate());
  }

  /** A shard would leave out some of those that the filter names. */
  @Override
  public Launch choosing(Launch launch, List<String> cases) {
    String filter =
        cases.stream()
            .map(name -> OPERATORS.matcher(name).replaceAll("?"))
            .collect(Collectors.joining(":"));
    return changed(changed(launch, NO_SHARDS), List.of(VariableChange.setting(FILTER, filter)));
  }

  private static Optional<String> filterOf(Launch launch) {
    return launch.command().reversed().stream()
        .filter(word -> word.startsWith(FILTER_OPTION))
        .map(word -> word.substring(FILTER_OPTION.length()))
        .findFirst();
  }

  private static Launch changed(Launch launch, List<VariableChange> changes) {
    return launch
        .startedAs(
            launch.command().stream().filter(word -> !word.startsWith(FILTER_OPTION)).toList(),
            launch.directory())
        .as(launch.test().changing(changes));
  }

  /** Versions differ in whether a shard lists the cases of the others, so all are listed. */
  @Override
  public List<String> list(Launch launch, Lister lister) {
    Map<String, String> variables = Environment.of(launch);
    boolean runsDisabled =
        launch.command().contains("--gtest_also_run_disabled_tests")
            || !variables.getOrDefault("GTEST_ALSO_RUN_DISABLED_TESTS", "0").equals("0");
    List<String> names =
        listAll(changed(launch, NO_SHARDS), lister).stream()
            .filter(name -> runsDisabled || !DISABLED.matcher(name).find())
            .toList();
    int shards = Math.max(1, numberIn(variables, SHARDS));
    int shard = numberIn(variables, SHARD);
    return IntStream.range(0, names.size())
        .filter(index -> index % shards == shard)
        .mapToObj(names::get)
        .toList();
  }

  /** googletest itself complains of one that is no number. */
  private static int numberIn(Map<String, String> variables, String name) {
    String text = variables.getOrDefault(name, "");
    return text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
  }

  /** The listing as JSON cannot be confused with what the program itself prints. */
  private static List<String> listAll(Launch launch, Lister lister) {
    try (Scratch scratch = Scratch.onDisk()) {
      Path file = scratch.path().resolve("cases.json");
      lister.run(launch, "--gtest_list_tests", "--gtest_output=json:" + file);
      List<String> names = new ArrayList<>();
      for (JsonNode suite : new ObjectMapper().readTree(file.toFile()).path("testsuites")) {
        for (JsonNode each : suite.path("testsuite")) {
          names.add(suite.path("name").asText() + "." + each.path("name").asText());
        }
      }
      return names;
    } catch (IOException _) {
      // It has a main of its own that ignores googletest's options, so it is hunted only whole.
      return List.of();
    }
  }
}
