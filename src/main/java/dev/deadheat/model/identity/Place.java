package dev.deadheat.model.identity;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place in a program, without its line number.
 *
 * @param function for a lambda, the enclosing one; in a stripped binary, a digest of its code
 * @param code what tells places in that function apart, from coarse to fine, as far as it is known
 * @param address only in a stripped binary, such as {@code app+0x1149}
 * @param mayBeMisnamed whether the function may be the one that the place's own was inlined into
 */
public record Place(
    String function, List<String> code, @Nullable String address, boolean mayBeMisnamed) {
  /** Whether nothing that both know tells them apart. */
  boolean matches(Place other) {
    int known = Math.min(code.size(), other.code.size());
    return code.subList(0, known).equals(other.code.subList(0, known))
        && (sharesFunction(other) || (known > 0 && (mayBeMisnamed || other.mayBeMisnamed)));
  }

  /** Debug information may give an inlined function without its class and namespace. */
  boolean sharesFunction(Place other) {
    if (address != null && (address.equals(function) || address.equals(other.function))) {
      return address.equals(other.address);
    }
    return function.equals(other.function)
        || isQualified(function, other.function)
        || isQualified(other.function, function);
  }

  private static boolean isQualified(String whole, String part) {
    return whole.endsWith(part) && whole.startsWith("::", whole.length() - part.length() - 2);
  }

  boolean hasCode() {
    return !code.isEmpty();
  }

  Place wholeFunction() {
    return new Place(function, List.of(), address, mayBeMisnamed);
  }

  /** For an id, so the same in every build. */
  String name() {
    return FunctionNames.unqualified(function) + String.join(" ", code);
  }
}
