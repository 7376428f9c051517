package dev.deadheat.sanitizer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

public class TsanLogTest {
  public static final String RACE =
      """
      ==================
      WARNING: ThreadSanitizer: data race (pid=7)
        Write of size 8 at 0x7b04 by thread T2 (mutexes: write M0):
          #0 operator delete(void*) <null> (app+0xd1) (BuildId: 09ab)
          #1 std::default_delete<Job>::operator()(Job*) const /usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/bits/unique_ptr.h:95:2 (app+0xd2)
          #2 Pool::drop(int, char const*) /ci/my work/pool.cc:16:28 (app+0xd3) (BuildId: 09ab)

        Previous atomic read of size 1 at 0x7b04 by main thread:
          #0 memcpy ../../../../src/libsanitizer/sanitizer_common/sanitizer_common_interceptors.inc:827 (libtsan.so.2+0x51)
          #1 run src/job.c:12 (libjob.so+0x12)

        Location is heap block of size 8 at 0x7b04 allocated by main thread:
          #0 malloc <null> (app+0x4e)
          #1 make /ci/job.c:3 (app+0x4f)
          #2 main /ci/job.c:4 (app+0x50)

      SUMMARY: ThreadSanitizer: data race /ci/my work/pool.cc:16:28 in Pool::drop
      """;
  private static final List<String> PLACES = List.of("Pool::drop pool.cc:16", "run job.c:12");

  private static List<List<String>> places(String log) throws IOException {
    Path file = Files.writeString(Files.createTempFile("tsan", ".log"), log);
    try {
      return TsanLog.read(file, _ -> List.of()).stream()
          .map(
              each ->
                  each.places().stream().map(at -> at.shortName() + " " + at.position()).toList())
          .toList();
    } finally {
      Files.delete(file);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "[2026-01-02T03:04:05.%03dZ] ",
        "03:04:%02d  ",
        "#12 4.%03d ",
        "web-1  | ",
        "[ 12.%06d] ",
        "build\tTest\t2026-01-02T03:04:05.%07dZ ",
        "%d\t",
        "\033[0;31m"
      })
  void aPrefixChangesNothing(String prefix) throws IOException {
    List<String> lines = RACE.lines().toList();
    String log =
        IntStream.range(0, lines.size())
            .mapToObj(i -> prefix.formatted(i) + lines.get(i) + " \r\n")
            .collect(Collectors.joining());

    assertThat(places(log)).containsExactly(PLACES);
  }

  @Property(seed = "1", tries = 100)
  void theLinesOfTwoJobsMayMingleInAnyWay(@ForAll @Size(60) List<Boolean> turns)
      throws IOException {
    Deque<String> one = new ArrayDeque<>(RACE.lines().map(line -> "1: " + line).toList());
    Deque<String> two =
        new ArrayDeque<>(RACE.replace(":1", ":2").lines().map(line -> "2: " + line).toList());
    List<String> log = new ArrayList<>();
    turns.forEach(turn -> log.add(Objects.toString((turn ? one : two).poll(), "chatter")));
    log.addAll(one);
    log.addAll(two);

    assertThat(places(String.join("\n", log)))
        .containsExactlyInAnyOrder(PLACES, List.of("Pool::drop pool.cc:26", "run job.c:22"));
  }

  @Property(seed = "1", tries = 200)
  void aWarningThatIsCutOffDoesNotSpoilTheNext(@ForAll @IntRange(max = 800) int length)
      throws IOException {
    assertThat(places(RACE.replace(":1", ":2").substring(0, length) + "\n" + RACE))
        .contains(PLACES);
  }

  @Test
  void aStackThatWasLostLeavesTheOther() throws IOException {
    String log = RACE.replaceAll("(?s)#0 memcpy.*0x12\\)", "[failed to restore the stack]");

    assertThat(places(log)).containsExactly(PLACES.subList(0, 1));
  }
}
