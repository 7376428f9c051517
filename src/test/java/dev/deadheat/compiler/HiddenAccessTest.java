package dev.deadheat.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.MachineCode;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Accesses that the compilers would hide at -O2 must reach a hook or stay calls. */
@ParameterizedClass
@EnumSource(Toolchain.class)
class HiddenAccessTest {
  @Parameter Toolchain toolchain;
  @TempDir Path folder;

  @Test
  void smallCopiesAndComparisonsStayCalls() {
    MachineCode code =
        build(
            "calls.c",
            """
            #define _GNU_SOURCE
            #include <string.h>
            #include <strings.h>
            void use_memcpy(char *a, char *b) { memcpy(a, b, 24); }
            void use_memmove(char *a, char *b) { memmove(a, b, 16); }
            void use_memset(char *a) { memset(a, 0, 24); }
            void use_bzero(char *a) { bzero(a, 24); }
            void *use_mempcpy(char *a, char *b) { return mempcpy(a, b, 24); }
            int use_memcmp(char *a, char *b) { return memcmp(a, b, 4) == 0; }
            int use_bcmp(char *a, char *b) { return bcmp(a, b, 8) == 0; }
            void use_strcpy(char *a) { strcpy(a, "text"); }
            void use_strncpy(char *a) { strncpy(a, "text", 8); }
            void use_strcat(char *a) { strcat(a, "text"); }
            int use_strcmp(char *a) { return strcmp(a, "a") == 0; }
            int use_strncmp(char *a) { return strncmp(a, "ab", 2) == 0; }
            """,
            "-D_FORTIFY_SOURCE=2");
    for (String name :
        List.of(
            "memcpy", "memmove", "memset", "bzero", "mempcpy", "memcmp", "bcmp", "strcpy",
            "strncpy", "strcat", "strcmp", "strncmp")) {
      assertSeen(code, "use_" + name);
    }
  }

  @Test
  void explicitBuiltinsStayCalls() {
    MachineCode code =
        build(
            "builtins.cpp",
            """
            #include <algorithm>
            #include <string>
            extern "C" {
            void use_memcpy(char *a, char *b) { std::char_traits<char>::copy(a, b, 24); }
            void use_memmove(int *a, int *b) { std::copy(a, a + 6, b); }
            void use_memset(char *a) { __builtin_memset(a, 0, 24); }
            bool use_memcmp(int *a, int *b) { return std::equal(a, a + 2, b); }
            bool use_strcmp(char *a) { return __builtin_strcmp(a, "a") == 0; }
            }
            """);
    for (String name : List.of("memcpy", "memmove", "memset", "memcmp", "strcmp")) {
      assertSeen(code, "use_" + name);
    }
  }

  @Test
  void aPrecompiledOrForcedHeaderHidesNothing() {
    Shell shell = toolchain.in(folder);
    String text = "inline void copy(char *a, char *b) { __builtin_memcpy(a, b, 24); }\n";
    String use = "extern \"C\" void use(char *a, char *b) { copy(a, b); }\n";
    shell.write("all.h", text);
    assertSeen(build("forced.cpp", use, "-include", "all.h"), "use");

    shell.run(Shell.CXX, "-O2", "-fPIC", "-xc++-header", "all.h", "-o", "all.h.gch").expect(0);
    if (toolchain == Toolchain.GCC) {
      shell.write("all.h", "#error not precompiled\n");
    }
    assertSeen(build("forced.cpp", use, "-include", "all.h"), "use");
    assertSeen(build("included.cpp", "#include \"all.h\"\n" + use), "use");
  }

  @Test
  void aSourceThatFortifiesItselfStillCalls() {
    MachineCode code =
        build(
            "fortified.c",
            """
            #define _FORTIFY_SOURCE 2
            #include <string.h>
            char header[48];
            void publish(char *from) { memcpy(header, from, 24); }
            """);
    assertThat(code.callsIn("publish")).anyMatch(callee -> callee.contains("memcpy"));
  }

  @Test
  void updatesWideLoopsAndAllocationsKeepTheirCalls() {
    MachineCode code =
        build(
            "kept.c",
            """
            #include <stdlib.h>
            void increment(int *a) { ++*a; }
            void clear(long *a) { a[0] = 1; a[1] = 2; a[2] = 3; a[3] = 4; }
            void pair(void **a) { free(*a = malloc(8)); }
            __attribute__((no_sanitize_thread)) void release(void *a) { free(a); }
            """,
            "-mavx2");
    assertThat(code.callsIn("increment")).containsSubsequence("__tsan_read4", "__tsan_write4");
    assertThat(code.callsIn("clear")).filteredOn("__tsan_write8"::equals).hasSize(4);
    assertThat(code.callsIn("pair")).containsSubsequence("malloc", "free");
    assertThat(code.callsIn("release")).contains("free");
  }

  /** gcc must keep a call, since it expands after it has placed the hooks. clang may do either. */
  private void assertSeen(MachineCode code, String function) {
    String call = "(__|__tsan_)?(mem|str|b)[a-z]+(_chk)?";
    String hook = "__tsan_(unaligned_)?(read|write)\\d+";
    assertThat(code.callsIn(function))
        .as(function)
        .anyMatch(
            name -> name.matches(call) || (toolchain == Toolchain.CLANG && name.matches(hook)));
  }

  private MachineCode build(String name, String source, String... options) {
    Shell shell = toolchain.in(folder);
    Path wrapper = name.endsWith(".c") ? Shell.CC : Shell.CXX;
    shell
        .run(wrapper, "-O2", "-shared", "-fPIC", options, shell.write(name, source), "-o", "lib.so")
        .expect(0);
    return new MachineCode(folder.resolve("lib.so"));
  }
}
