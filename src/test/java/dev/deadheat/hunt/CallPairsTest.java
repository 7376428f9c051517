package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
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

class CallPairsTest {
  /** Each leaf has an access of its own, so a thread can be held inside it. */
  private static final String CALLS =
      """
      _Atomic int touched;
      void leaf(void) { touched++; }
      void left(void) { leaf(); leaf(); }
      void right(void) { leaf(); }
      """;

  private Shell shell;

  @BeforeEach
  void enter(@TempDir Path folder) {
    shell = Shell.in(folder).warm();
  }

  private Path build(boolean isStripped, String code) {
    if (!isStripped) {
      return Snippets.build(shell, code);
    }
    shell.run("gcc", "-s", "-pthread", Snippets.source(shell, code), "-o", "program").expect(0);
    return shell.directory().resolve("program");
  }

  private Hunt hunt(String strategy, int runs, Path program) {
    return Hunt.run(shell, "hunt", "--verbose", "--strategy", strategy, "--runs", runs, program);
  }

  /**
   * One thread can be in 4 calls: its routine, left, and leaf from two sites. The other can be in
   * 3. Main stays out of it, since it only ever runs beside them in a function that it never
   * leaves.
   */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void callsCoversEveryPairOfContextsAndPlainRunsDoNot(boolean isStripped) {
    Path program = build(isStripped, CALLS + "int main(void) { both(left, right); }");
    long plain = hunt("plain", 60, program).expect(0).stat("callPairs");
    Hunt calls = hunt("calls", 300, program).expect(0);
    assertThat(plain).isLessThan(4 * 3);
    // Main can also be preempted in both, and so stand inside two or three calls of its own.
    assertThat(calls.stat("callPairs")).isBetween(4L * 3, 4L * 3 + 3 * 6);
    assertThat(calls.stat("realisedCallPairs")).isBetween(1L, calls.stat("generatedCallPairs"));
    assertThat(calls.text())
        .containsPattern("Cover \\d+, Gen \\d+, Real \\d+. Races: Possible 0, Final 0");
  }

  /** The waiter's three calls would make pairs with each of the forty that the other makes. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "pthread_join(thread, NULL);",
        "pthread_mutex_lock(&lock); while (!done) pthread_cond_wait(&finished, &lock);"
      })
  void aWaitingThreadIsInNoPair(String waiting) {
    String program =
        CALLS
            + """
            #define TEN leaf(); leaf(); leaf(); leaf(); leaf(); leaf(); leaf(); leaf(); leaf(); leaf();
            pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
            pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
            pthread_t thread;
            int done;
            void work(void) {
                sleep(60);
                TEN TEN TEN TEN
                pthread_mutex_lock(&lock);
                done = 1;
                pthread_cond_signal(&finished);
                pthread_mutex_unlock(&lock);
            }
            void await(void) { WAITING }
            int main(void) { pthread_create(&thread, NULL, call, work); await(); }
            """
                .replace("WAITING", waiting);
    Path built = build(false, program);
    for (String strategy : List.of("plain", "delay", "calls")) {
      assertThat(hunt(strategy, 100, built).expect(0).stat("callPairs"))
          .as(strategy)
          .isLessThan(10);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "calls, false",
    "calls, true",
    "plain, false",
    "delay, true",
    "calls-insensitive, false"
  })
  void aCandidateIsProvedInItsContext(String strategy, boolean isStripped) {
    Path source = Shell.HOME.resolve("src/test/resources/programs/fails/one_context.c");
    List<Object> compiler = isStripped ? List.of("gcc", "-s") : List.of(Shell.CC, "-g");
    shell.run(compiler, "-O1", "-pthread", source, "-o", "program").expect(0);
    Hunt hunt = Hunt.run(shell, "reproduce", "--strategy", strategy, "--runs", 500, "./program");
    assertThat(hunt.expect(66).effects()).containsExactly("crash");
    assertThat(hunt.replay(hunt.findings().getFirst(), 5).out()).contains("reproduced 5 of 5");
  }

  /** No two accesses race and no lock is shared, so only a hold inside a call brings it about. */
  @Test
  void aFailureThatAHoldInACallCausesIsReplayed() {
    Path program =
        build(
            false,
            """
            _Atomic int inside;
            void guarded(void) { assert(!inside); }
            void mark(void) { inside = 0; }
            void visit(void) { inside = 1; mark(); }
            int main(void) { both(visit, guarded); }
            """);
    Hunt hunt = hunt("calls", 300, program).expect(66);
    assertThat(hunt.effects()).containsExactly("abort");
    assertThat(hunt.replay(hunt.findings().getFirst(), 5).out()).contains("reproduced 5 of 5");
  }
}
