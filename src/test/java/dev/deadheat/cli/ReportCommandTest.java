package dev.deadheat.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.store.SavedReport;
import dev.deadheat.testing.Schemas;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportCommandTest {
  private static final String CRASHES_BY_INPUT =
      """
      #include <pthread.h>
      #include <stdio.h>
      int value, *shared = &value;
      void *clear(void *is_asked) { if (is_asked) shared = NULL; return NULL; }
      int main(void) {
        int *is_asked = getchar() == 'y' ? &value : NULL;
        pthread_t thread;
        pthread_create(&thread, NULL, clear, is_asked);
        if (shared) *shared = 1;
        return pthread_join(thread, NULL);
      }
      """;

  @TempDir static Path hunts;
  private static String printed = "";

  @TempDir Path directory;

  /** Two searches of one program, one of another with the same id, and one that finds nothing. */
  @BeforeAll
  static void hunt() {
    Shell shell = Shell.in(hunts).stdin("y");
    shell.write("app.c", CRASHES_BY_INPUT);
    shell.write("other.c", CRASHES_BY_INPUT);
    printed = hunt(shell, "one", 1, "app.c").expect(66).out();
    hunt(shell, "twö 2", 2, "app.c").expect(66);
    hunt(shell, "other", 1, "other.c").expect(66);
    hunt(shell.stdin("n"), "clean", 1, "app.c").expect(0);
  }

  private static Shell.Result hunt(Shell shell, String out, int seed, String file) {
    return shell.run(Shell.DEADHEAT, "hunt", "--runs", 30, "--seed", seed, "--out", out, file);
  }

  private static Shell.Result report(Object... words) {
    return Shell.in(hunts).warm().run(Shell.DEADHEAT, "report", words);
  }

  /** In a process of its own, which shows relative paths as they were given. */
  private static Shell.Result reportAsTyped(Object... words) {
    return Shell.in(hunts).run(Shell.DEADHEAT, "report", words);
  }

  @Test
  void oneHuntIsShownAsItWasAndNothingIsWritten() {
    String before = Shell.in(hunts).run("find", ".", "-ls").out();

    assertThat(reportAsTyped("one").expect(66).out()).isEqualTo(printed);
    assertThat(Shell.in(hunts).run("find", ".", "-ls").out()).isEqualTo(before);
    report("clean").expect(0);
  }

  @Test
  void aFolderThatComesTwiceCountsOnce() {
    Shell.in(hunts).run("cp", "-r", "one", directory).expect(0);

    assertThat(reportAsTyped("one", "./one/", "one/report.json", directory.resolve("one")).out())
        .isEqualTo(printed);
  }

  @Test
  void aMergedFolderReplaysAfterTheOthersAreGoneAndItHasMoved() {
    Shell shell = Shell.in(directory);
    shell.write("app.c", CRASHES_BY_INPUT);
    hunt(shell.stdin("y"), "own", 3, "app.c").expect(66);
    shell.run("mv", "own", "moved").expect(0);
    List<Path> folders = List.of(directory.resolve("moved"), hunts.resolve("clean"));
    long runs =
        folders.stream().mapToLong(out -> SavedReport.read(out).result().coverage().runs()).sum();

    String shown = shell.run(Shell.DEADHEAT, "report", folders, "--out", "all").expect(66).out();
    assertThat(shell.run(Shell.DEADHEAT, "report", "all").out()).isEqualTo(shown);
    shell.run("sh", "-c", "rm -r moved app.c && mv all kept").expect(0);

    SavedReport merged = SavedReport.read(directory.resolve("kept"));
    assertThat(merged.result().coverage().runs()).isEqualTo(runs);
    Path schedule = merged.schedulePath(merged.result().findings().getFirst().id());
    assertThat(shell.run(Shell.DEADHEAT, "replay", schedule, "--times", 3).expect(66).out())
        .endsWith("reproduced 3 of 3\n");
  }

  @Test
  void aFolderIsWrittenAnewThoughItsProgramIsGone() throws IOException {
    Shell shell = Shell.in(directory).warm().stdin("y");
    Path source = shell.write("app.c", CRASHES_BY_INPUT);
    shell.run(Shell.CC, "-g", "-pthread", source, "-o", "app").expect(0);
    hunt(shell, "built", 1, "./app").expect(66);
    hunt(shell, "kept", 1, "app.c").expect(66);
    shell.run("sh", "-c", "rm app app.c kept/files/*/app").expect(0);

    for (String old : List.of("built", "kept")) {
      Shell.Result result = shell.run(Shell.DEADHEAT, "report", old, "--out", "new").expect(66);
      assertThat(result.out()).startsWith("crash: null pointer write in main (app.c:9)");
      assertThat(result.err().contains("is gone")).isEqualTo(old.equals("kept"));
      Schemas.check(directory.resolve("new"));
      shell.run(Shell.DEADHEAT, "report", old, "--baseline", "new").expect(0);
    }
    SavedReport copy = SavedReport.read(directory.resolve("new"));
    Path schedule = copy.schedulePath(copy.result().findings().getFirst().id());
    shell.write("app.c", CRASHES_BY_INPUT);
    shell.run(Shell.DEADHEAT, "replay", schedule, "--", "app.c").expect(66);
  }

  @Test
  void oneIdIsOneFindingButNotAcrossPrograms() {
    String id = SavedReport.read(hunts.resolve("one")).result().findings().getFirst().id();

    assertThat(report("one", "twö 2").expect(66).out())
        .containsOnlyOnce("[" + id)
        .contains("Found 1 failure in", "This merges 2 searches");
    assertThat(report("one", "other", "twö 2").expect(66).out())
        .contains("[" + id + "]", "[" + id + "-2]", "Found 2 failures", "programs: app, other.");
  }

  @Test
  void eachUnreadableFolderIsNamedAndNothingIsWritten() {
    Path out = directory.resolve("all");

    assertThat(report("one", "absent", directory, "app.c", "--out", out).expect(2).err())
        .contains("absent does not exist", "holds no report.json", "app.c is not a folder");
    assertThat(out).doesNotExist();
  }

  @Test
  void aHuntsOwnReportIsNeverReplaced() {
    assertThat(report("one", "clean", "--out", "one").expect(2).err()).contains("another --out");
    assertThat(report("one", "--out", "clean").expect(2).err()).contains("a hunt's own report");
    assertThat(reportAsTyped("one").out()).isEqualTo(printed);
  }
}
