package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Schemas;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import dev.deadheat.testing.Toolchain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** reproduce --from-tsan, on what the real ThreadSanitizer prints. */
class FromTsanTest {
  private static final Path MIXED = Shell.HOME.resolve("src/test/resources/reports/mixed.c");

  @TempDir Path directory;

  /** Builds a copy of the source in a checkout of its own, and gives its warnings. */
  private String warnings(String compiler, Path source, String options, String... flags) {
    Shell shell = Shell.in(directory).warm();
    Path copy = directory.resolve("other checkout").resolve(source.getFileName());
    shell.run("install", "-D", source, copy).expect(0);
    shell
        .run(compiler, "-g", flags, "-fsanitize=thread", copy, "-o", "other checkout/app")
        .expect(0);
    return shell
        .env("PATIENT", "1")
        .env("TSAN_OPTIONS", options)
        .run("setarch", "-R", "other checkout/app")
        .expect(66)
        .err();
  }

  private Hunt reproduce(String log, Object... words) {
    Shell shell = Shell.in(directory).warm();
    return Hunt.run(shell, "reproduce", "--from-tsan", shell.write("ci.log", log), words);
  }

  private static List<String> verdicts(Hunt hunt) {
    return hunt.report().get("tsanWarnings").findValuesAsText("verdict");
  }

  private static String eachLine(String log, UnaryOperator<String> change) {
    return log.lines().map(change).collect(Collectors.joining());
  }

  @ParameterizedTest
  @EnumSource(Toolchain.class)
  void eachWarningOfACiLogGetsItsVerdict(Toolchain toolchain) throws IOException {
    String log = warnings(toolchain.cc(), MIXED, "color=always");
    assertThat(log).contains("\033[");

    Hunt hunt =
        reproduce(
                eachLine(
                    log + log, line -> "2026-01-02T03:04:05.6789012Z 7: " + line + "\r\nok\r\n"),
                "--runs",
                100,
                MIXED)
            .expect(66);

    assertThat(verdicts(hunt)).containsExactly("harmful", "no-harm-seen", "not-met");
    assertThat(hunt.text())
        .contains(
            "3 distinct warnings: 1 harmful, 1 real with no harm seen, 1 not met",
            "harmful: data race in clear (mixed.c:16) and use (mixed.c:12) (log line 3, 2 times)",
            "Both accesses ran, but");
    assertThat(hunt.replay(hunt.report().at("/tsanWarnings/0"), 2).expect(66).out())
        .endsWith("reproduced 2 of 2\n");
    assertThat(hunt.shell().run(Shell.DEADHEAT, "report", hunt.out()).out())
        .isEqualTo(hunt.result().out());
    assertThat(hunt.out().resolve("report.html")).content().contains("real with no harm seen");
    Schemas.check(hunt.out());
  }

  @Test
  void aLogOfOffsetsIsNamedByItsBuild() {
    String log = warnings("clang", MIXED, "symbolize=0");

    assertThat(reproduce(log, "--runs", 1, MIXED).text())
        .contains("3 not met", "--tsan-build FILE");
    assertThat(verdicts(reproduce(log, "--runs", 100, "--tsan-build", "other checkout/app", MIXED)))
        .containsExactly("harmful", "no-harm-seen", "not-met");
  }

  @Test
  void linesThatHaveMovedAreMatchedByTheirFunctions() throws IOException {
    String log = warnings("gcc", MIXED, "");
    Path edited = Shell.in(directory).write("mixed.c", "\n".repeat(40) + Files.readString(MIXED));

    Hunt hunt = reproduce(log, "--runs", 100, edited);

    assertThat(verdicts(hunt)).containsExactly("harmful", "no-harm-seen", "not-met");
    assertThat(hunt.text()).contains("Matched by its functions");
  }

  @Test
  void theWarnedPairComesFirstAndEndsTheSearch() {
    Shell shell = Shell.in(directory).warm();
    StringBuilder code = new StringBuilder("int noise[60];\nvoid chatter(void) {\n");
    for (int i = 0; i < 60; i++) {
      code.append("if (!noise[%d]) noise[%d] = 1;\n".formatted(i, i));
    }
    code.append(
        """
        }
        int total;
        void add(void) { total++; }
        int main(void) { both(chatter, chatter); both(add, add); return total != 2; }
        """);
    Path source = Snippets.source(shell, code.toString());
    String log =
        Stream.of(warnings("gcc", source, "").split("={18}", -1))
            .filter(warning -> warning.contains("'total'"))
            .collect(Collectors.joining());

    Hunt hunt = reproduce(log, "--strategy", "pairs", source).expect(66);

    assertThat(verdicts(hunt)).containsOnly("harmful");
    assertThat(hunt.stat("candidatesTried")).isLessThan(5);
    assertThat(hunt.stat("candidatesLeft")).isGreaterThan(60);
  }

  @Test
  void anInversionOfLocksComesBackAsItsDeadlock() {
    Path source =
        Snippets.source(
            Shell.in(directory).warm(),
            """
            pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER;
            void forth(void) { pthread_mutex_lock(&a);
              pthread_mutex_lock(&b); pthread_mutex_unlock(&b); pthread_mutex_unlock(&a); }
            void back(void) { usleep(100000); pthread_mutex_lock(&b);
              pthread_mutex_lock(&a); pthread_mutex_unlock(&a); pthread_mutex_unlock(&b); }
            int main(void) { both(forth, back); }
            """);

    Hunt hunt =
        reproduce(warnings("clang", source, "second_deadlock_stack=1"), "--runs", 20, source);

    assertThat(verdicts(hunt)).containsExactly("harmful");
    assertThat(hunt.text()).contains("harmful: lock-order-inversion", "every thread is blocked");
  }

  @Test
  void aLogWithNoWarningIsRefused() {
    assertThat(reproduce("all tests passed\n", MIXED).expect(2).result().err())
        .contains("ci.log has no line with \"WARNING: ThreadSanitizer:\"");
  }
}
