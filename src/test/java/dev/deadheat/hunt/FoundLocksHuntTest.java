package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A program's own locks take pairs out of the funnel, and hide no race. */
class FoundLocksHuntTest {
  private static final String TWO_RACES =
      """
      int word, references = 1;
      volatile long guarded, half_guarded, counted;
      void locked(void) {
          while (__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE)) {}
          guarded = 1;
          half_guarded = 1;
          __atomic_store_n(&word, 0, __ATOMIC_RELEASE);
      }
      void referenced(void) {
          __atomic_fetch_add(&references, 1, __ATOMIC_RELAXED);
          counted = 1;
          if (__atomic_sub_fetch(&references, 1, __ATOMIC_ACQ_REL) == 0) abort();
      }
      void careful(void) { locked(); referenced(); }
      void careless(void) { careful(); half_guarded = 2; }
      int main(void) { both(careful, careless); }
      """;

  @TempDir Path folder;

  private Hunt hunt(Path source, boolean isPrebuilt, int runs, String... flags) {
    Shell shell = Shell.in(folder).warm();
    Path program = new Sample(source).buildWith(isPrebuilt ? "gcc" : Shell.CC, shell, flags);
    return Hunt.run(shell, "hunt", "--runs", runs, program);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void protectedVariablesLeaveTheFunnel(boolean isPrebuilt) {
    Hunt hunt = hunt(Sample.named("clean/own_locks.c").source(), isPrebuilt, 40, "-s").expect(0);
    assertThat(hunt.stat("foundLocks")).isEqualTo(2);
    // Two counters, each with a read against a write and a write against a write.
    assertThat(hunt.stat("accessPairs") - hunt.stat("afterLockset")).isEqualTo(4);
    // Without source, the first loads of `serving` and `highest` pass for plain ones.
    assertThat(hunt.stat("rootPairs")).isLessThanOrEqualTo(isPrebuilt ? 2 : 0);
  }

  @Test
  void everyKindOfLockProtectsInARunTooLongToRecordWhole() {
    Hunt hunt = hunt(Sample.named("locks/contended.c").source(), false, 12, "-DROUNDS=400");
    assertThat(hunt.expect(0).stat("foundLocks")).isGreaterThanOrEqualTo(10);
    assertThat(hunt.stat("rootPairs")).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void racesBesideAReferenceCountAndAgainstAHolderAreProved(boolean isPrebuilt) {
    Hunt hunt = hunt(Snippets.source(Shell.in(folder), TWO_RACES), isPrebuilt, 60).expect(66);
    assertThat(hunt.stat("foundLocks")).isPositive();
    assertThat(hunt.text()).contains("`counted`", "`half_guarded`").doesNotContain("`guarded`");
  }
}
