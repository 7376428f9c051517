package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which races are dropped, which are unsure, and which stay sure. */
class UnsureRacesTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  /** {@code command} is a compiler and its flags. */
  private Path build(String name, String command) {
    List<String> words = List.of(command.split(" ", -1));
    return Sample.named("machine_code/" + name)
        .buildWith(words.getFirst(), shell, words.stream().skip(1).toArray(String[]::new));
  }

  private Hunt hunt(int runs, Object... command) {
    return Hunt.run(shell, "hunt", "--runs", runs, "--", command);
  }

  private static List<JsonNode> sure(Hunt hunt) {
    return hunt.findings().stream().filter(finding -> !finding.has("unsure")).toList();
  }

  private static List<String> doubts(Hunt hunt) {
    return hunt.report().findValuesAsText("doubt");
  }

  @ParameterizedTest
  @CsvSource({
    "c11_atomics.c, gcc -O2",
    "c11_atomics.c, clang -O2",
    "cxx_atomics.cpp, g++ -O2",
    "cxx_atomics.cpp, clang++ -O0"
  })
  void debugInformationShowsAtomics(String name, String command) {
    Path program = build(name, command);
    Hunt hunt = hunt(40, program).expect(0);
    assertThat(hunt.findings()).isEmpty();
    assertThat(hunt.stat("racesProved")).isZero();

    shell.run("strip", program).expect(0);
    assertThat(doubts(hunt(40, program).expect(0))).hasSizeGreaterThan(2).containsOnly("atomics");
  }

  @Test
  void debugInformationShowsRustsAtomics() {
    Path source = Sample.named("machine_code/atomics.rs").source();
    shell.run("rustc", "-g", source, "-o", "app").expect(0);
    assertThat(hunt(20, "./app").expect(0).findings()).isEmpty();

    shell.run("strip", "app").expect(0);
    assertThat(doubts(hunt(20, "./app").expect(0))).containsOnly("atomics");
  }

  @Test
  void debugInformationShowsThePlainMemberBesideAnAtomicOne() {
    Hunt hunt = hunt(40, build("c11_atomics.c", "gcc -DRACY")).expect(66);
    assertThat(hunt.findings()).hasSize(1);
    assertThat(hunt.text()).contains("on `slots[2].plain`");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-O0", "-O2"})
  void aLostUpdateIsSureWithoutSymbols(String level) {
    String code = "long hits; void hit(void) { hits++; } int main(void) { both(hit, hit); }";
    shell.run("gcc", "-s", level, "-pthread", Snippets.source(shell, code), "-o", "app").expect(0);
    assertThat(sure(hunt(20, "./app").expect(66))).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"g++ -s -O0", "g++ -s -O3 -fno-rtti", "clang++ -s -fno-pie -no-pie"})
  void aDestructorThatStoresTheSameTableIsInNoRace(String command) {
    assertThat(hunt(30, build("destructors.cpp", command)).expect(0).findings()).isEmpty();
  }

  @Test
  void aDestructorThatChangesTheTableIsInARace() {
    assertThat(hunt(30, build("destructors.cpp", "g++ -s -DRACY")).findings()).isNotEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "prints_to_cout.cpp, g++ -s -static-libstdc++",
    "openmp_tasks.c, gcc -s",
    "openmp_tasks.c, clang -s"
  })
  void aRuntimesOwnStateIsOneUnsureFinding(String name, String command) {
    Hunt hunt = hunt(30, build(name, command)).expect(0);
    assertThat(hunt.findings())
        .filteredOn(finding -> finding.findValuesAsText("doubt").contains("runtime-state"))
        .hasSize(1);
  }

  @Test
  void aRaceOnTheProgramsObjectIsSureInTheLibrarysCode() {
    Path program = build("library_objects.cpp", "g++ -s");
    assertThat(doubts(hunt(60, program).expect(0))).contains("runtime-state");
    // The stream's race is at the same two instructions as one on std::cerr.
    for (String object : List.of("stream", "string")) {
      assertThat(sure(hunt(150, program, object).expect(66)))
          .anySatisfy(
              finding ->
                  assertThat(finding.at("/races/0/accesses").findValuesAsText("module").getFirst())
                      .contains("libstdc++"));
    }
  }

  @Test
  void aSourceBuildIsUnsureOfTheLibrarysStateToo() {
    Path program = Sample.named("machine_code/library_objects.cpp").build(shell);
    assertThat(doubts(hunt(60, program).expect(0))).isNotEmpty().containsOnly("runtime-state");
  }
}
