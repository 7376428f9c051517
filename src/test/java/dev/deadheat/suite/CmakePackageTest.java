package dev.deadheat.suite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A finding is committed in one checkout, and becomes a test in others. */
class CmakePackageTest {
  private static final String LISTS =
      """
      cmake_minimum_required(VERSION 3.21)
      project(sample C)
      enable_testing()
      find_package(Deadheat REQUIRED)
      add_library(racy STATIC program.c)
      deadheat_instrument(racy)
      add_executable(check main.c)
      target_link_libraries(check racy)
      add_test(NAME check COMMAND check "${CMAKE_SOURCE_DIR}/data")
      if(EXISTS "${CMAKE_SOURCE_DIR}/races/null.json")
        deadheat_add_replay_test(races/null.json)
      endif()
      """;

  private static final String MAIN =
      """
      #include <unistd.h>
      void race(void);
      int main(int count, char **words) { if (!access(words[1], F_OK)) race(); }
      """;

  @TempDir Path folder;

  private void build(String source, String build) {
    Shell shell = Shell.in(folder);
    shell
        .run("cmake", "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + Shell.HOME, "-S", source, "-B", build)
        .expect(0);
    shell.run("cmake", "--build", build).expect(0);
  }

  @Test
  void aCommittedScheduleIsATestUntilTheFaultIsMended() throws IOException {
    Shell shell = Shell.in(folder);
    shell.write("first/CMakeLists.txt", LISTS);
    shell.write("first/main.c", MAIN);
    shell.write("first/data", "");
    Snippets.source(Shell.in(folder.resolve("first")), Snippets.RACE);
    shell.run("cp", "-r", "first", "thé second").expect(0);
    build("first", "first/build");
    Hunt hunt = Hunt.run(shell, "ctest", "--runs", 40, "first/build").expect(66);
    shell.write(
        "thé second/races/null.json", Files.readString(hunt.schedule(hunt.findings().getFirst())));
    // Its program is still there, but now shows nothing.
    Files.delete(folder.resolve("first/data"));

    build("thé second", "thé second/build");
    shell.run(Shell.DEADHEAT, "replay", "thé second/races/null.json").expect(66);

    shell.run("rm", "-r", "first", "thé second/build").expect(0);
    build("thé second", "elsewhere");
    Object[] replays = {"ctest", "--test-dir", "elsewhere", "-R", "replay:races/null", "-V"};
    assertThat(shell.run(replays).expect(8).out()).contains("reproduced 1 of 1");

    Snippets.source(
        Shell.in(folder.resolve("thé second")),
        Snippets.RACE.replace(
            "{ if (pointer) ++*pointer; }", "{ if (pointer) ++*(pointer ?: &target); }"));
    build("thé second", "elsewhere");
    assertThat(shell.run(replays).expect(0).out()).contains("reproduced 0 of 1");
  }
}
