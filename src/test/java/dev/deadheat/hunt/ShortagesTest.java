package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.deadheat.store.SavedReport;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the machine lacks, or a wild pointer breaks, is named and is no finding. */
class ShortagesTest {
  /** Runs {@code trouble()} from the fifth run on. */
  private static final String MAIN =
      """
      int shared;
      pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
      void work(void) { pthread_mutex_lock(&lock); shared++; pthread_mutex_unlock(&lock); }
      int main(void) {
          int runs = open("runs", O_WRONLY | O_APPEND | O_CREAT, 0600);
          write(runs, "", 1);
          if (lseek(runs, 0, SEEK_END) >= 5) trouble();
          both(work, work);
          puts("done");
      }
      """;

  private static final String HUNT = "exec \"$DEADHEAT\" hunt --out out --runs 100 ./program";

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() throws IOException {
    shell =
        Shell.in(folder)
            .env("DEADHEAT", Shell.DEADHEAT.toString())
            .env("TMPDIR", Files.createDirectory(folder.resolve("tmp")).toString());
  }

  private void build(String trouble) {
    Snippets.build(
        shell, "#include <sys/stat.h>\nvoid trouble(void) {\n" + trouble + "\n}\n" + MAIN, "-w");
  }

  private void assertRefused(Shell.Result result, String cause) {
    assertThat(result.expect(2).err()).contains(cause).doesNotContain("\tat ");
    assertThat(folder.resolve("tmp")).isEmptyDirectory();
  }

  private void assertNoFinding() {
    assertThat(SavedReport.read(folder.resolve("out")).result().everyFinding()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "-n 20, , ulimit -n",
    "-n 64, --jobs 16, ulimit -n",
    "-n 303, --jobs 16, needs 304 open files",
    "-f 1000, , ulimit -f",
  })
  void aLimitOfTheShell(String limit, String options, String cause) {
    build("system(\"sleep 0.1\");");
    String hunt = options == null ? HUNT : HUNT.replace("--runs", options + " --runs");
    assertRefused(shell.run("bash", "-c", "ulimit " + limit + "; " + hunt), cause);
  }

  @Test
  void theStatedNumberOfOpenFilesIsEnough() {
    build("system(\"sleep 0.1\");");
    String hunt = HUNT.replace("--runs", "--jobs 16 --runs");
    shell.run("bash", "-c", "ulimit -n 304; " + hunt).expect(0);
    assertThat(folder.resolve("tmp")).isEmptyDirectory();
  }

  /** Emptying a folder takes descriptors for each of its levels. */
  @Test
  void descriptorsRunOutInMidHunt() {
    build(
        """
        chdir(getenv("TMPDIR"));
        for (int i = 0; i < 100; i++) { mkdir("d", 0700); chdir("d"); }
        """);
    assertRefused(shell.run("bash", "-c", "ulimit -n 64; " + HUNT), "ulimit -n");
  }

  /** The program takes the room, so that it runs out in mid-hunt. */
  @ParameterizedTest
  @CsvSource({"tmp, the disk is full", "/dev/shm, /dev/shm is full"})
  void aFileSystemFillsUp(String place, String cause) {
    assumeTrue(shell.run("unshare", "-rm", "true").status() == 0);
    build(
        """
        static char block[4096];
        int file = open("%s/filler", O_WRONLY | O_APPEND | O_CREAT, 0600);
        while (write(file, block, sizeof block) > 0) {}
        for (int i = 0; i < 100; i++) both(nothing, nothing);
        """
            .formatted(place));
    String script = "mount -t tmpfs -o size=2m none " + place + " && " + HUNT;
    assertRefused(shell.run("unshare", "-rm", "sh", "-c", script), cause);
    assertNoFinding();
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "rand()"})
  void theProgramWritesOverTheSharedMemory(String value) {
    build(
        """
        char line[512], *start, *end;
        for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
            if (strstr(line, "/channel\\n")) sscanf(line, "%%p-%%p", &start, &end);
        for (char *at = start; at < start + 8192; at++) *at = %s;
        """
            .formatted(value));
    assertRefused(shell.run("sh", "-c", HUNT), "wrote over the memory");
    assertNoFinding();
  }

  @Test
  void aProgramThatUsesUpItsOwnDescriptorsIsHunted() {
    build("while (dup(0) >= 0) {}");
    shell.run("bash", "-c", "ulimit -n 200; " + HUNT).expect(0);
  }
}
