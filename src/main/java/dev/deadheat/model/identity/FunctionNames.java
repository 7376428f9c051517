package dev.deadheat.model.identity;

import dev.deadheat.model.finding.Frame;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names a function so that compilers, their versions and their optimisations agree. */
final class FunctionNames {
  private static final String CALL = "operator()";

  /** The type of a lambda, as the demangler, gcc's debug information and clang spell it. */
  private static final Pattern LAMBDA = Pattern.compile("::(\\{lambda|<lambda|\\$_\\d|'lambda)");

  private static final Pattern OPERATOR = Pattern.compile("\\boperator(\\(\\)|\\[]|[^\\w\\s(]+)");
  private static final Pattern NOISE =
      Pattern.compile("\\(anonymous namespace\\)::|\\{anonymous}::|::h\\p{XDigit}{16}$");
  private static final Pattern QUALIFIERS = Pattern.compile("( (const|volatile|&&?))+");

  /** Such as {@code .cold}, {@code .isra.0} and {@code ._omp_fn.1}. */
  private static final Pattern CLONE_SUFFIX = Pattern.compile("(?<=\\w)\\..*");

  private FunctionNames() {}

  /** Of the stack's first frame. A lambda goes by its enclosing function. */
  static String of(List<Frame> stack) {
    Frame first = stack.getFirst();
    String name = plain(first.function());
    // A library's name on a line of the program is that of a function around an inlined lambda.
    boolean isNameless = name.equals(CALL) || (first.isOwnSource() && name.startsWith("std::"));
    if (!isNameless) {
      return name;
    }
    for (Frame frame : stack) {
      Matcher lambda = LAMBDA.matcher(frame.function());
      String caller = plain(frame.function());
      if (lambda.find()) {
        return endingAt(frame.function(), lambda.start());
      }
      if (!frame.equals(first) && frame.isOwnSource() && !caller.equals(CALL)) {
        return caller;
      }
    }
    return name;
  }

  /**
   * For an inlined C++ function with no linkage name, addr2line may give the name of the function
   * that it lies in. That name then comes again further out, as it does in a recursion.
   */
  static boolean mayBeMisnamed(List<Frame> stack) {
    String function = stack.getFirst().function();
    String name = unqualified(plain(function));
    return function.contains("(")
        && stack.stream()
            .skip(1)
            .anyMatch(frame -> unqualified(plain(frame.function())).equals(name));
  }

  static String unqualified(String name) {
    int scope = name.lastIndexOf("::");
    return scope < 0 ? name : name.substring(scope + 2);
  }

  /** The function whose name ends there, perhaps inside a template's arguments. */
  private static String endingAt(String text, int end) {
    int start = end;
    for (int depth = 0; start > 0; start--) {
      char next = text.charAt(start - 1);
      depth += ")>]}".indexOf(next) >= 0 ? 1 : "(<[{".indexOf(next) >= 0 ? -1 : 0;
      if (depth < 0 || (depth == 0 && next == ',')) {
        break;
      }
    }
    return plain(text.substring(start, end));
  }

  /**
   * Without its type, template arguments and parameters, a lambda in it, and what compilers add.
   */
  private static String plain(String function) {
    String text = NOISE.matcher(function).replaceAll("");
    Matcher operator = OPERATOR.matcher(text);
    Matcher lambda = LAMBDA.matcher(text);
    StringBuilder name = new StringBuilder();
    int depth = 0;
    for (int i = 0; i < text.length(); i++) {
      char next = text.charAt(i);
      if (depth == 0 && next == 'o' && operator.region(i, text.length()).lookingAt()) {
        return lastWord(name + operator.group());
      } else if (depth == 0 && next == ':' && lambda.region(i, text.length()).lookingAt()) {
        break;
      } else if ("(<[{".indexOf(next) >= 0) {
        depth++;
      } else if (")>]}".indexOf(next) >= 0) {
        depth--;
      } else if (depth == 0) {
        name.append(next);
      }
    }
    String word = CLONE_SUFFIX.matcher(lastWord(name.toString())).replaceFirst("");
    return word.isEmpty() ? CALL : word;
  }

  /** What was in brackets is gone, so a scope may have lost its name. */
  private static String lastWord(String name) {
    String text = QUALIFIERS.matcher(name).replaceAll("").strip();
    return text.substring(text.lastIndexOf(' ') + 1)
        .replaceAll(":{3,}", "::")
        .replaceAll("^:+|:+$", "");
  }
}
