package dev.deadheat.binary.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Judges the pairs found in glibc by its debug symbols. The lists of true pairs are model-labelled.
 */
class CLibraryLocksTest {
  private static final double LEAST_PRECISION = 0.9;
  private static final List<String> REQUIRED =
      List.of(
          "pthread_mutex_lock/pthread_mutex_unlock",
          "pthread_rwlock_rdlock/pthread_rwlock_unlock",
          "pthread_rwlock_wrlock/pthread_rwlock_unlock",
          "pthread_spin_lock/pthread_spin_unlock");
  private static final List<String> ALSO_TRUE =
      List.of(
          "pthread_mutex_timedlock/pthread_mutex_unlock",
          "pthread_mutex_clocklock/pthread_mutex_unlock",
          "pthread_rwlock_timedrdlock/pthread_rwlock_unlock",
          "pthread_rwlock_timedwrlock/pthread_rwlock_unlock",
          "pthread_rwlock_clockrdlock/pthread_rwlock_unlock",
          "pthread_rwlock_clockwrlock/pthread_rwlock_unlock",
          "lll_lock_elision/lll_unlock_elision",
          "lll_clocklock_elision/lll_unlock_elision",
          "mtx_lock/mtx_unlock",
          "mtx_timedlock/mtx_unlock",
          "flockfile/funlockfile",
          "version_lock_lock_exclusive/version_lock_unlock_exclusive",
          "IO_list_lock/IO_list_unlock",
          "abort_lock_rdlock/abort_lock_unlock",
          "abort_lock_wrlock/abort_lock_unlock",
          "IO_proc_file_chain_lock/IO_proc_file_chain_unlock",
          "malloc_fork_lock_parent/malloc_fork_unlock_parent");

  @TempDir Path folder;

  @Test
  void sharedLibrary() {
    Shell shell = Shell.in(folder);
    Path library = Path.of(shell.run("gcc", "-print-file-name=libc.so.6").expect(0).out().strip());
    Path symbols =
        Pattern.compile("Build ID: (\\w\\w)(\\w+)")
            .matcher(shell.run("readelf", "--notes", library).expect(0).out())
            .results()
            .map(id -> Path.of("/usr/lib/debug/.build-id", id.group(1), id.group(2) + ".debug"))
            .findFirst()
            .orElseThrow();
    assertThat(symbols).as("the debug symbols of libc6-dbg").exists();
    Found found = new Found(library, symbols);
    judge(found);
    assertThat(found.functionsHolding(found.locks.acquiringInstructions()))
        .as("functions with an inlined lock")
        .contains("fputs", "random", "tzset")
        .doesNotContain("pthread_mutex_unlock", "pthread_rwlock_unlock", "sem_post");
    assertThat(found.functionsHolding(found.locks.retryInstructions())).contains("sem_post");
  }

  @Test
  void strippedStaticProgram() {
    judge(Found.in(folder, "gcc", "library_locks.c", "-O2", "-static", "-pthread"));
  }

  private static void judge(Found found) {
    List<String> truth = Stream.concat(REQUIRED.stream(), ALSO_TRUE.stream()).toList();
    List<String> pairs = found.pairs(truth);
    assertThat(pairs).containsAll(REQUIRED);
    // Writers also keep a count of themselves, which is not what makes the lock theirs.
    assertThat(found.kindOf("pthread_rwlock_wrlock")).isEqualTo(LockKind.TEST_AND_SET);
    assertThat(found.kindOf("pthread_rwlock_rdlock")).isEqualTo(LockKind.COUNTING);
    assertThat((double) pairs.stream().filter(truth::contains).count() / pairs.size())
        .as("precision of %s", pairs)
        .isGreaterThanOrEqualTo(LEAST_PRECISION);
  }
}
