package dev.deadheat.suite;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One project, built by the real CMake, whose tests use each property that Deadheat honours. */
class CtestTest {
  private static final String PROGRAM =
      """
      int count;
      void add(void) { count++; }
      int loses_update(void) { both(add, add); return count != 2; }
      int is(const char *name, const char *value) { return getenv(name) && !strcmp(getenv(name), value); }
      int main(int words, char **word) {
          const char *mode = word[1];
          if (!strcmp(mode, "log")) { FILE *log = fopen(word[2], "a"); fputs("x", log); return 0; }
          if (!strcmp(mode, "placed")) {
              if (!access("here", F_OK) && is("LIST", "a:b:c") && is("KEPT", "1") && !getenv("GONE")) race();
              return 0;
          }
          if (!strcmp(mode, "needs")) { if (!access(word[2], F_OK)) race(); return 0; }
          if (!strcmp(mode, "inverted")) return loses_update() ? 0 : 3;
          if (!strcmp(mode, "either")) return loses_update() ? 77 : 0;
          if (!strcmp(mode, "says")) { fputs(loses_update() ? "bad{1}" : "good", stderr); return 0; }
          both(nothing, nothing);
          return atoi(word[2]);
      }
      """;

  private static final String LISTS =
      """
      cmake_minimum_required(VERSION 3.22)
      project(sample C)
      enable_testing()
      set(CMAKE_C_FLAGS_RELWITHDEBINFO -g)
      add_executable(program program.c)
      add_executable(unbuilt EXCLUDE_FROM_ALL program.c)
      function(test name)
        cmake_parse_arguments(PARSE_ARGV 1 given "" "" "RUNS;WITH")
        add_test(NAME ${name} COMMAND ${given_RUNS})
        set_tests_properties(${name} PROPERTIES TIMEOUT 60 ${given_WITH})
      endfunction()
      test(single RUNS program log single.log WITH LABELS quick)
      test(placed RUNS program placed WITH WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}/data")
      set_property(TEST placed PROPERTY ENVIRONMENT LIST=b KEPT=1 GONE=1)
      set_property(TEST placed PROPERTY ENVIRONMENT_MODIFICATION
        LIST=path_list_prepend:a LIST=path_list_append:c KEPT=set:2 KEPT=reset: GONE=unset:)
      test(disabled RUNS program log disabled.log WITH DISABLED TRUE)
      test(unbuilt RUNS unbuilt)
      test(clean RUNS program ends 0 WITH LABELS quick)
      test(broken RUNS program ends 4)
      test(inverted RUNS program inverted WITH WILL_FAIL TRUE)
      test(skips RUNS program either WITH SKIP_RETURN_CODE 77)
      test(forbids RUNS program says WITH FAIL_REGULAR_EXPRESSION "ba[a-z]{1}")
      test(needs RUNS program needs made WITH FIXTURES_REQUIRED file)
      test(makes RUNS sh -c "touch made && echo done && false"
        WITH FIXTURES_SETUP file PASS_REGULAR_EXPRESSION done)
      test(declines RUNS sh -c "exit 77" WITH FIXTURES_SETUP file SKIP_RETURN_CODE 77)
      test(removes RUNS rm made WITH FIXTURES_CLEANUP file)
      test(stranded RUNS program ends 0 WITH FIXTURES_REQUIRED never)
      test(refuses RUNS false WITH FIXTURES_SETUP never)
      """;

  @TempDir static Path root;
  private static Path build;

  @TempDir Path folder;

  @BeforeAll
  static void buildProject() {
    Shell shell = Shell.in(root);
    shell.write("my projé/CMakeLists.txt", LISTS);
    shell.write("my projé/data/here", "");
    Snippets.source(Shell.in(root.resolve("my projé")), Snippets.RACE + PROGRAM);
    build = root.resolve("my projé/build");
    shell
        .env("CC", Shell.CC.toString())
        .run("cmake", "-G", "Ninja Multi-Config", "-S", "my projé", "-B", build)
        .expect(0);
    shell.run("cmake", "--build", build, "--config", "RelWithDebInfo").expect(0);
  }

  private Hunt ctest(Object... options) {
    return Hunt.run(Shell.in(folder).warm(), "ctest", build, options);
  }

  static Map<String, JsonNode> tests(Hunt hunt) {
    return hunt.report()
        .required("tests")
        .valueStream()
        .collect(Collectors.toMap(test -> test.required("name").asText(), test -> test));
  }

  private static JsonNode failureOf(Hunt hunt, String test) {
    return hunt.findings().stream()
        .filter(finding -> finding.path("test").asText().equals(test))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void testsShareOneBudgetAndOneReport() throws IOException {
    Files.deleteIfExists(build.resolve("single.log"));
    Hunt hunt =
        ctest("--runs", 400, "--strategy=pairs", "-E", "inverted|skips|forbids|needs").expect(66);

    Map<String, JsonNode> tests = tests(hunt);
    assertThat(
            tests.values().stream()
                .map(test -> test.get("name").asText() + " " + test.get("state").asText()))
        .contains(
            "single no-threads",
            "placed hunted",
            "clean hunted",
            "disabled left-out",
            "unbuilt not-hunted",
            "stranded not-hunted");
    assertThat(build.resolve("single.log")).hasContent("x");
    assertThat(build.resolve("disabled.log")).doesNotExist();
    assertThat(tests.get("stranded").get("remark").asText()).contains("the fixture refuses");
    assertThat(hunt.text()).contains("Not hunted: broken: No run passed");
    assertThat(tests.values().stream().mapToLong(test -> test.get("runs").asLong()).sum())
        .isEqualTo(hunt.stat("runs"))
        .isBetween(400L, 500L);
    assertThat(tests.get("clean").get("runs").asLong()).isGreaterThan(50);

    assertThat(hunt.effects()).containsExactly("crash");
    JsonNode crash = failureOf(hunt, "placed");
    assertThat(hunt.replay(crash, 3).expect(66).out()).endsWith("reproduced 3 of 3\n");
    hunt.shell().run(Shell.DEADHEAT, "replay", "--native", hunt.schedule(crash)).expect(66);
    assertThat(hunt.shell().run(Shell.DEADHEAT, "report", hunt.out()).expect(66).out())
        .contains("placed");
  }

  @ParameterizedTest
  @ValueSource(strings = {"inverted", "forbids"})
  void aTestFailsByItsOwnRule(String test) {
    Hunt hunt = ctest("--runs", 60, "-C", "RelWithDebInfo", "-R", test).expect(66);
    assertThat(hunt.effects()).containsExactly("exit-status");
    assertThat(hunt.text()).contains("though the program ends with status 0");
    hunt.replay(failureOf(hunt, test), 1).expect(66);
  }

  @Test
  void aSkipIsNoFailure() {
    assertThat(ctest("--runs", 60, "-R", "skips").effects()).containsExactly("none-seen");
  }

  @Test
  void fixturesStandDuringHuntAndReplay() {
    Hunt hunt = ctest("--runs", 60, "-R", "needs").expect(66);
    assertThat(build.resolve("made")).doesNotExist();
    hunt.replay(failureOf(hunt, "needs"), 2).expect(66);
    assertThat(build.resolve("made")).doesNotExist();
  }

  @Test
  void aCleanSuiteCanBeResumed() {
    assertThat(tests(ctest("--runs", 20, "-L", "quick").expect(0)))
        .containsOnlyKeys("single", "clean");
    assertThat(ctest("--runs", 20, "-L", "quick", "--resume").expect(0).stat("runs")).isEqualTo(40);
  }

  @ParameterizedTest
  @CsvSource({
    "-R, nonesuch, passes the filters",
    "-R, (, no regular expression",
    "-C, Debug, is not built"
  })
  void aChoiceOfNothingIsRefused(String option, String value, String cause) {
    assertThat(ctest(option, value).expect(2).result().err()).contains(cause);
  }

  @Test
  void aSourceFolderIsRefused() {
    assertThat(
            Hunt.run(Shell.in(folder).warm(), "ctest", build.getParent()).expect(2).result().err())
        .contains("is no build folder");
  }
}
