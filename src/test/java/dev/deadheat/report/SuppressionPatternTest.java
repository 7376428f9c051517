package dev.deadheat.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Pattern;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;

class SuppressionPatternTest {
  @Property(seed = "1", tries = 3000)
  void aPatternMatchesAsItsRegularExpressionDoes(
      @ForAll boolean isAtStart,
      @ForAll @Chars({'a', 'b', '*'}) @StringLength(max = 5) String middle,
      @ForAll boolean isAtEnd,
      @ForAll @Chars({'a', 'b'}) @StringLength(min = 1, max = 6) String name) {
    String pattern = (isAtStart ? "^" : "") + middle + (isAtEnd ? "$" : "");

    assertThat(new Suppression(Suppression.Type.RACE, pattern).matches(name))
        .isEqualTo(Pattern.compile(pattern.replace("*", ".*")).matcher(name).find());
  }
}
