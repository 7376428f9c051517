package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Faults that need many switches, and programs with many races. */
class SearchReachTest {
  private static final int RACES = 30;

  @TempDir Path folder;

  @Test
  void findsAnAbaFaultInALockFreeList() {
    Shell shell = Shell.in(folder).warm();
    Path program = Sample.named("deep/recycled_arenas.c").build(shell);
    Hunt hunt = Hunt.run(shell, "reproduce", "--runs", 10_000, program).expect(66);
    assertThat(hunt.effects()).containsExactly("abort");
  }

  @Test
  void provesManyRacesInOneRun() {
    Shell shell = Shell.in(folder).warm();
    String stores =
        IntStream.range(0, RACES)
            .mapToObj(i -> "  cells[%d] = 1;\n".formatted(i))
            .collect(Collectors.joining());
    Path source =
        shell.write(
            "races.c",
            """
            #include <pthread.h>
            long cells[%d];
            void *one(void *unused) {
            %s  return unused;
            }
            int main(void) {
              pthread_t thread;
              pthread_create(&thread, 0, one, 0);
            %2$s  return pthread_join(thread, 0);
            }
            """
                .formatted(RACES, stores));
    shell.run(Shell.CC, "-g", "-pthread", source, "-o", "races").expect(0);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 8, "./races").expect(66);
    assertThat(hunt.stat("racesProved")).isEqualTo(RACES);
  }
}
