package dev.deadheat.compiler;

import static dev.deadheat.testing.Shell.CC;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.store.SavedReport;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import dev.deadheat.testing.Toolchain;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Compares the probe with ThreadSanitizer's runtime, on programs that talk to it. */
@ParameterizedClass
@EnumSource(Toolchain.class)
class SanitizerInterfaceTest {
  private static final Path SOURCES = Shell.HOME.resolve("src/test/resources/compiler");
  private static final Pattern GLOBAL = Pattern.compile("Location is global '(\\w+)'");

  @Parameter Toolchain toolchain;
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = toolchain.in(folder);
  }

  @Test
  void exportsWhatTheRuntimeDoes() {
    shell.write("main.c", "int main(void) { return 0; }\n");
    shell.run(CC, "main.c").expect(0);
    String runtime = toolchain == Toolchain.GCC ? "libtsan.so" : "libclang_rt.tsan-x86_64.so";
    String path = shell.run(toolchain.cc(), "-print-file-name=" + runtime).expect(0).out().strip();

    // The hooks and options left out are the program's to define.
    List<String> wanted =
        exports(Path.of(path)).stream()
            .filter(name -> name.matches("(__tsan_|__sanitizer_|(WTF)?Annotate).*"))
            .filter(name -> !name.matches("__sanitizer_(malloc|free|ignore_free)_hook"))
            .toList();

    assertThat(wanted).hasSizeGreaterThan(500);
    assertThat(exports(Shell.HOME.resolve("target/probe/libdeadheat.so"))).containsAll(wanted);
  }

  private List<String> exports(Path library) {
    return shell.run("nm", "-Dj", "--defined-only", library).expect(0).out().lines().toList();
  }

  @Test
  void answersAsTheRuntimeDoesInAHuntAndOutside() {
    Path source = SOURCES.resolve("interface.c");
    assertThat(underThreadSanitizer(source, "interface").expect(0).out()).isEqualTo("held\n");
    shell.run(CC, "-O1", "-g", source, "-o", "interface").expect(0);

    Shell.Result alone = shell.run(folder.resolve("interface")).expect(0);

    assertThat(alone.out()).isEqualTo("held\n");
    assertThat(alone.err()).containsSubsequence("#1 check_names", "#2 main");
    Hunt.run(shell.warm(), "hunt", "--runs", 5, "./interface").expect(0);
  }

  @Test
  void silencesWhatTheRuntimeDoes() {
    Path source = SOURCES.resolve("silenced.c");
    shell.write("own.supp", "race:^by_option$\n");
    List<String> loud =
        GLOBAL
            .matcher(underThreadSanitizer(source, "sanitized").err())
            .results()
            .map(match -> match.group(1))
            .distinct()
            .toList();
    shell.run(CC, "-O1", "-g", "-fvisibility=hidden", source, "-o", "silenced").expect(0);

    Hunt hunt = Hunt.run(shell.warm(), "hunt", "./silenced").expect(66);

    assertThat(loud).hasSize(4).allMatch(name -> name.startsWith("loud"));
    SavedReport saved = SavedReport.read(hunt.out());
    assertThat(saved.result().findings())
        .filteredOn(finding -> !saved.assessment().suppressedBy().containsKey(finding.id()))
        .map(finding -> finding.races().getFirst().variable().global())
        .containsExactlyInAnyOrderElementsOf(loud);

    // The saved report needs no binary to stay as it is.
    shell.run("rm", "silenced").expect(0);
    shell.warm().run(Shell.DEADHEAT, "report", "out", "--out", "again").expect(66);
    assertThat(SavedReport.read(folder.resolve("again")).assessment().suppressedBy())
        .hasSize(3)
        .isEqualTo(saved.assessment().suppressedBy());
  }

  @Test
  void callsWhatTheProgramDefines() {
    Path program =
        Snippets.build(
            shell,
            """
            static volatile size_t allocated;
            static void *volatile block;
            void __sanitizer_malloc_hook(const volatile void *at, size_t size) { allocated = size; }
            void __tsan_on_initialize(void) { puts("first"); }
            int __tsan_on_finalize(int failed) { puts("last"); return !failed; }
            int main(void) { block = malloc(77); printf("%zu\\n", allocated); }
            """);

    assertThat(shell.run(program).expect(66).out()).isEqualTo("first\n77\nlast\n");
  }

  private Shell.Result underThreadSanitizer(Path source, String name) {
    shell.run(toolchain.cc(), "-O1", "-g", "-fsanitize=thread", source, "-o", name).expect(0);
    return shell.env("PATIENT", "1").run("setarch", "-R", "./" + name);
  }
}
