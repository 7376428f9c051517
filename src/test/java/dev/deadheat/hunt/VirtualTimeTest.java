package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How the program's clock moves, and which failures are put down to it. */
class VirtualTimeTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  @Test
  void workersThatLoopForAnHourEndEveryRun() {
    Path program =
        Snippets.build(
            shell,
            """
            _Atomic long stop, rounds;
            void work(void) { while (!stop) rounds++; }
            void work_with_naps(void) { while (!stop) usleep(10); }
            void workers(void) { both(work, work_with_naps); }
            void wait_long(void) { for (int i = 0; i < 6; i++) sleep(600); stop = 1; }
            int main(void) { both(workers, wait_long); }
            """);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 30, program).expect(0);
    assertThat(hunt.stat("completeRuns")).isEqualTo(hunt.stat("runs"));
  }

  @Test
  void workersThatLoseUpdatesForASecondFail() {
    Path program =
        Snippets.build(
            shell,
            """
            pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
            _Atomic long stop, total, rounds;
            void work(void) {
                for (; !stop; rounds++) {
                    long seen = total;
                    pthread_mutex_lock(&lock);
                    total = seen + 1;
                    pthread_mutex_unlock(&lock);
                }
            }
            void workers(void) { both(work, work); }
            void wait_long(void) { sleep(1); stop = 1; }
            int main(void) { both(workers, wait_long); assert(total == rounds); }
            """);
    Hunt hunt = Hunt.run(shell, "reproduce", "--runs", 20, program).expect(66);
    assertThat(hunt.effects()).containsExactly("abort");
    assertThat(hunt.replay(hunt.findings().getFirst(), 3).out()).endsWith("reproduced 3 of 3\n");
  }

  @Test
  void theClockDoesNotSkipPastTheWatchdogOfWorkThatEndsByItself() {
    Path program =
        Snippets.build(
            shell,
            """
            _Atomic long sum;
            void work(void) { for (int i = 0; i < 500000; i++) sum++; }
            int main(void) { alarm(60); both(work, nothing); }
            """);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 10, program).expect(0);
    assertThat(hunt.report().required("timingAssumptions")).isEmpty();
    assertThat(hunt.stat("completeRuns")).isEqualTo(hunt.stat("runs") - 1);
  }

  @Test
  void aPairThatAnHourKeepsApartIsProved() {
    Path program =
        Snippets.build(
            shell,
            """
            int shared;
            void early(void) { shared = 1; }
            void late(void) { sleep(3600); shared = 2; }
            int main(void) { both(early, late); }
            """);
    assertThat(Hunt.run(shell, "hunt", "--runs", 20, program).effects())
        .containsExactly("none-seen");
  }

  @Test
  void fileTimesAgreeWithTheClockAcrossSleeps() {
    Path program =
        Snippets.build(
            shell,
            """
            #include <sys/stat.h>
            #include <time.h>
            time_t modified(int file) { struct stat status; fstat(file, &status); return status.st_mtime; }
            int main(void) {
                both(nothing, nothing);
                int file = open("stamped", O_CREAT | O_WRONLY | O_TRUNC, 0600);
                assert(write(file, "x", 1) == 1);
                time_t first = modified(file);
                assert(first == time(NULL));
                sleep(100);
                assert(modified(file) == first && time(NULL) == first + 100);
                assert(write(file, "x", 1) == 1);
                assert(modified(file) == first + 100);
                struct timespec set[] = {{first + 1, 0}, {first + 1, 0}};
                futimens(file, set);
                assert(modified(file) == first + 1);
            }
            """);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 30, program).expect(0);
    assertThat(hunt.stat("completeRuns")).isEqualTo(hunt.stat("runs"));
  }

  @Test
  void aFailureThatNeedsAnEverydayStallCountsThoughATimeoutTicksBesideIt() {
    Path program =
        Snippets.build(
            shell,
            """
            #include <poll.h>
            _Atomic int ready, stop;
            int ends[2];
            void tick(void) { while (!stop) poll(&(struct pollfd){ends[0], POLLIN}, 1, 5); }
            void prepare(void) { ready = 1; }
            void rely(void) { usleep(20000); assert(ready); stop = 1; }
            void pair(void) { both(prepare, rely); }
            int main(void) { assert(!pipe(ends)); both(pair, tick); }
            """);
    assertThat(Hunt.run(shell, "reproduce", "--runs", 100, program).expect(66).effects())
        .containsExactly("abort");
  }

  @Test
  void aFailureThatNeedsAShortTimeoutToExpireIsATimingAssumption() {
    Path program =
        Snippets.build(
            shell,
            """
            #include <poll.h>
            _Atomic int turn;
            int ends[2];
            void answer(void) { turn++; assert(write(ends[1], "x", 1) == 1); }
            void ask(void) { int got = poll(&(struct pollfd){ends[0], POLLIN}, 1, 20); turn++; assert(got); }
            int main(void) { assert(!pipe(ends)); both(answer, ask); }
            """);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 100, program).expect(0);
    JsonNode assumption = hunt.report().at("/timingAssumptions/0");
    assertThat(Duration.ofNanos(assumption.required("stallNanoseconds").asLong()))
        .isBetween(Duration.ofMillis(19), Duration.ofMillis(21));
  }

  @Test
  void aMemoryFaultCountsHoweverLongItsStall() {
    Path program =
        Snippets.build(
            shell,
            """
            int target, *_Atomic pointer;
            void publish(void) { pointer = &target; }
            void rely(void) { sleep(2); ++*pointer; }
            int main(void) { both(publish, rely); }
            """);
    assertThat(Hunt.run(shell, "reproduce", "--runs", 100, program).expect(66).effects())
        .containsExactly("crash");
  }
}
