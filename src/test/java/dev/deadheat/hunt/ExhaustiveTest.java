package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When a hunt may say that all orders were run. */
class ExhaustiveTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  /** Each of the threads runs the body. */
  private Path build(int threads, String body) {
    Path source =
        shell.write(
            "program.c",
            """
            #include <pthread.h>
            #include <signal.h>
            #include <stdlib.h>
            #include <time.h>
            #include <unistd.h>
            pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
            _Atomic int count;
            int slots[8];
            void ignore(int signal) {}
            void section(void) { pthread_mutex_lock(&lock); slots[0]++; pthread_mutex_unlock(&lock); }
            void *work(void *number) { %s; return number; }
            int main(void) {
              pthread_t threads[%d];
              for (long i = 0; i < %2$d; i++) pthread_create(&threads[i], 0, work, (void *)i);
              for (long i = 0; i < %2$d; i++) pthread_join(threads[i], 0);
            }
            """
                .formatted(body, threads));
    Path program = folder.resolve("program");
    shell.run(Shell.CC, "-g", "-O1", "-pthread", source, "-o", program).expect(0);
    return program;
  }

  private static String stop(Hunt hunt) {
    return hunt.report().required("stop").asText();
  }

  @ParameterizedTest
  @ValueSource(strings = {"clean/fence_publish.c", "weak/full_fences.c", "weak/release_sequence.c"})
  void smallTestsEndExhaustedWithOrWithoutSource(String name) {
    Sample sample = Sample.named(name);
    Hunt built = Hunt.run(shell, "hunt", "--runs", 500, sample.build(shell)).expect(0);
    assertThat(stop(built)).isEqualTo("exhausted");
    assertThat(built.text()).contains("orders were run, with no arguments", "C++20's memory model");

    Hunt prebuilt = Hunt.run(shell, "hunt", "--runs", 500, sample.buildWith("gcc", shell, "-O1"));
    assertThat(stop(prebuilt)).isEqualTo("exhausted");
    assertThat(prebuilt.text()).contains("sequential consistency");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "3 | section()                 | 6",
        "2 | count++; count++          | 6",
        "3 | slots[(long)number] = count | 1"
      })
  void runsOneOrderOfEachClass(int threads, String body, int orders) {
    Hunt hunt = Hunt.run(shell, "hunt", build(threads, body)).expect(0);
    assertThat(stop(hunt)).isEqualTo("exhausted");
    assertThat(hunt.report().at("/ordersRun/count").asInt()).isEqualTo(orders);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "usleep(1000); section()",
        "slots[1 + (long)number] = time(0); section()",
        "signal(SIGUSR1, ignore); raise(SIGUSR1); section()"
      })
  void claimsNothingWhereMoreThanTheOrderDecides(String body) {
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 100, build(2, body)).expect(0);
    assertThat(stop(hunt)).isEqualTo("budget-spent");
    assertThat(hunt.report().has("ordersRun")).isFalse();
  }

  @Test
  void reportsTheBoundThatItCompleted() {
    Path program = build(2, "for (int i = 0; i < 25; i++) count++");
    Hunt hunt = Hunt.run(shell, "hunt", "--strategy=exhaustive", "--runs=2000", program).expect(0);
    JsonNode orders = hunt.report().required("ordersRun");
    assertThat(stop(hunt)).isEqualTo("budget-spent");
    assertThat(orders.required("preemptions").asInt()).isBetween(1, 2);
    assertThat(hunt.text()).contains("orders with at most").doesNotContain("exhausted");
  }
}
