package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Code under test that a script starts, or that a program built without the wrappers loads. */
class HostsTest {
  private static final String PYTHON = "/usr/bin/python3";
  private static final Path FILES = Sample.PROGRAMS.resolve("children");

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  private static void checkCrash(Hunt hunt, String function) {
    assertThat(hunt.expect(66).effects()).containsExactly("crash");
    assertThat(hunt.text()).contains("in " + function + " (");
    assertThat(hunt.replay(hunt.findings().getFirst(), 3).expect(66).out())
        .endsWith("reproduced 3 of 3\n");
  }

  @Test
  void everyThreadedProgramOfAShellScriptIsHunted() {
    Snippets.build(shell, "int main(void) { both(nothing, nothing); }");
    shell.run("gcc", "-g", "-pthread", FILES.resolve("ways.c"), "-o", "prebuilt").expect(0);
    shell.write(
        "test.sh", "./program &\n./program | cat\nwait\n./prebuilt child exec\necho done\n");
    checkCrash(Hunt.run(shell, "reproduce", "sh", "test.sh"), "in_exec");
    Hunt.run(shell, "hunt", "--runs", 20, "env", "FIXED=1", "sh", "test.sh").expect(0);
  }

  @Test
  void aPythonScriptMayExpectOneProgramToDie() {
    Snippets.build(
        shell, Snippets.RACE + "int main(int count, char **_) { count > 1 ? abort() : race(); }");
    shell.write(
        "test.py",
        """
        import subprocess
        assert subprocess.run(["./program", "die"], env={}).returncode == -6
        subprocess.run(["./program"], check=True, timeout=30, capture_output=True)
        """);
    checkCrash(Hunt.run(shell, "reproduce", PYTHON, "-S", "test.py"), "use");
  }

  private Hunt searchExtension(String verb, Object compiler, String option) {
    String headers =
        shell.run(PYTHON, "-c", "import sysconfig; print(sysconfig.get_path('include'))").out();
    Object[] flags = {"-g", "-shared", "-fPIC", "-I" + headers.strip(), option};
    shell.run(compiler, flags, FILES.resolve("cache.c"), "-o", "cache.so").expect(0);
    shell.run("cp", FILES.resolve("use_cache.py"), ".").expect(0);
    int runs = verb.equals("hunt") ? 30 : 300;
    return Hunt.run(shell, verb, "--runs", runs, PYTHON, "-S", "use_cache.py");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRaceInAPythonExtensionIsFound(boolean isPrebuilt) {
    checkCrash(searchExtension("reproduce", isPrebuilt ? "gcc" : Shell.CC, "-O0"), "look_up");
  }

  @Test
  void aCorrectedExtensionIsClean() {
    assertThat(searchExtension("hunt", Shell.CC, "-DLOCKED").expect(0).stat("completeRuns"))
        .isEqualTo(30);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLibraryIsHuntedInAHostThatLinksOrOpensIt(boolean isLinked) {
    Path library = folder.resolve("librace.so");
    shell
        .run(
            Shell.CC,
            "-g",
            "-shared",
            "-fPIC",
            Snippets.source(shell, Snippets.RACE),
            "-o",
            library)
        .expect(0);
    Path host =
        shell.write(
            "host.c",
            isLinked
                ? "void race(void); int main(void) { race(); }"
                : """
                #include <dlfcn.h>
                int main(void) { ((void (*)(void))dlsym(dlopen("./librace.so", RTLD_NOW), "race"))(); }
                """);
    shell.run("gcc", "-s", host, isLinked ? library : "-ldl", "-o", "host").expect(0);
    // Behind a script, a host with no threads of its own comes under control at the first one.
    Object[] command =
        isLinked ? new Object[] {"./host"} : new Object[] {"sh", "-c", "./host; true"};
    checkCrash(Hunt.run(shell, "reproduce", command), "use");
  }
}
