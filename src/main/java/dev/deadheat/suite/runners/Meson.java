package dev.deadheat.suite.runners;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.os.Subprocess;
import dev.deadheat.runner.process.Program;
import dev.deadheat.suite.TestList;
import dev.deadheat.suite.cases.Cases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The tests of a Meson build folder. Introspection lacks a test's setup and whether it should fail.
 * So Meson also runs the chosen tests behind {@code true}, and its log says how it started each.
 *
 * @param filters meson test's own options and names
 */
public record Meson(List<String> filters) implements TestRunner {
  private static final Tool MESON = new Tool("meson", "Install Meson (apt-get install meson)");
  private static final String WRAPPER = "true";
  private static final String LOG = "deadheat-listing";
  private static final int SKIP_STATUS = 77;
  private static final List<String> TAP_FAILURES =
      List.of("(^|\n)not ok[^#\n]*(\n|$)", "(^|\n)Bail out!");

  /** Meson draws the first at random, and the heap guard does its work. */
  private static final Set<String> LEFT_OUT = Set.of("MALLOC_PERTURB_");

  @Override
  public boolean isOf(Path folder) {
    return Files.isDirectory(folder.resolve("meson-private"));
  }

  @Override
  public List<String> command(Path folder) {
    return List.of("meson", "test", "-C", folder.toAbsolutePath().normalize().toString());
  }

  @Override
  public void build(Path folder, Supervisor supervisor) {
    List<String> arguments = List.of("compile", "--ninja-args=meson-test-prereq");
    Subprocess built = MESON.run(arguments, folder, "the build", supervisor);
    if (built.status() != 0) {
      throw new BadInputException(
          "the build fails. See that meson compile works there.\n" + built.lastWords());
    }
  }

  @Override
  public TestList list(Path folder, List<String> modules, Supervisor supervisor) {
    Path build = folder.toAbsolutePath().normalize();
    try {
      List<JsonNode> started = startedTests(build, supervisor);
      List<JsonNode> declared =
          new ObjectMapper()
              .readTree(build.resolve("meson-info/intro-tests.json").toFile())
              .valueStream()
              .toList();
      Map<String, Integer> uses = new HashMap<>();
      List<TestList.Member> members = new ArrayList<>();
      for (JsonNode test : started) {
        members.add(member(test, declarationOf(test, declared), build, modules, uses));
      }
      return new TestList(new Cases(supervisor).expand(members), List.of());
    } catch (IOException e) {
      throw new BadInputException("cannot read Meson's listing. Run meson setup --reconfigure.", e);
    }
  }

  private List<JsonNode> startedTests(Path build, Supervisor supervisor) throws IOException {
    List<String> arguments =
        Stream.concat(
                Stream.of(
                    "test",
                    "--no-rebuild",
                    "--num-processes=1",
                    "--wrapper=" + WRAPPER,
                    "--logbase=" + LOG),
                filters.stream())
            .toList();
    Subprocess meson = MESON.run(arguments, build, "the listing of the tests", supervisor);
    List<JsonNode> tests = new ArrayList<>();
    try (Stream<Path> files = Files.list(build.resolve("meson-logs"))) {
      for (Path log :
          files.filter(file -> file.getFileName().toString().startsWith(LOG)).toList()) {
        if (log.toString().endsWith(".json")) {
          for (String line : Files.readAllLines(log)) {
            tests.add(new ObjectMapper().readTree(line));
          }
        }
        Files.delete(log);
      }
    }
    if (tests.isEmpty()) {
      throw new BadInputException(
          "meson lists no test in %s. Turn on the project's tests, and see what meson test --list gives with the same filters.\n%s"
              .formatted(build, meson.lastWords()));
    }
    return tests;
  }

  /** The log puts the project and the suites before a name. */
  private static JsonNode declarationOf(JsonNode test, List<JsonNode> declared) {
    List<String> command = Tool.texts(test.path("command"));
    return declared.stream()
        .filter(each -> test.path("name").asText().endsWith(each.path("name").asText()))
        .max(
            Comparator.comparing(
                    (JsonNode each) ->
                        Collections.indexOfSubList(command, Tool.texts(each.path("cmd"))) >= 0)
                .thenComparingInt(each -> each.path("name").asText().length()))
        .orElse(test);
  }

  private static TestList.Member member(
      JsonNode test,
      JsonNode declaration,
      Path build,
      List<String> modules,
      Map<String, Integer> uses) {
    List<String> command = new ArrayList<>(Tool.texts(test.path("command")));
    command.removeFirst();
    command.removeIf(word -> word.startsWith("--gtest_output="));
    Path directory = build.resolve(declaration.path("workdir").asText(""));
    command.set(
        0,
        Program.find(command.getFirst(), directory).map(Path::toString).orElse(command.getFirst()));
    Map<String, String> variables = new HashMap<>();
    test.path("env")
        .properties()
        .forEach(each -> variables.put(each.getKey(), each.getValue().asText()));
    PassRule rule =
        new PassRule(
            test.path("result").asText().equals("UNEXPECTEDPASS"),
            SKIP_STATUS,
            List.of(),
            declaration.path("protocol").asText().equals("tap") ? TAP_FAILURES : List.of(),
            List.of());
    TestSetting setting =
        new TestSetting(
            TestList.numbered(declaration.path("name").asText(), uses),
            Tool.changesIn(variables, LEFT_OUT),
            rule,
            List.of(),
            List.of());
    return TestList.Member.given(
        Launch.ofTest(command, directory, modules, setting),
        !declaration.path("is_parallel").asBoolean(true));
  }
}
