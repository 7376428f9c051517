package dev.deadheat.binary.debuginfo;

import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Site;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * Tells from debug information whether a move of prebuilt code is atomic: by the accessor that it
 * was inlined from, or by the text of its line.
 */
public record SourceAtomics(Symbolizer symbolizer) {
  public enum Mark {
    /** The object has an atomic type, so every read of it is atomic too. */
    ATOMIC_OBJECT,
    /** Other accesses to the object may be plain, as beside {@code __atomic_store_n}. */
    ATOMIC_ACCESS,
    /** An assignment. It is never said of a read, which looks the same for an {@code _Atomic}. */
    PLAIN,
    UNKNOWN;

    public boolean isAtomic() {
      return this == ATOMIC_OBJECT || this == ATOMIC_ACCESS;
    }
  }

  private static final Pattern LIBRARY_FILE =
      Pattern.compile(
          "/c\\+\\+/.*/(atomic|atomic_base\\.h|__atomic/.*)$|/core/src/sync/atomic\\.rs$");
  private static final Pattern LIBRARY_FUNCTION =
      Pattern.compile("^std::(__\\w+::)?(__(cxx_)?)?atomic|^core::sync::atomic::");

  private static final Pattern LOADER = Pattern.compile("(^|::|_)(load|test)$");
  private static final Pattern STORER = Pattern.compile("(^|::|_)(store|clear)$");

  private static final Pattern LOAD = Pattern.compile("\\b(__|__c11_)?atomic_load\\w*\\s*\\(");
  private static final Pattern TYPED_STORE =
      Pattern.compile("\\b(__c11_)?atomic_(store|flag_clear)(_explicit)?\\s*\\(");
  private static final Pattern BUILTIN_STORE =
      Pattern.compile("\\b(__atomic_(store(_n)?|clear)|__sync_lock_release)\\s*\\(");

  private static final Pattern NO_CODE =
      Pattern.compile("\"(\\\\.|[^\"\\\\])*+\"|'\\\\?.'|/\\*.*?(\\*/|$)|//.*");
  private static final Pattern LOOP_OVER_LOCAL =
      Pattern.compile("\\bfor\\s*\\(\\s*\\w+\\s+\\w[^()]*\\)");
  private static final Pattern ASSIGNMENT =
      Pattern.compile("(?<![=!<>])=(?![=>])|<<=|>>=|\\+\\+|--");
  private static final Pattern INNERMOST_BRACKETS = Pattern.compile("\\([^()]*\\)");

  /** What a pair of brackets becomes. */
  private static final String GROUP = "@";

  public Mark at(Site site, boolean isWrite) {
    Frame frame = symbolizer.frames(site).getFirst();
    String file = Objects.requireNonNullElse(frame.file(), "");
    String function = frame.shortName();
    if ((LIBRARY_FILE.matcher(file).find() || LIBRARY_FUNCTION.matcher(function).find())
        && (isWrite ? STORER : LOADER).matcher(function).find()) {
      // atomic_ref works on plain objects.
      boolean isRef = function.contains("__atomic_impl") || function.contains("atomic_ref");
      return isRef ? Mark.ATOMIC_ACCESS : Mark.ATOMIC_OBJECT;
    }
    return ofLine(symbolizer.sources().line(frame).text(), isWrite);
  }

  /** A line that may write in two ways does not show which of them an instruction is. */
  static Mark ofLine(String line, boolean isWrite) {
    String code = NO_CODE.matcher(line).replaceAll(" ");
    if (!isWrite) {
      return LOAD.matcher(code).find() ? Mark.ATOMIC_ACCESS : Mark.UNKNOWN;
    }
    boolean assigns = ASSIGNMENT.matcher(LOOP_OVER_LOCAL.matcher(code).replaceAll(" ")).find();
    if (BUILTIN_STORE.matcher(code).find()) {
      return assigns ? Mark.UNKNOWN : Mark.ATOMIC_ACCESS;
    }
    if (TYPED_STORE.matcher(code).find()) {
      return assigns ? Mark.UNKNOWN : Mark.ATOMIC_OBJECT;
    }
    return onlyAssigns(code) ? Mark.PLAIN : Mark.UNKNOWN;
  }

  /** A statement that is a call may be a macro for an atomic store. */
  private static boolean onlyAssigns(String code) {
    String outline = code;
    while (INNERMOST_BRACKETS.matcher(outline).find()) {
      outline = INNERMOST_BRACKETS.matcher(outline).replaceAll(GROUP);
    }
    if (outline.contains("(")) {
      outline = outline.substring(0, outline.indexOf('(')) + GROUP;
    }
    boolean assigns = false;
    for (String statement : outline.split(";", -1)) {
      boolean isAssignment = ASSIGNMENT.matcher(statement).find();
      if (!isAssignment && statement.strip().endsWith(GROUP)) {
        return false;
      }
      assigns |= isAssignment;
    }
    return assigns;
  }
}
