package dev.deadheat.runner.process;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.PassRule;
import java.util.List;
import java.util.Objects;

/** Says whether a test that exited has passed, as CTest does. */
public final class PassCheck {
  private final PassRule rule;
  private final List<Pattern> required;
  private final List<Pattern> forbidden;
  private final List<Pattern> skipping;

  public PassCheck(PassRule rule) {
    this.rule = rule;
    required = rule.required().stream().map(PassCheck::compile).toList();
    forbidden = rule.forbidden().stream().map(PassCheck::compile).toList();
    skipping = rule.skipping().stream().map(PassCheck::compile).toList();
  }

  /** 0 for a pass or a skip. */
  public int status(int status, String output) {
    boolean isSuccess =
        (required.isEmpty() ? status == 0 : matches(required, output))
            && !matches(forbidden, output);
    if (isSuccess != rule.isInverted()
        || Objects.equals(rule.skipStatus(), status)
        || matches(skipping, output)) {
      return 0;
    }
    return status == 0 ? PassRule.FAILED_WITH_ZERO : status;
  }

  private static boolean matches(List<Pattern> patterns, String output) {
    return patterns.stream().anyMatch(pattern -> pattern.matcher(output).find());
  }

  /**
   * In CMake's dialect a backslash only ever quotes, and not even that in brackets; braces are
   * plain. Java's own engine would overflow its stack on the common {@code (.|\n)*}.
   */
  private static Pattern compile(String expression) {
    StringBuilder result = new StringBuilder();
    for (int at = 0; at < expression.length(); at++) {
      char next = expression.charAt(at);
      int end =
          next == '['
              ? expression.indexOf(']', at + (expression.startsWith("[^", at) ? 3 : 2))
              : -1;
      if (end > 0) {
        result
            .append('[')
            .append(expression.substring(at + 1, end).replaceAll("[\\\\\\[\\]]", "\\\\$0"))
            .append(']');
        at = end;
      } else if (next == '\\' && at + 1 < expression.length()) {
        result.append(Pattern.quote(String.valueOf(expression.charAt(++at))));
      } else {
        result.append(next == '{' || next == '}' ? "\\" : "").append(next);
      }
    }
    try {
      return Pattern.compile(result.toString(), Pattern.DOTALL);
    } catch (PatternSyntaxException e) {
      throw new BadInputException(
          "the test's regular expression \"" + expression + "\" is malformed. Mend it.", e);
    }
  }
}
