package dev.deadheat.suite;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GoogletestTest {
  private static final String SOURCE =
      """
      #include <gtest/gtest.h>
      #include <thread>
      TEST(Sum, Adds) { EXPECT_EQ(1 + 1, 2); }
      TEST(Sum, DISABLED_Aborts) { abort(); }
      int count;
      TEST(Counter, KeepsUpdates) {
        std::thread other([] { count++; });
        count++;
        other.join();
        EXPECT_EQ(count, 2) << "an update was lost";
      }
      // These two race only where they run in one process.
      int target, *pointer = &target;
      std::thread *straggler;
      TEST(Leak, Starts) { straggler = new std::thread([] { if (pointer) ++*pointer; }); }
      TEST(Leak, Clears) { pointer = nullptr; if (straggler) straggler->join(); }
      """;

  @TempDir static Path built;
  private static Path program;

  @TempDir Path folder;

  @BeforeAll
  static void build() {
    Shell shell = Shell.in(built);
    program = built.resolve("cases");
    shell
        .run(
            Shell.CXX,
            "-g",
            shell.write("cases.cc", SOURCE),
            "-lgtest_main",
            "-lgtest",
            "-o",
            program)
        .expect(0);
  }

  @Test
  void eachCaseIsHuntedAndThenTheWhole() {
    Shell shell = Shell.in(folder).warm();
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 600, program).expect(66);

    Map<String, JsonNode> tests = CtestTest.tests(hunt);
    assertThat(tests)
        .containsOnlyKeys(
            "Sum.Adds", "Counter.KeepsUpdates", "Leak.Starts", "Leak.Clears", "cases (whole)");
    assertThat(tests.get("Sum.Adds").get("runs").asInt()).isEqualTo(1);
    assertThat(hunt.effects()).containsExactly("crash", "exit-status");
    assertThat(hunt.findings().getFirst().get("test").asText()).isEqualTo("cases (whole)");
    assertThat(hunt.findings().getFirst().get("case").asText()).isEqualTo("Leak.Clears");

    JsonNode lost = hunt.findings().getLast();
    assertThat(lost.get("test").asText()).isEqualTo("Counter.KeepsUpdates");
    assertThat(lost.at("/expectation/line").asInt()).isEqualTo(10);
    assertThat(hunt.text())
        .contains("failed expectation in Counter.KeepsUpdates (cases.cc:10)", "an update was lost");
    assertThat(
            shell
                .run(
                    Shell.DEADHEAT,
                    "replay",
                    hunt.schedule(lost),
                    "--",
                    program,
                    "--gtest_filter=*")
                .expect(66)
                .out())
        .doesNotContain("Sum.Adds");
    assertThat(shell.run(Shell.DEADHEAT, "verify", hunt.out(), "--runs", 10).expect(66).out())
        .contains("NOT FIXED: crash", "NOT FIXED: exit-status");
  }

  @Test
  void discoveredCasesAreAlsoHuntedTogether() {
    Shell shell = Shell.in(folder).warm();
    shell.write(
        "CTestTestfile.cmake",
        Stream.of("Leak.Starts", "Leak.Clears")
            .map(name -> "add_test(%s %s --gtest_filter=%s)\n".formatted(name, program, name))
            .collect(Collectors.joining()));
    Hunt hunt = Hunt.run(shell, "ctest", "--runs", 200, ".").expect(66);
    assertThat(CtestTest.tests(hunt))
        .containsOnlyKeys("Leak.Starts", "Leak.Clears", "cases (whole)");
    assertThat(hunt.effects()).containsExactly("crash");
  }
}
