package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutsideSignalsTest {
  @TempDir Path folder;

  /** As Slurm does when it requeues a job. */
  @ParameterizedTest
  @ValueSource(strings = {"SIG_DFL", "_exit"})
  void aRunThatIsEndedFromOutsideIsNoFinding(String handler) {
    Shell shell = Shell.in(folder);
    shell.write(
        "waits.c",
        """
        #include <fcntl.h>
        #include <pthread.h>
        #include <signal.h>
        #include <stdio.h>
        #include <unistd.h>
        void *idle(void *unused) { return unused; }
        int main(void) {
          signal(SIGTERM, %s);
          int log = open("runs", O_CREAT | O_WRONLY | O_APPEND, 0600);
          if (write(log, "x", 1) == 1 && lseek(log, 0, SEEK_END) == 5) {
            dprintf(creat("pid", 0600), "%%d", getpid());
            for (;;) {}
          }
          pthread_t thread;
          pthread_create(&thread, NULL, idle, NULL);
          return pthread_join(thread, NULL);
        }
        """
            .formatted(handler));
    String script =
        "\"$0\" hunt --out out --runs 20 --run-limit 1h waits.c & until [ -s pid ]; do sleep 0.05;"
            + " done; kill $(cat pid); wait $!";

    Hunt hunt =
        new Hunt(shell, shell.run("sh", "-c", script, Shell.DEADHEAT), folder.resolve("out"));

    assertThat(hunt.expect(0).stat("runs")).isEqualTo(20);
  }

  @Test
  void aSignalThatTheProgramSendsItselfIsOne() {
    Shell shell = Shell.in(folder);
    shell.write(
        "raises.c",
        """
        #include <pthread.h>
        #include <signal.h>
        int is_set;
        void *set(void *unused) { is_set = 1; return unused; }
        int main(void) {
          pthread_t thread;
          pthread_create(&thread, NULL, set, NULL);
          if (is_set) raise(SIGTERM);
          return pthread_join(thread, NULL);
        }
        """);

    assertThat(Hunt.run(shell, "reproduce", "raises.c").expect(66).text()).contains("SIGTERM");
  }
}
