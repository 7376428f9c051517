package dev.deadheat.suite;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs of the real frameworks, whose cases have names that their filters could misread. */
class FrameworksTest {
  private static final String FAILING = "queue: push, pop [two threads] - no loss";
  private static final List<String> OTHERS =
      List.of(
          "-starts with a dash",
          "a, b",
          "a",
          "vector<int> (café)",
          "back\\slash \"quoted\"",
          "~tilde");

  private static final String RACE =
      """
      #include <pthread.h>
      static int count;
      static void *add(void *) { count++; return nullptr; }
      static int add_twice() {
        pthread_t other;
        count = 0;
        pthread_create(&other, nullptr, add, nullptr);
        add(nullptr);
        pthread_join(other, nullptr);
        return count;
      }
      static void start_thread() {
        pthread_t other;
        pthread_create(&other, nullptr, [](void *) -> void * { return nullptr; }, nullptr);
        pthread_join(other, nullptr);
      }
      """;

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  /** Debian 12 has Catch2 2, and Debian 13 has Catch2 3. */
  private void build(String framework) {
    boolean isCatch2Of2 = Files.exists(Path.of("/usr/include/catch2/catch.hpp"));
    String header =
        framework.equals("doctest")
            ? "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n"
            : isCatch2Of2
                ? "#include <catch2/catch.hpp>\n"
                : "#include <catch2/catch_test_macros.hpp>\n";
    List<String> libraries =
        framework.equals("doctest")
            ? List.of()
            : isCatch2Of2 ? List.of("-lCatch2WithMain") : List.of("-lCatch2Main", "-lCatch2");
    String cases =
        OTHERS.stream()
            .map(name -> "TEST_CASE(R\"-(%s)-\") { start_thread(); }\n".formatted(name))
            .collect(Collectors.joining());
    String failing =
        "#line 99\nTEST_CASE(\"%s\") { CHECK(add_twice() == 2); }\n".formatted(FAILING);
    shell
        .run(
            Shell.CXX,
            "-g",
            shell.write("cases.cc", header + RACE + cases + failing),
            libraries,
            "-o",
            "cases")
        .expect(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Catch2", "doctest"})
  void eachCaseIsHuntedUnderItsName(String framework) {
    build(framework);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 160, "./cases").expect(66);

    Map<String, JsonNode> tests = CtestTest.tests(hunt);
    assertThat(tests).hasSize(OTHERS.size() + 2).containsKeys(FAILING, "cases (whole)");
    for (String name : OTHERS) {
      assertThat(tests.get(name).get("state").asText()).as(name).isEqualTo("hunted");
      assertThat(tests.get(name).get("findings")).as(name).isEmpty();
    }
    JsonNode lost = hunt.findings().getFirst();
    assertThat(lost.get("test").asText()).isEqualTo(FAILING);
    assertThat(lost.get("case").asText()).isEqualTo(FAILING);
    assertThat(lost.at("/expectation/line").asInt()).isEqualTo(99);
    assertThat(lost.at("/expectation/text").asText()).contains("add_twice() == 2", "1 == 2");

    shell.run("cp", "cases", "copy").expect(0);
    assertThat(
            shell
                .run(Shell.DEADHEAT, "replay", hunt.schedule(lost), "--", "./copy")
                .expect(66)
                .out())
        .containsPattern("test cases: +1 \\|");
  }

  @Test
  void typedCasesOfGoogletestAreHuntedInTheirShard() {
    String cases =
        """
        #include <gtest/gtest.h>
        template <class> struct Typed : testing::Test {};
        struct Names {
          template <class> static std::string GetName(int index) {
            return index ? "std::pair<int, -1>" : "int";
          }
        };
        using Both = testing::Types<int, long>;
        TYPED_TEST_SUITE(Typed, Both, Names);
        TYPED_TEST(Typed, Starts) { start_thread(); }
        TYPED_TEST(Typed, Adds) { if (sizeof(TypeParam) == 8) EXPECT_EQ(add_twice(), 2); }
        """;
    shell
        .run(
            Shell.CXX,
            "-g",
            shell.write("cases.cc", RACE + cases),
            "-lgtest_main",
            "-lgtest",
            "-o",
            "cases")
        .expect(0);
    Shell shard = shell.env("GTEST_TOTAL_SHARDS", "2").env("GTEST_SHARD_INDEX", "1");
    Hunt hunt = Hunt.run(shard, "hunt", "--runs", 60, "./cases").expect(66);

    String name = "Typed/std::pair<int, -1>.Adds";
    assertThat(CtestTest.tests(hunt)).containsOnlyKeys("Typed/int.Adds", name, "cases (whole)");
    assertThat(hunt.findings().getFirst().get("test").asText()).isEqualTo(name);
    assertThat(hunt.findings().getFirst().get("case").asText()).isEqualTo(name);
  }
}
