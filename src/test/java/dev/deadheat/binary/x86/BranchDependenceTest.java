package dev.deadheat.binary.x86;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import dev.deadheat.binary.Modules;
import dev.deadheat.model.plan.Site;
import dev.deadheat.testing.MachineCode;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BranchDependenceTest {
  /** The first read in a {@code check_} function feeds a branch; in a {@code data_} one, not. */
  private static final String SOURCE =
      """
      #include <string.h>
      struct node { long key; int ready; unsigned low : 3, high : 9; };
      int flag, other, sink, table[64];
      double ratio;
      struct node *head;
      void (*callback)(void);
      __attribute__((noinline)) void act(void) { __asm__ volatile("" ::: "memory"); }
      __attribute__((noinline)) void take(int value) { sink = value; }

      void check_global(void) { if (flag) act(); }
      void check_pointer(void) { if (head != 0) act(); }
      void check_field(struct node *n) { if (n->ready > 3) act(); }
      void check_bits(struct node *n) { if (n->high == 5) act(); }
      void check_element(int i) { if (table[i + 1]) act(); }
      void check_double(void) { if (ratio > 0.5) act(); }
      void check_computed(void) { if (flag * 3 + other > 10) act(); }
      void check_after_calls(void) { int seen = flag; act(); sink = 1; if (seen) act(); }
      void check_spilled(void) { volatile int seen = flag; act(); if (seen) act(); }
      void check_in_loop(int n) { for (int i = 0; i < n; i++) { act(); if (flag) take(i); } }
      void check_decrement(void) { int left = flag - 1; flag = left; if (left == 0) act(); }
      int check_set(void) { return flag == 4; }
      int check_select(int a, int b) { return flag ? a : b; }
      void check_callback(void) { callback(); }
      void check_atomic(void) { if (__atomic_load_n(&flag, __ATOMIC_ACQUIRE)) act(); }
      void check_fetch(void) { if (__atomic_fetch_add(&flag, 1, __ATOMIC_SEQ_CST) == 1) act(); }
      void check_strcmp(char *s) { if (strcmp(s, "stop") == 0) act(); }
      void check_memcpy(char *s) { int seen; memcpy(&seen, s, 4); if (seen) act(); }

      void data_copy(void) { sink = flag; }
      void data_increment(void) { flag++; }
      int data_returned(void) { return flag + 1; }
      void data_argument(void) { take(flag); }
      void data_beside_check(void) { sink = flag; if (other) act(); }
      void data_beside_argument(int n) { int seen = flag; if (n) take(seen); }
      void data_overwritten(int n) { int seen = flag; take(seen); seen = n; if (seen) act(); }
      void data_address_only(void) { if (head->ready) act(); }
      void data_in_loop(int n) { for (int i = 0; i < n; i++) take(flag); }
      void data_atomic(int n) { sink = __atomic_load_n(&flag, __ATOMIC_ACQUIRE); if (n) act(); }
      void data_strlen(char *s) { sink = (int)strlen(s); }
      int main(void) { return 0; }
      """;

  private static final List<String> FUNCTIONS =
      Pattern.compile("(?:check|data)_\\w+").matcher(SOURCE).results().map(m -> m.group()).toList();

  @TempDir Path folder;
  private final BranchDependence dependence = new BranchDependence(new Modules());

  @ParameterizedTest
  @CsvSource({
    "GCC, -O0, -fPIE",
    "GCC, -O1, -fPIE",
    "GCC, -O2, -fPIE",
    "GCC, -O0, -fPIC",
    "GCC, -O2, -fPIC",
    "CLANG, -O0, -fPIE",
    "CLANG, -O1, -fPIE",
    "CLANG, -O2, -fPIC",
    "CLANG, -O2, -fno-plt"
  })
  void tellsChecksFromDataAtHooks(Toolchain toolchain, String level, String linkage) {
    Shell shell = toolchain.in(folder);
    Path source = shell.write("reads.c", SOURCE);
    // -fPIC calls through the PLT, and with ibtplt its entries begin with endbr64.
    List<String> kind = linkage.equals("-fPIC") ? List.of("-shared", "-Wl,-z,ibtplt") : List.of();
    shell.run(Shell.CC, level, linkage, kind, source, "-o", "app").expect(0);
    MachineCode code = new MachineCode(folder.resolve("app"));
    shell.run("strip", "app", "-o", "stripped").expect(0);

    assertSoftly(
        softly -> {
          for (String function : FUNCTIONS) {
            Site site = code.call(function, "<(__tsan_((unaligned_)?read|atomic|mem)|str|mem)");
            Site stripped = new Site(folder.resolve("stripped").toString(), site.offset());
            softly
                .assertThat(List.of(dependence.feedsBranch(site), dependence.feedsBranch(stripped)))
                .as(function)
                .containsOnly(function.startsWith("check_"));
          }
        });
    assertThat(dependence.feedsBranch(code.call("data_beside_check", "__tsan_write"))).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"gcc, -O0", "gcc, -O2", "clang, -O0", "clang, -O2"})
  void takesTheReadingInstructionItself(String compiler, String level) {
    Shell shell = Shell.in(folder);
    shell.run(compiler, level, shell.write("reads.c", SOURCE), "-o", "app").expect(0);
    MachineCode code = new MachineCode(folder.resolve("app"));

    for (String function : List.of("check_global", "check_spilled", "check_decrement")) {
      assertThat(dependence.feedsBranch(code.instruction(function, "<flag>")))
          .as(function)
          .isTrue();
    }
    for (String function : List.of("data_copy", "data_increment", "data_beside_check")) {
      assertThat(dependence.feedsBranch(code.instruction(function, "<flag>")))
          .as(function)
          .isFalse();
    }
  }

  @Test
  void saysNoWhereThereIsNoCode() {
    assertThat(dependence.feedsBranch(new Site("/no/such/file", 0x1000))).isFalse();
    for (long offset : new long[] {0, -1, Long.MIN_VALUE, Long.MAX_VALUE}) {
      assertThat(dependence.feedsBranch(new Site("/bin/sh", offset))).isFalse();
    }
  }
}
