package dev.deadheat.suite;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.os.Scratch;
import dev.deadheat.os.Subprocess;
import dev.deadheat.runner.process.Executable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Makes a test of each case of a googletest program. The case is chosen through the environment, so
 * it stays chosen when a replay is given another command.
 */
public final class Googletest {
  private static final String FILTER = "GTEST_FILTER";
  private static final String FILTER_OPTION = "--gtest_filter=";

  /** A case's time differs with the order, and would pass for output that a race has changed. */
  private static final VariableChange NO_TIMES = VariableChange.setting("GTEST_PRINT_TIME", "0");

  private static final Pattern ONE_CASE = Pattern.compile("[^*?:.-]+\\.[^*?:.-]+");
  private static final Pattern DISABLED = Pattern.compile("(^|[./])DISABLED_");
  private static final Duration LISTING_LIMIT = Duration.ofSeconds(30);

  /** Linux takes no variable of 128 KB. */
  private static final int LONGEST_FILTER = 100_000;

  private final Map<String, Boolean> programs = new HashMap<>();
  private final Supervisor supervisor;

  private Googletest(Supervisor supervisor) {
    this.supervisor = supervisor;
  }

  /** The cases and then the whole. Empty unless it is a googletest program with several cases. */
  public static Optional<TestList> casesOf(Launch launch, Supervisor supervisor) {
    Googletest known = new Googletest(supervisor);
    if (!known.isOne(launch)) {
      return Optional.empty();
    }
    Launch whole = prepared(launch, nameOfWhole(launch));
    List<TestList.Member> members = new ArrayList<>(known.cases(whole, ""));
    members.add(TestList.Member.given(whole));
    return members.size() == 1 ? Optional.empty() : Optional.of(new TestList(members, List.of()));
  }

  /** Adds the cases of tests that are whole programs, and the wholes of those that are cases. */
  static List<TestList.Member> expand(List<Launch> tests, Supervisor supervisor) {
    Googletest known = new Googletest(supervisor);
    List<TestList.Member> members = new ArrayList<>();
    Map<Launch, List<String>> casesOfWhole = new LinkedHashMap<>();
    for (Launch test : tests) {
      if (!known.isOne(test)) {
        members.add(TestList.Member.given(test));
        continue;
      }
      String name = String.valueOf(test.test().name());
      Launch launch = prepared(test, name);
      String filter = filterOf(test).orElse("");
      if (!ONE_CASE.matcher(filter).matches()) {
        members.addAll(known.cases(launch, name + ": "));
      } else if (holdsForParts(test.test().passRule())) {
        casesOfWhole
            .computeIfAbsent(prepared(unfiltered(test), nameOfWhole(test)), _ -> new ArrayList<>())
            .add(filter);
      }
      members.add(TestList.Member.given(launch));
    }
    Map<String, Integer> uses = new HashMap<>();
    casesOfWhole.forEach(
        (whole, cases) -> {
          String filter = String.join(":", cases);
          if (cases.size() > 1 && filter.length() <= LONGEST_FILTER) {
            String name = TestList.numbered(nameOfWhole(whole), uses);
            members.add(new TestList.Member(filtered(whole, name, filter), true, null));
          }
        });
    return members;
  }

  /** Without the option that would override a test's own choice of cases. */
  public static Launch keepingCases(Launch launch) {
    return launch.test().environment().contains(NO_TIMES) ? unfiltered(launch) : launch;
  }

  private static String nameOfWhole(Launch launch) {
    return Path.of(Executable.of(launch, "")).getFileName() + " (whole)";
  }

  private boolean isOne(Launch launch) {
    try {
      return programs.computeIfAbsent(Executable.of(launch, ""), Googletest::hasLibrary);
    } catch (BadInputException _) {
      // Its hunt will say what is wrong with it.
      return false;
    }
  }

  /** By its help text, which outlives strip; or by the call into a shared googletest. */
  private static boolean hasLibrary(String program) {
    if (!ElfFile.isElf(Path.of(program))) {
      return false;
    }
    ElfFile file = ElfFile.open(Path.of(program));
    return file.needed().stream()
            .anyMatch(name -> name.startsWith("libgtest") || name.startsWith("libgmock"))
        || file.textOf(".rodata").contains("@G--gtest_list_tests");
  }

  private static Optional<String> filterOf(Launch launch) {
    return launch.command().reversed().stream()
        .filter(word -> word.startsWith(FILTER_OPTION))
        .map(word -> word.substring(FILTER_OPTION.length()))
        .findFirst();
  }

  private static Launch unfiltered(Launch launch) {
    return launch.startedAs(
        launch.command().stream().filter(word -> !word.startsWith(FILTER_OPTION)).toList(),
        launch.directory());
  }

  private static Launch prepared(Launch launch, String name) {
    Launch quiet = unfiltered(launch).as(launch.test().narrowed(name, List.of(NO_TIMES)));
    return filterOf(launch).map(filter -> filtered(quiet, name, filter)).orElse(quiet);
  }

  private static Launch filtered(Launch launch, String name, String filter) {
    return launch.as(launch.test().narrowed(name, List.of(VariableChange.setting(FILTER, filter))));
  }

  /** That the whole must fail, or must print something, says nothing of each case. */
  private static boolean holdsForParts(PassRule rule) {
    return !rule.isInverted() && rule.required().isEmpty();
  }

  /** Empty unless there are several. */
  private List<TestList.Member> cases(Launch whole, String prefix) {
    TestSetting test = whole.test();
    TestSetting plain =
        new TestSetting(
            test.name(), test.environment(), PassRule.PLAIN, test.setUp(), test.cleanUp());
    Launch part = holdsForParts(test.passRule()) ? whole : whole.as(plain);
    boolean runsDisabled = whole.command().contains("--gtest_also_run_disabled_tests");
    List<String> names =
        list(whole).stream()
            .filter(name -> runsDisabled || !DISABLED.matcher(name).find())
            .toList();
    return names.size() < 2
        ? List.of()
        : names.stream()
            .map(
                name -> new TestList.Member(filtered(part, prefix + name, name), true, test.name()))
            .toList();
  }

  /** The listing as JSON cannot be confused with what the program itself prints. */
  private List<String> list(Launch launch) {
    try (Scratch scratch = Scratch.onDisk()) {
      Path file = scratch.path().resolve("cases.json");
      List<String> command = new ArrayList<>(launch.command());
      command.addAll(List.of("--gtest_list_tests", "--gtest_output=json:" + file));
      Subprocess.run(
          command,
          launch.directory(),
          launch.test().environment(),
          LISTING_LIMIT,
          supervisor::mustStop);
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
