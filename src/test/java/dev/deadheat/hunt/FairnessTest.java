package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A runnable thread runs, however the others wait for it. */
class FairnessTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  @ParameterizedTest
  @ValueSource(strings = {"pct", "sample"})
  void everyWayOfPollingLetsTheOthersRun(String strategy) {
    Path program =
        Snippets.build(
            shell,
            """
            #include <poll.h>
            #include <semaphore.h>
            _Atomic int way, done;
            long polls;
            sem_t never;
            void poll_for_it(void) {
                for (struct timespec past = {0}; !done; polls++) {
                    if (way == 1) sched_yield();
                    if (way == 2) usleep(0);
                    if (way == 3) sem_timedwait(&never, &past);
                    if (way == 4) sem_trywait(&never);
                    if (way == 5) poll(NULL, 0, 0);
                }
            }
            void finish(void) { for (int i = 0; i < 5; i++) done = i == 4; }
            int main(void) {
                sem_init(&never, 0, 0);
                for (; way < 6; way++, done = 0) both(poll_for_it, finish);
            }
            """);
    assertThatEveryRunEnds(Hunt.run(shell, "hunt", "--runs", 40, "--strategy", strategy, program));
  }

  @Test
  void threadsThatKeepWakingEachOtherDoNotStarveAThird() {
    Path program =
        Snippets.build(
            shell,
            """
            #include <semaphore.h>
            _Atomic int done;
            sem_t ping, pong;
            void serve(void) { do { sem_post(&ping); sem_wait(&pong); } while (!done); sem_post(&ping); }
            void answer(void) { do { sem_post(&pong); sem_wait(&ping); } while (!done); sem_post(&pong); }
            void play(void) { both(serve, answer); }
            void finish(void) { done = 1; }
            int main(void) {
                sem_init(&ping, 0, 0);
                sem_init(&pong, 0, 0);
                both(play, finish);
            }
            """);
    assertThatEveryRunEnds(Hunt.run(shell, "hunt", "--runs", 40, "--strategy", "pct", program));
  }

  @Test
  void aFailureBehindALoopWithNoHookReplays() {
    Path program =
        Snippets.build(
            shell,
            Snippets.RACE
                + """
                int turn;
                void await(int wanted) {
                    __asm__ volatile("xor %%ecx, %%ecx; 1: inc %%rcx; cmp %1, %0; jne 1b"
                                     :: "m"(turn), "r"(wanted) : "rcx", "memory");
                }
                void give(int next) { __asm__ volatile("mov %1, %0" : "=m"(turn) : "r"(next) : "memory"); }
                _Atomic int count;
                void odd(void) { for (int i = 1; i < 6; i += 2) await(i), count++, give(i + 1); use(); }
                void even(void) { for (int i = 0; i < 7; i += 2) await(i), count++, give(i + 1); clear(); }
                int main(void) { both(odd, even); }
                """);
    Hunt hunt = Hunt.run(shell, "reproduce", "--runs", 100, program).expect(66);
    assertThat(hunt.effects()).containsExactly("crash");
    assertThat(hunt.replay(hunt.findings().getFirst(), 10).expect(66).out())
        .endsWith("reproduced 10 of 10\n");
  }

  @Test
  void aConvoyAtATicketLockWithNoHookIsSlowAndNoHang() {
    Path program =
        Snippets.build(
            shell,
            """
            int next, owner, count;
            void add(void) {
                for (int i = 0; i < 20000; i++) {
                    int ticket = 1;
                    __asm__ volatile("lock xadd %0, %1; 1: cmp %0, %2; jne 1b"
                                     : "+r"(ticket), "+m"(next) : "m"(owner) : "memory");
                    count++;
                    __asm__ volatile("lock incl %0" : "+m"(owner) :: "memory");
                }
            }
            int main(void) { both(add, add); }
            """);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 2, "--run-limit", "1s", program).expect(0);
    assertThat(hunt.text()).contains("Runs stopped at their time limit: 1.");
  }

  private static void assertThatEveryRunEnds(Hunt hunt) {
    assertThat(hunt.expect(0).stat("completeRuns")).isEqualTo(hunt.stat("runs"));
  }
}
