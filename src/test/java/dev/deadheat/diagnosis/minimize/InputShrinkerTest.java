package dev.deadheat.diagnosis.minimize;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.run.Input;
import java.util.concurrent.atomic.AtomicInteger;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class InputShrinkerTest {
  private static String text(Input input) {
    return new String(input.bytes(), ISO_8859_1);
  }

  @Property(tries = 100, seed = "1")
  void leavesWhatIsNeeded(
      @ForAll @Size(max = 3000) byte[] before, @ForAll @Size(max = 3000) byte[] after) {
    String whole = text(new Input(before)) + "needle" + text(new Input(after));
    Input shrunk =
        InputShrinker.shrink(
            new Input(whole.getBytes(ISO_8859_1)),
            input -> text(input).contains("needle"),
            () -> true);
    assertThat(text(shrunk)).isEqualTo("needle");
  }

  @Test
  void blanksBytesThatOnlyHoldAPlace() {
    Input shrunk =
        InputShrinker.shrink(
            new Input("abcdeXfgh".getBytes(ISO_8859_1)),
            input -> text(input).indexOf('X') == 5,
            () -> true);
    assertThat(text(shrunk)).isEqualTo("00000X");
  }

  @Test
  void stopsWithTheBudget() {
    Input input = new Input(new byte[1000]);
    AtomicInteger tries = new AtomicInteger();
    assertThat(InputShrinker.shrink(input, _ -> tries.incrementAndGet() < 0, () -> tries.get() < 5))
        .isEqualTo(input);
    assertThat(tries).hasValue(5);
  }
}
