package dev.deadheat.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.finding.Frame;
import dev.deadheat.testing.Shell;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextTest {
  @Property(seed = "1", tries = 40)
  void aQuotedWordReachesBashUnchanged(
      @ForAll @Size(min = 1, max = 12) List<@IntRange(min = 1, max = 0x17F) Integer> codePoints) {
    String word = codePoints.stream().map(Character::toString).collect(Collectors.joining());
    String quoted = Text.quoted(word);
    assertThat(Text.plain(quoted)).isEqualTo(quoted);
    assertThat(Shell.in(Shell.HOME).run("bash", "-c", "printf %s " + quoted).expect(0).out())
        .isEqualTo(word);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "main | main",
        "Till::add(int) const volatile | Till::add",
        "Till::take() volatile && | Till::take",
        "int constant<int>() | constant",
        "void std::vector<int, std::allocator<int> >::push_back<int&>(int&) const |"
            + " std::vector::push_back",
        "(anonymous namespace)::Pool::run() | Pool::run",
        "main::{lambda()#1}::operator()() const | main::{lambda#1}::operator()",
        "Key::operator<(Key const&) | Key::operator<",
      })
  void functionsAreShownWithoutTheirTypes(String full, String shown) {
    assertThat(new Frame(full, null, 0).shortName()).isEqualTo(shown);
  }
}
