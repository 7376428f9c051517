package dev.deadheat.sanitizer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.plan.Site;
import java.util.Collections;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class SanitizerLogTest {
  @Test
  void aWarningKeepsItsFirstTwoStacks() {
    String log =
        """
        ==41==ERROR: AddressSanitizer: attempting double-free on 0x6020 in thread T2:
        #0 0xb76a7 /usr/lib/libasan.so.8
        #1 0x1220 /my app/run
        #2 0x1220 /my app/run
        freed by thread T1 here:
        #0 0x1230 /my app/run
        previously allocated by thread T0 here:
        #0 0x1240 /my app/run
        WARNING: ThreadSanitizer: lock-order-inversion (potential deadlock) (pid=41)
        """;

    assertThat(SanitizerLog.parse(log.lines().toList()))
        .containsExactly(
            new SanitizerLog.Entry(
                "AddressSanitizer",
                "double-free",
                List.of(
                    List.of(
                        new Site("/usr/lib/libasan.so.8", 0xb76a7),
                        new Site("/my app/run", 0x1220)),
                    List.of(new Site("/my app/run", 0x1230)))),
            new SanitizerLog.Entry("ThreadSanitizer", "lock-order-inversion", List.of()));
  }

  /** A log can be cut off anywhere, because the run is killed. */
  @Property(tries = 200, seed = "1")
  void anyPartOfALogGivesOneEntryAHeading(
      @ForAll @Size(max = 30) List<@IntRange(max = 4) Integer> picks) {
    List<String> lines =
        List.of(
            "WARNING: ThreadSanitizer: data race (pid=1)",
            "#0 0x10 /a",
            "#1 0xffffffffffffffff /b",
            "#2 0x",
            "");

    assertThat(SanitizerLog.parse(picks.stream().map(lines::get).toList()))
        .hasSize(Collections.frequency(picks, 0))
        .allMatch(entry -> entry.stacks().size() <= 2);
  }
}
