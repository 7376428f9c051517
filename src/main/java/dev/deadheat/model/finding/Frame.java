package dev.deadheat.model.finding;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One line of a stack. Without debug information there is no file, and the line is 0.
 *
 * @param isPrebuilt whether its module was built without the wrappers
 * @param module the path of its ELF file, where that is known
 */
public record Frame(
    String function, @Nullable String file, int line, boolean isPrebuilt, @Nullable String module) {
  private static final Pattern SYSTEM_HEADER =
      Pattern.compile(
          "^/usr/(include|lib|bin)/|/include/c\\+\\+/|^/(usr/src/)?rustc|/lib/rustlib/src/|^/rust/deps/|^library/(std|core|alloc|test)/|/include/(linux|asm|asm-generic)/|/lib/list_debug\\.c$");

  private static final Pattern ATOMIC_HEADER =
      Pattern.compile("/include/c\\+\\+/.*/(atomic|atomic_base\\.h|__atomic/[^/]*)$");
  private static final Pattern PYTHON_LIBRARY =
      Pattern.compile("/lib/python3[.\\dt]*/|/(site|dist)-packages/");
  private static final Pattern RUST_HASH = Pattern.compile("::h\\p{XDigit}{16}$");

  /**
   * {@code <Type as Trait>}, {@code <Type>} and {@code <impl Trait for Type>}, without arguments.
   */
  private static final Pattern RUST_IMPLEMENTATION =
      Pattern.compile(
          "^(?:.*::(?=<impl ))?<(?:impl (?:.* for )?)?[&*]?(?:(?:mut|const|dyn) )?([\\w:]+)");

  private static final Pattern RUST_CLOSURE = Pattern.compile("::\\{(\\{closure}|closure#\\d+)}");

  /** The last three are the forms of kernels before 4.17. */
  private static final Pattern SYSTEM_CALL = Pattern.compile("(?:__x64_sys|SyS|SYSC|sys)_(\\w+)");

  private static final Pattern QUALIFIER =
      Pattern.compile(" (const\\b|volatile\\b|restrict\\b|&&?)");

  public Frame(String function, @Nullable String file, int line) {
    this(function, file, line, false, null);
  }

  /** The innermost frame that the program's own authors wrote. */
  public static Frame placeIn(List<Frame> stack) {
    return stack.stream()
        .filter(Frame::isOwnSource)
        .findFirst()
        .or(() -> stack.stream().filter(frame -> !frame.isPrebuilt()).findFirst())
        .orElse(stack.isEmpty() ? new Frame("?", null, 0) : stack.getFirst());
  }

  public boolean isInCxxLibrary() {
    return file != null && file.contains("/include/c++/");
  }

  /** Whether it is a member of {@code std::atomic}, which only passes its caller's order on. */
  public boolean isAtomicWrapper() {
    return file != null && ATOMIC_HEADER.matcher(file).find();
  }

  public Frame prebuilt() {
    return new Frame(function, file, line, true, module);
  }

  public Frame in(@Nullable String other) {
    return new Frame(function, file, line, isPrebuilt, other);
  }

  /** The system call that this frame of a kernel begins, such as {@code ioctl}. */
  public Optional<String> systemCall() {
    return Optional.of(SYSTEM_CALL.matcher(function))
        .filter(Matcher::matches)
        .map(name -> name.group(1));
  }

  public boolean isOwnSource() {
    return !isPrebuilt && file != null && !SYSTEM_HEADER.matcher(file).find();
  }

  public boolean isRust() {
    return file != null && file.endsWith(".rs");
  }

  /** Whether it is a line of Python, and of no installed library. */
  public boolean isOwnPython() {
    return file != null && file.endsWith(".py") && !PYTHON_LIBRARY.matcher(file).find();
  }

  /** As a thread's name. That of Rust lacks its modules and closures, which would fill a column. */
  public String routineName() {
    String name = shortName();
    return isRust() ? RUST_CLOSURE.matcher(name).replaceAll("").replaceFirst(".*::", "") : name;
  }

  /** Such as {@code log.c:10}; empty without a file. */
  public String position() {
    return file == null ? "" : file.substring(file.lastIndexOf('/') + 1) + ":" + line;
  }

  /** Such as {@code write (log.c:10)}. */
  public String label() {
    return shortName() + (file == null ? "" : " (" + position() + ")");
  }

  /** The function without its parameters and template arguments. */
  public String shortName() {
    if (file != null && file.endsWith(".py")) {
      return function;
    }
    String plain =
        RUST_HASH.matcher(function.replace("(anonymous namespace)::", "")).replaceFirst("");
    // A method of Rust has its type in brackets, and its own arguments after two colons.
    Matcher type = RUST_IMPLEMENTATION.matcher(plain);
    boolean isMethod = type.find() && plain.contains(">::");
    StringBuilder name = new StringBuilder(isMethod ? type.group(1) : "");
    plain =
        plain.substring(isMethod ? plain.indexOf('<') : 0).replace("::<", "<").replace(" -> ", " ");
    int depth = 0;
    for (int i = 0; i < plain.length(); i++) {
      if (depth == 0
          && plain.startsWith("operator", i)
          && isSymbol(plain, i + "operator".length())) {
        int parameters = plain.indexOf('(', i + "operator(".length());
        return lastWord(name) + plain.substring(i, parameters < 0 ? plain.length() : parameters);
      }
      char next = plain.charAt(i);
      if (next == '(' || next == '<') {
        depth++;
      } else if (next == ')' || next == '>') {
        depth--;
      } else if (depth == 0) {
        name.append(next);
      }
    }
    String word = lastWord(name);
    return word.isEmpty() ? function : word;
  }

  private static boolean isSymbol(String text, int index) {
    return index < text.length() && !Character.isJavaIdentifierPart(text.charAt(index));
  }

  private static String lastWord(StringBuilder name) {
    String text = QUALIFIER.matcher(name).replaceAll("").strip();
    return text.substring(text.lastIndexOf(' ') + 1);
  }
}
