package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deadlocks and hangs of some threads, while others go on. */
class DeadlocksTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  /** Gives {@code beside(f)}, which starts a thread that is never joined, and some such threads. */
  private static final String BYSTANDERS =
      """
      _Atomic long beats;
      void heartbeat(void) { for (;;) usleep(100000); }
      void busy(void) { for (;;) beats++; }
      void signals(void) {
          sigset_t set;
          sigemptyset(&set);
          sigaddset(&set, SIGUSR1);
          pthread_sigmask(SIG_BLOCK, &set, NULL);
          for (int number;;) sigwait(&set, &number);
      }
      void beside(void (*f)(void)) { pthread_t thread; pthread_create(&thread, NULL, call, f); }
      pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
      """;

  @ParameterizedTest
  @ValueSource(strings = {"heartbeat", "busy", "signals"})
  void aCycleThroughAReadLockAndAJoinIsADeadlock(String bystander) {
    assertThatItDeadlocks(
        """
        pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
        void change(void) { pthread_rwlock_wrlock(&lock); pthread_rwlock_unlock(&lock); }
        int main(void) {
            beside(%s);
            pthread_t thread;
            pthread_create(&thread, NULL, call, change);
            pthread_rwlock_rdlock(&lock);
            pthread_join(thread, NULL);
        }
        """
            .formatted(bystander));
  }

  @Test
  void waitingForAThreadThatHasEndedIsADeadlock() {
    assertThatItDeadlocks(
        """
        void polite(void) { pthread_mutex_lock(&mutex); pthread_mutex_unlock(&mutex); }
        void careless(void) { pthread_mutex_lock(&mutex); }
        int main(void) { beside(heartbeat); beside(signals); both(polite, careless); }
        """);
  }

  @Test
  void waitingForOneselfIsADeadlock() {
    assertThatItDeadlocks(
        """
        int main(void) { beside(heartbeat); pthread_mutex_lock(&mutex); pthread_mutex_lock(&mutex); }
        """);
  }

  @Test
  void aMutexThatAnotherThreadUnlocksIsNoDeadlock() {
    Path program =
        Snippets.build(
            shell,
            BYSTANDERS
                + """
                void release(void) { sleep(1); pthread_mutex_unlock(&mutex); }
                int main(void) {
                    beside(heartbeat);
                    pthread_mutex_lock(&mutex);
                    beside(release);
                    pthread_mutex_lock(&mutex);
                }
                """);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 30, program).expect(66);
    assertThat(hunt.effects()).containsExactly("mutex-misuse");
  }

  @Test
  void aRunThatSitsOutALongSleepIsNoHang() {
    Path program =
        Snippets.build(
            shell,
            BYSTANDERS
                + """
                _Atomic int ready;
                void prepare(void) { ready = 1; }
                void retry(void) { while (!ready) sleep(60); }
                int main(void) {
                    // While a child lives, the clock is real.
                    if (!vfork()) execlp("sleep", "sleep", "1000", NULL);
                    both(prepare, retry);
                }
                """);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 12, "--run-limit", "300ms", program).expect(0);
    assertThat(hunt.stat("completeRuns")).isLessThan(hunt.stat("runs"));
  }

  private void assertThatItDeadlocks(String code) {
    Path program = Snippets.build(shell, BYSTANDERS + code);
    Hunt hunt = Hunt.run(shell, "reproduce", "--runs", 20, program).expect(66);
    assertThat(hunt.effects()).containsExactly("deadlock");
    JsonNode finding = hunt.findings().getFirst();
    assertThat(finding.required("summary").asText())
        .startsWith("some threads are blocked for ever");
    assertThat(hunt.replay(finding, 3).expect(66).out()).endsWith("reproduced 3 of 3\n");
  }
}
