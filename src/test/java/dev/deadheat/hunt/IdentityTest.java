package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.ReportFiles;
import dev.deadheat.testing.Schemas;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import dev.deadheat.testing.Toolchain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A bug is known again in other builds and searches, and one that looks like it is not. */
class IdentityTest {
  private static final Path PROGRAMS = Shell.HOME.resolve("src/test/resources/identity");

  /** Written by 0.1.0, and since made smaller: the schedules of hangs have lost most switches. */
  private static final Path RELEASED = PROGRAMS.resolve("released");

  private static final String MOVED = "// Every line has moved.\n\n\n";

  @TempDir static Path builds;
  @TempDir Path directory;

  /** Each build is made once, and has the name of its source. */
  private static Path build(String file, Toolchain toolchain, String flags) throws IOException {
    Path folder = Files.createDirectories(builds.resolve(toolchain + flags.replace(" ", "")));
    Path program = folder.resolve(file.substring(0, file.indexOf('.')));
    if (Files.notExists(program)) {
      Shell shell = toolchain.in(folder);
      String text = Files.readString(PROGRAMS.resolve(file));
      Path source = shell.write(file, flags.contains("-O0") ? text : MOVED + text);
      Object compiler =
          flags.startsWith("-s") ? toolchain.cc() : file.endsWith(".c") ? Shell.CC : Shell.CXX;
      shell.run(compiler, flags.split(" ", -1), "-pthread", source, "-o", program).expect(0);
    }
    return program;
  }

  private Hunt search(String name, int seed, Path program, String argument) throws IOException {
    Shell shell = Shell.in(Files.createDirectories(directory.resolve(name))).warm();
    boolean fails = !argument.equals("fields") && !argument.equals("races");
    List<Object> budget = List.of("--runs", fails ? 400 : 20, "--run-limit", "300ms");
    return Hunt.run(shell, fails ? "reproduce" : "hunt", budget, "--seed", seed, program, argument)
        .expect(66);
  }

  private Shell.Result deadheat(Object... words) {
    return Shell.in(directory).warm().run(Shell.DEADHEAT, words);
  }

  private static List<String> ids(Hunt hunt) {
    return hunt.findings().stream().map(finding -> finding.required("id").asText()).toList();
  }

  private static List<String> fingerprints(Hunt hunt) throws IOException {
    return ReportFiles.sarifRun(hunt.out()).findValuesAsText("primaryLocationLineHash");
  }

  @ParameterizedTest
  @CsvSource({
    "other_exit_status.c, status, status, exit-status",
    "second_lambda_race.cpp, races, lambda, none-seen",
    "pairs.c, assertions, assertions, abort",
    "pairs.c, hangs, hangs, hang",
    "pairs.c, deadlocks, , deadlock",
    "pairs.c, heartbeat, heartbeat, deadlock",
    "pairs.c, late, late, crash",
    "pairs.c, fields, , none-seen"
  })
  void aBaselineHidesItsOwnBugAndNotTheOther(
      String file, String argument, @Nullable String released, String effect) throws IOException {
    Hunt old = search("old", 1, build(file, Toolchain.GCC, "-g -O0"), argument);
    Hunt gcc = search("gcc", 2, build(file, Toolchain.GCC, "-g -O2"), argument);
    Hunt clang = search("clang", 3, build(file, Toolchain.CLANG, "-g -O2"), argument);
    Hunt other = search("other", 4, build(file, Toolchain.GCC, "-g -O2 -DNEW"), argument);

    assertThat(old.effects()).containsExactly(effect);
    assertThat(other.effects()).containsOnly(effect);
    Schemas.check(old.out());
    assertThat(List.of(fingerprints(gcc), fingerprints(clang))).containsOnly(fingerprints(old));
    for (Path baseline :
        released == null ? List.of(old.out()) : List.of(old.out(), RELEASED.resolve(released))) {
      deadheat("report", gcc.out(), "--baseline", baseline).expect(0);
      deadheat("report", clang.out(), "--baseline", baseline).expect(0);
      deadheat("report", other.out(), "--baseline", baseline).expect(66);
    }
    assertThat(deadheat("report", old.out(), gcc.out(), clang.out()).out()).contains("Found 1 ");

    deadheat("report", old.out(), other.out(), "--out", "both").expect(66);
    deadheat("report", other.out(), "--baseline", "both").expect(0);
    deadheat("report", clang.out(), "--baseline", "both").expect(0);
    if (!argument.equals("fields")) {
      // The two hangs lie in one function.
      assertThat(ids(other).equals(ids(old))).isEqualTo(argument.equals("hangs"));
      assertThat(deadheat("report", "both").out()).contains("Found 2 ");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"exit-status", "hang"})
  void aNewBugDoesNotHideBehindAKnownOneThatShowsAlike(String effect) throws IOException {
    Hunt old = search("old", 1, build("added_bug.c", Toolchain.GCC, "-g -O1"), effect);
    Path program = build("added_bug.c", Toolchain.GCC, "-g -O1 -DNEW");
    Shell shell = Shell.in(directory).warm();
    Hunt both = Hunt.run(shell, "hunt", "--run-limit", "50ms", program, effect).expect(66);

    assertThat(both.effects()).containsExactly(effect, effect);
    assertThat(ids(both)).doesNotHaveDuplicates().containsAll(ids(old));
    deadheat("report", both.out(), "--baseline", old.out()).expect(66);
    deadheat("report", old.out(), "--baseline", both.out()).expect(0);
  }

  @Test
  void aStrippedProgramsBugIsKnownThoughItsAddressesMove() throws IOException {
    String file = "other_exit_status.c";
    Hunt old = search("old", 1, build(file, Toolchain.GCC, "-s -O1"), "");
    Hunt moved = search("moved", 2, build(file, Toolchain.GCC, "-s -O1 -falign-functions=256"), "");
    Hunt other = search("other", 3, build(file, Toolchain.GCC, "-s -O1 -DNEW"), "");

    assertThat(ids(moved)).isEqualTo(ids(old)).isNotEqualTo(ids(other));
    deadheat("report", moved.out(), "--baseline", old.out()).expect(0);
    deadheat("report", other.out(), "--baseline", old.out()).expect(66);
    deadheat("report", other.out(), "--baseline", RELEASED.resolve("stripped")).expect(66);

    // Addresses depend on the compiler, so this stands in for a report of this build by 0.1.0.
    Path report = old.out().resolve("report.json");
    Files.writeString(report, Files.readString(report).replace("\"identity\"", "\"unknown\""));
    Hunt again = search("again", 4, build(file, Toolchain.GCC, "-s -O1"), "");
    deadheat("report", again.out(), "--baseline", old.out()).expect(0);
  }

  @Test
  void aReleasedHangAndTodaysDeadlockMergeIntoOne() throws IOException {
    Hunt today = search("today", 1, build("pairs.c", Toolchain.GCC, "-g -O0"), "heartbeat");

    assertThat(deadheat("report", RELEASED.resolve("heartbeat"), today.out()).expect(66).out())
        .startsWith("deadlock")
        .contains("Found 1 failure");
    assertThat(deadheat("report", RELEASED.resolve("heartbeat"), RELEASED.resolve("hangs")).out())
        .contains("Found 2 failures");
    deadheat("report", today.out(), "--baseline", RELEASED.resolve("hangs")).expect(66);
  }

  @Test
  void verifyAndResumeKnowABugThatHadAnotherId() throws IOException {
    Shell shell = Shell.in(directory).warm();
    String code =
        "int seen; void see(void) { seen = 1; } int main(void) { race(); both(see, see); }";
    Path program = Snippets.build(shell, Snippets.RACE + code);
    Path suppressions = shell.write("tsan.supp", "race:^see$");
    Hunt hunt =
        Hunt.run(shell, "hunt", "--runs", 100, "--suppressions", suppressions, program).expect(66);
    Path report = hunt.out().resolve("report.json");
    Files.writeString(
        report, Files.readString(report).replaceAll("(\"id\" : \")(\\w+)", "$1old$2"));
    List<String> ids = ids(hunt);

    Path fixed =
        shell.write(
            "fixed.c",
            Files.readString(directory.resolve("program.c")).replace("pointer = NULL;", ""));
    assertThat(deadheat("verify", hunt.out(), "--runs", 40, "--", fixed).out())
        .doesNotContain("data race in see");

    Hunt resumed =
        Hunt.run(shell, "hunt", "--resume", "--runs", 100, "--suppressions", suppressions, program);
    assertThat(ids(resumed)).isEqualTo(ids).singleElement().asString().startsWith("old");
  }
}
