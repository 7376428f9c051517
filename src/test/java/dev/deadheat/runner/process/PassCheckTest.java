package dev.deadheat.runner.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.launch.PassRule;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PassCheckTest {
  private static boolean matches(String pattern, String output) {
    return new PassCheck(new PassRule(false, null, List.of(pattern), List.of(), List.of()))
            .status(1, output)
        == 0;
  }

  /** CMake itself says what each should give. */
  @Test
  void patternsMeanWhatTheyDoInCmake(@TempDir Path folder) {
    List<String> patterns =
        List.of(
            "a.b",
            "^b",
            "a$",
            "\\d",
            "a{2}",
            "[\\]",
            "[]a]x",
            "[^]a]",
            "[[:]",
            "\\[  SKIPPED \\]",
            "(a|b)+$",
            "[a-]b");
    List<String> outputs =
        List.of("a\nb", "1", "d", "aa", "a{2}", "\\", "]x", "]", "[  SKIPPED ]", "-b", "b\n");
    StringBuilder script = new StringBuilder();
    StringBuilder ours = new StringBuilder();
    for (String pattern : patterns) {
      for (String output : outputs) {
        script.append(
            "if([==[%s]==] MATCHES [==[%s]==])\nmessage(true)\nelse()\nmessage(false)\nendif()\n"
                .formatted(output, pattern));
        ours.append(matches(pattern, output)).append('\n');
      }
    }
    Shell shell = Shell.in(folder);
    assertThat(
            shell
                .run(
                    "cmake",
                    "-P",
                    shell.write("match.cmake", "cmake_policy(VERSION 3.21)\n" + script))
                .expect(0)
                .err())
        .isEqualTo(ours.toString());
  }

  @Test
  void aLongOutputOverflowsNoStack() {
    assertThat(matches("start(.|\n)*end", "start" + "x\n".repeat(50_000) + "end")).isTrue();
  }

  @Property(tries = 200, seed = "1")
  void aQuotedTextMatchesItself(@ForAll @CharRange(from = ' ', to = '~') String text) {
    assertThat(matches("^" + text.replaceAll("[ -~]", "\\\\$0") + "$", text)).isTrue();
  }
}
