package dev.deadheat.compiler;

import static dev.deadheat.testing.Shell.CC;
import static dev.deadheat.testing.Shell.CXX;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.testing.MachineCode;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Whatever a build asks of the real compiler, it may ask of the wrappers. */
@ParameterizedClass
@EnumSource(Toolchain.class)
class DropInTest {
  private static final List<String> STRICT = List.of("-Wall", "-Wextra", "-pedantic", "-Werror");
  private static final String BUMP =
      "int count;\n__attribute__((noinline)) int bump(void) { return ++count; }\n";
  private static final String MAIN = "int bump(void);\nint main(void) { return bump() + 6; }\n";

  @Parameter Toolchain toolchain;
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void writeSources() {
    shell = toolchain.in(folder);
    shell.write("bump.c", BUMP);
    shell.write("main.c", MAIN);
  }

  @Test
  void compilesAndLinksInOneStep() {
    // With -pedantic, newer versions of clang object to the line markers that they save.
    cc(
        "-O2",
        "-Wl,--as-needed",
        "-save-temps",
        "-Wno-pedantic",
        "-Wno-gnu",
        "main.c",
        "bump.c",
        "-o",
        "app");
    assertRunsWithHooksIn("app");
  }

  @Test
  void linksArchivesAndPartialLinks() {
    cc("-c", "main.c", "bump.c");
    cc("-r", "bump.o", "-o", "partial.o");
    shell.run("ar", "rcs", "libbump.a", "partial.o").expect(0);
    cc("main.o", "-L.", "-lbump", "-o", "app");
    assertRunsWithHooksIn("app");
  }

  @Test
  void keepsTheRuntimeOutWhenTheUserAsksForThreadSanitizer() {
    shell.write("link.rsp", "-fsanitize=thread main.c bump.c");
    cc("@link.rsp", "-o", "app");
    assertRunsWithHooksIn("app");
  }

  @Test
  void leavesAloneAFileThatOptsOut() {
    assertThat(cc("-fno-sanitize=thread", "-S", "-o", "-", "bump.c"))
        .contains("bump:")
        .doesNotContain("__tsan");
  }

  @Test
  void linksSharedLibrariesWithNothingUndefined() {
    cc("-shared", "-fPIC", "-Wl,--no-undefined", "bump.c", "-o", "libbump.so");
    cc("main.c", "-L.", "-lbump", "-Wl,-rpath,$ORIGIN", "-o", "app");
    assertRunsWithHooksIn("libbump.so");
  }

  @Test
  void loadsPlugInsThatCountOnLazyBinding() {
    shell.write("lazy.c", "void absent(void);\nvoid unused(void) { absent(); }\n");
    shell.write(
        "host.c",
        """
        #include <dlfcn.h>
        int main(void) {
          int (*bump)(void);
          void *library = dlopen("./plugin.so", RTLD_LAZY);
          if (!library) return 1;
          *(void **)&bump = dlsym(library, "bump");
          return bump() + 6;
        }
        """);
    cc("-shared", "-fPIC", "bump.c", "lazy.c", "-o", "plugin.so");
    cc("host.c", "-o", "app");
    assertRunsWithHooksIn("plugin.so");
  }

  @Test
  void readsNestedAndQuotedResponseFiles() {
    shell.write("outer.rsp", "'-DNOTE=a -static b'\n@inner.rsp");
    shell.write("inner.rsp", "\"-c\" bump.c -o the\\ object.o\r\n");
    cc("@outer.rsp");
    cc("main.c", "the object.o", "-o", "app");
    assertRunsWithHooksIn("app");
  }

  @Test
  void keepsHooksThroughLinkTimeOptimisation() {
    cc("-O2", "-flto", "-c", "main.c", "bump.c");
    cc("-O2", "-flto", "-rdynamic", "main.o", "bump.o", "-o", "app");
    assertRunsWithHooksIn("app");
  }

  @Test
  void takesSourceFromStandardInput() {
    shell.stdin(BUMP + MAIN).run(CC, STRICT, "-x", "c", "-", "-o", "app").expect(0);
    assertRunsWithHooksIn("app");
  }

  @Test
  void assembles() {
    String note = ".section .note.GNU-stack,\"\",@progbits\n";
    shell.write("plain.s", note);
    shell.write("preprocessed.S", "#define NOTHING\n" + note);
    shell.run(CC, "-Werror", "-c", "plain.s").expect(0);
    cc("-c", "preprocessed.S");
    cc("plain.s", "preprocessed.o", "main.c", "bump.c", "-o", "app");
    assertRunsWithHooksIn("app");
  }

  @Test
  void precompilesHeaders() {
    shell.write("all.h", "int bump(void);\n");
    cc("all.h", "-o", "all.h.gch");
    // Only the precompiled form is usable now; clang checks the original, so it keeps it.
    if (toolchain == Toolchain.GCC) {
      shell.write("all.h", "#error not precompiled\n");
    }
    cc("-Winvalid-pch", "-include", "all.h", "-c", "main.c");
    cc("main.o", "bump.c", "-o", "app");
    assertRunsWithHooksIn("app");
  }

  @Test
  void keepsTheMeaningOfCallsWithNoDeclaration() {
    String old =
        """
        char *calloc();
        main() {
          char *text = malloc(8), *copy = strdup(strcpy(text, "old"));
          return *(char *)memchr(memcpy(calloc(1, 4), copy, 4), 'd', 4) - 'd';
        }
        """;
    shell.write("old.c", old);
    shell.write("all.h", "extern int unused;\n");
    List<String> flags = List.of("-std=gnu89", "-w");
    shell.run(CC, flags, "all.h", "-o", "all.h.gch").expect(0);

    shell.run(CC, flags, "old.c", "-o", "app").expect(0);
    shell.run(folder.resolve("app")).expect(0);
    shell.run(CC, flags, "-include", "all.h", "-c", "old.c").expect(0);
    cc("old.o", "-o", "app");
    shell.run(folder.resolve("app")).expect(0);
    shell.stdin(old).run(CC, flags, "-xc", "-", "-o", "app").expect(0);
    shell.run(folder.resolve("app")).expect(0);
  }

  @Test
  void foldsComparisonsInConstants() {
    shell.write("folded.c", "#include <string.h>\nint same = !strcmp(\"a\", \"a\");\n");
    shell.run(CC, "-c", "folded.c").expect(0);
  }

  @Test
  void compilesModuleUnits() {
    shell.write(
        "counter.cpp",
        """
        module;
        #include <stddef.h>
        export module counter;
        extern "C" { int count; __attribute__((noinline)) int bump() { return ++count; } }
        export int next() { return bump(); }
        export inline void clear(int *at, size_t size) { __builtin_memset(at, 0, size); }
        """);
    shell.write(
        "main.cpp",
        "import counter;\nint main() { int n; clear(&n, 4); return next() + n + 6; }\n");
    if (toolchain == Toolchain.GCC) {
      shell.run(CXX, "-std=c++20", "-fmodules-ts", "-c", "counter.cpp").expect(0);
      shell.run(CXX, "-std=c++20", "-fmodules-ts", "main.cpp", "counter.o", "-oapp").expect(0);
    } else {
      shell.run(CXX, "-std=c++20", "--precompile", "-xc++-module", "counter.cpp").expect(0);
      List<String> flags = List.of("-std=c++20", "-fprebuilt-module-path=.");
      shell.run(CXX, flags, "main.cpp", "counter.pcm", "-oapp").expect(0);
    }
    assertRunsWithHooksIn("app");
  }

  @Test
  void takesTheOptionsOfAThreadSanitizerBuild() {
    shell.write("ignored.txt", "fun:main\n");
    shell.write("main.c", "int bump(void), six = 6;\nint main(void) { return bump() + six; }\n");
    boolean isGcc = toolchain == Toolchain.GCC;
    List<String> flags =
        isGcc
            ? List.of("-static-libtsan", "-ltsan")
            : List.of("-shared-libsan", "-fsanitize-blacklist=ignored.txt");
    cc("-fsanitize=thread", flags, "main.c", "bump.c", "-o", "app");
    assertRunsWithHooksIn("app");
    assertThat(new MachineCode(folder.resolve("app")).callsIn("main").contains("__tsan_read4"))
        .isEqualTo(isGcc);
  }

  @Test
  void preprocessesWithoutAddingText() {
    shell.write("text.c", "word\n");
    assertThat(cc("-E", "-P", "text.c").strip()).isEqualTo("word");
    assertThat(cc("-E", "-P", "-traditional-cpp", "text.c").strip()).isEqualTo("word");
    assertThat(cc("-MM", "main.c")).isEqualTo("main.o: main.c\n");
  }

  @Test
  void answersQueriesAsTheRealCompilerDoes() {
    for (String query : List.of("--version", "-v", "-dumpversion", "-print-search-dirs")) {
      Shell.Result real = shell.run(toolchain.cc(), query);
      Shell.Result wrapped = shell.run(CC, query).expect(real.status());
      assertThat(wrapped.out() + wrapped.err()).isEqualTo(real.out() + real.err());
    }
  }

  @Test
  void addsNoWarningsAndNoDebugInformation() {
    shell.write(
        "fence.c",
        """
        #ifdef _FORTIFY_SOURCE
        #error still fortified
        #endif
        void fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
        """);
    cc("-O2", "-std=c89", "-D_FORTIFY_SOURCE=2", "-c", "fence.c");
    cc("-O2", "-Wp,-D_FORTIFY_SOURCE=2", "-c", "fence.c");
    assertThat(shell.run("readelf", "-S", "fence.o").expect(0).out()).doesNotContain(".debug");
  }

  @Test
  void putsTheProbeBeforeTheCxxLibrary() {
    shell.write(
        "main.cpp",
        """
        #include <thread>
        extern "C" { int count; int bump() { return ++count; } }
        static_assert(__builtin_memcmp("a", "b", 1) < 0 && __builtin_strcmp("a", "a") == 0, "");
        int main() { std::thread(bump).join(); return count + 6; }
        """);
    shell.run(CXX, STRICT, "-pthread", "main.cpp", "-o", "app").expect(0);
    assertRunsWithHooksIn("app");
  }

  @Test
  void linksOpenMp() {
    shell.write(
        "parallel.c",
        """
        int bump(void);
        int main(void) {
          int last = 0;
        #pragma omp parallel num_threads(2)
        #pragma omp critical
          last = bump();
          return last + 5;
        }
        """);
    cc("-fopenmp", "parallel.c", "bump.c", "-o", "app");
    assertRunsWithHooksIn("app");
  }

  @Test
  void passesTheProbesOfCMake() {
    shell.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.16)
        project(app C)
        include(CheckFunctionExists)
        find_package(Threads REQUIRED)
        check_function_exists(memcpy HAVE_MEMCPY)
        check_function_exists(no_such_function HAVE_NONSENSE)
        if(NOT HAVE_MEMCPY OR HAVE_NONSENSE)
          message(FATAL_ERROR "wrong answer to a probe")
        endif()
        add_executable(app main.c bump.c)
        """);
    shell.env("CC", CC.toString()).run("cmake", ".").expect(0);
    shell.run("cmake", "--build", ".").expect(0);
    assertRunsWithHooksIn("app");
  }

  @Test
  void takesACompilerBehindALauncherOrUnderAnyName() throws IOException {
    Path renamed = shell.write("my tools/cc", "#!/bin/sh\nexec " + toolchain.cc() + " \"$@\"\n");
    assertThat(renamed.toFile().setExecutable(true)).isTrue();
    Path link = Files.createSymbolicLink(folder.resolve("link-to-wrapper"), CC);
    shell.env("DEADHEAT_CC", "nice " + toolchain.cc()).run(link, "-c", "bump.c").expect(0);
    Files.delete(link);
    shell.env("DEADHEAT_CC", renamed.toString()).run(CC, "main.c", "bump.o", "-oapp").expect(0);
    assertRunsWithHooksIn("app");
  }

  @Test
  void refusesWhatCannotWorkInOneLine() {
    for (String option : List.of("-static", "-static-pie", "-m32", "-fsanitize=address")) {
      assertThat(shell.run(CC, option, "main.c", "bump.c").expect(2).err())
          .hasLineCount(1)
          .contains("deadheat-cc: " + option, "without it");
    }
    for (String compiler : List.of("no-such-compiler", "true", CC.toString())) {
      assertThat(shell.env("DEADHEAT_CC", compiler).run(CC, "main.c").expect(2).err())
          .hasLineCount(1)
          .contains(compiler, "DEADHEAT_CC");
    }
  }

  private String cc(Object... arguments) {
    Shell.Result result = shell.run(CC, STRICT, arguments).expect(0);
    assertThat(result.err()).isEmpty();
    return result.out();
  }

  private void assertRunsWithHooksIn(String module) {
    Path app = folder.resolve("app");
    shell.run(app).expect(7);
    assertThat(ElfFile.open(app).needed())
        .startsWith("libdeadheat.so")
        .noneMatch(library -> library.contains("tsan"));
    assertThat(shell.run("nm", "--defined-only", app).expect(0).out()).doesNotContain("__tsan_");
    assertThat(new MachineCode(folder.resolve(module)).callsIn("bump"))
        .contains("__tsan_read4", "__tsan_write4");
  }
}
