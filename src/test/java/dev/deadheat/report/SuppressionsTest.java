package dev.deadheat.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.binary.debuginfo.Interceptors;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.store.SavedReport;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SuppressionsTest {
  private static final Path MIXED = Shell.HOME.resolve("src/test/resources/reports/mixed.c");

  @TempDir static Path directory;
  private static Shell shell;
  private static Finding crash;

  @BeforeAll
  static void hunt() {
    shell = Shell.in(directory).warm();
    shell.run("mkdir", "tsan").expect(0);
    shell.run("gcc", "-g", "-fsanitize=thread", MIXED, "-o", "tsan/mixed").expect(0);
    crash = firstFinding(Hunt.run(shell, "reproduce", MIXED).expect(66).out());
  }

  private static Suppressions read(String text) {
    return Suppressions.read(List.of(shell.write("tsan.supp", text)))
        .withInterceptors(new Interceptors()::namesAt);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "race:clear",
        "race:Clear",
        "race:lea",
        "race:^lea",
        "race:^clear$",
        "race:clea$",
        "race:c*r$",
        "race:second",
        "race:pointer",
        "race:reports/mixed.c",
        "race:/mixed$",
        "race:main",
        "race_top:use",
        "race_top:second",
        "race_top:pointer",
        "deadlock:clear",
        "mutex:clear",
        "thread:clear",
        "signal:clear",
        "race:*"
      })
  void aLineHidesWhatItHidesFromThreadSanitizer(String line) {
    boolean isHidden = !read(line).covering(crash).isEmpty();

    String warnings =
        shell
            .env("PATIENT", "1")
            .env("TSAN_OPTIONS", "suppressions=tsan.supp")
            .run("setarch", "-R", "tsan/mixed")
            .err();

    assertThat(warnings).doesNotContain("FATAL");
    assertThat(isHidden).isEqualTo(!warnings.contains("global 'pointer'"));
  }

  @Test
  void aFileMayBeAsPeopleSaveIt() {
    String text = "\uFEFF# known\r\n\r\n \t\r\n  # more\r\nmutex:x\r\n\t race : clear \t# why\r\n";

    assertThat(read(text).covering(crash)).containsExactly("race:clear");
  }

  @Test
  void anUnknownTypeIsNamedWithItsLine() {
    assertThatThrownBy(() -> read("# x\r\n\r\nrace:a\r\nleak:b\r\n"))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("tsan.supp, line 4", "\"leak\"", "race_top");
    assertThatThrownBy(() -> read("r\0a\0")).hasMessageContaining("UTF-16");
  }

  @Test
  void aDeadlockAndAUseAfterFreeAreHiddenByTheirOwnTypes() {
    Path source =
        Snippets.source(
            shell,
            """
            pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
            void keep(void) { pthread_mutex_lock(&lock); }
            void borrow(void) { pthread_mutex_lock(&lock); pthread_mutex_unlock(&lock); }
            int main(void) { both(borrow, keep); }
            """);
    Finding deadlock = firstFinding(Hunt.run(shell, "reproduce", source).expect(66).out());
    assertThat(read("deadlock:^borrow$").covering(deadlock)).isNotEmpty();
    assertThat(read("race:*\ndeadlock:^main$").covering(deadlock)).isEmpty();

    Finding use = firstFinding(Shell.HOME.resolve("src/test/resources/formats/report-1"));
    assertThat(read("race:three_kinds.c").covering(use)).isNotEmpty();
    assertThat(read("deadlock:*").covering(use)).isEmpty();
  }

  @Test
  void aLineMayNameTheCallThatMadeAnAccess() {
    shell.write(
        "calls.cpp",
        """
        #include <algorithm>
        #include <cstring>
        #include <thread>
        int copied[8], from[8];
        char text[8];
        int main() {
          std::thread other([] { std::copy(from, from + 8, copied); strcpy(text, "a"); });
          copied[1] = text[0] = 1;
          other.join();
        }
        """);
    List<Finding> findings =
        SavedReport.read(Hunt.run(shell, "hunt", "calls.cpp").expect(66).out()).result().findings();

    Map.of(
            "race:^memmove$", List.of("copied"),
            "race_top:__interceptor_strcpy", List.of("text"),
            "race:memset\nrace:tsan_write\ndeadlock:memmove", List.<String>of())
        .forEach(
            (lines, hidden) ->
                assertThat(findings)
                    .hasSize(2)
                    .filteredOn(finding -> !read(lines).covering(finding).isEmpty())
                    .map(finding -> finding.races().getFirst().variable().global())
                    .isEqualTo(hidden));
  }

  @Test
  void aProgramsOwnLinesHoldForItsTestAlone() {
    String code = Snippets.RACE + "int main(void) { race(); }\n";
    String defaults = "const char *__tsan_default_suppressions(void) { return \"race:clear\"; }\n";
    shell.run("mkdir", "-p", "suite").expect(0);
    shell.run("mv", Snippets.build(shell, code + defaults), "suite/quiet").expect(0);
    Hunt.run(shell, "reproduce", "--runs", 40, "suite/quiet").expect(0);

    String other = code.replace("pointer", "other").replace("use", "follow");
    shell.run("mv", Snippets.build(shell, other), "suite/loud").expect(0);
    shell.write("suite/CTestTestfile.cmake", "add_test(quiet quiet)\nadd_test(loud loud)\n");
    Hunt hunt = Hunt.run(shell, "ctest", "--runs", 200, "suite").expect(66);

    SavedReport saved = SavedReport.read(hunt.out());
    assertThat(saved.result().findings())
        .filteredOn(finding -> saved.assessment().suppressedBy().containsKey(finding.id()))
        .map(finding -> finding.test().test())
        .containsOnly("quiet");
    shell.run(Shell.DEADHEAT, "report", hunt.out()).expect(66);
  }

  private static Finding firstFinding(Path out) {
    return SavedReport.read(out).result().findings().getFirst();
  }

  @Test
  void theLastFileOfTsanOptionsCountsAndMayLieBesideTheProgram() {
    Path near = shell.write("bin/a b:c", "");
    shell.write("more", "verbosity=0\nsuppressions='a b:c'\n");

    for (String options :
        List.of("suppressions=x:halt_on_error=1, suppressions=\"a b:c\"", "include=more")) {
      assertThat(fileOf(options)).contains(near);
    }
    assertThat(fileOf("print_suppressions=1")).isEmpty();
    assertThatThrownBy(() -> fileOf("suppressions=x"))
        .hasMessageContaining("TSAN_OPTIONS names the suppression file x");
  }

  private static Optional<Path> fileOf(String options) {
    return TsanOptions.suppressionFile(
        Map.of("TSAN_OPTIONS", options), directory, directory.resolve("bin/app"));
  }
}
