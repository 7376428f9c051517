package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.debuginfo.Entry.Tag;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Works out what a heap block holds. Debug information has no type for a block, so it comes from
 * the line that allocates it, or else from one that uses the very member that lies at the touched
 * bytes.
 *
 * @param isRoundedUp whether the block may be larger than what was asked for, as a kernel's is
 */
record HeapBlock(long size, boolean isRoundedUp, Touch touch) {
  private static final Pattern NEW =
      Pattern.compile("\\bnew\\s+(?:\\([^()]*\\)\\s*)?(?:\\w+::)*(\\w+)\\s*[<({\\[;,)]");
  private static final Pattern SIZEOF =
      Pattern.compile("\\bsizeof\\s*\\(\\s*(?:struct\\s+|union\\s+)?(\\w+)\\s*\\)");
  private static final Pattern ASSIGNED_CALL =
      Pattern.compile("\\s*=\\s*(?:\\([^()]*\\)\\s*)?(?:new\\b|[\\w:]+\\s*[(<])");
  private static final Pattern HEADER_AND_MORE = Pattern.compile("sizeof.*\\+|\\+.*sizeof");

  /** Both stacks run from the inside out. */
  Optional<Part> part(List<Scope> allocation, List<Scope> accesses) {
    Optional<Part> allocated = asAllocated(allocation).filter(part -> isAskedFor(part, allocation));
    return allocated
        .filter(part -> part.size() > 1 || part.selectors().contains("."))
        .or(() -> accesses.stream().flatMap(this::asUsed).findFirst())
        .or(() -> allocated);
  }

  private Optional<Part> asAllocated(List<Scope> allocation) {
    for (Scope scope : allocation) {
      Types types = scope.types();
      boolean mayBeArray = !HEADER_AND_MORE.matcher(scope.text()).find();
      Optional<Entry> type =
          named(scope, NEW)
              .or(() -> assigned(scope))
              .or(() -> returned(scope))
              .or(() -> named(scope, SIZEOF));
      if (type.isPresent()) {
        return in(types, type.get(), mayBeArray || !types.is(Tag.STRUCT, type.get()));
      }
      // Only a function that returns a void pointer leaves the type to its caller.
      if (!types.is(Tag.POINTER, scope.result()) || types.target(scope.result()) != null) {
        break;
      }
    }
    return Optional.empty();
  }

  /** An optimiser merges the allocators of types of one size, and keeps the description of one. */
  private static boolean isAskedFor(Part part, List<Scope> allocation) {
    List<Scope> library = allocation.stream().takeWhile(Scope::isOfStandardTemplate).toList();
    return library.isEmpty()
        || !library.getFirst().mentions(part.root())
        || library.getLast().mentions(part.root());
  }

  /** Types of one name, such as a template's, are told apart by the block's size. */
  private Optional<Entry> named(Scope scope, Pattern pattern) {
    Types types = scope.types();
    Matcher name = pattern.matcher(scope.text());
    List<Entry> all = name.find() ? types.named(name.group(1)) : List.of();
    List<Entry> exact = all.stream().filter(type -> types.sizeOf(type) == size).toList();
    List<Entry> found = exact.isEmpty() ? all : exact;
    return found.stream().map(types::nameOf).distinct().count() == 1
        ? Optional.of(found.getFirst())
        : Optional.empty();
  }

  private static Optional<Entry> assigned(Scope scope) {
    String text = scope.text();
    List<Expression> targets =
        Expression.allIn(scope).stream()
            .filter(each -> ASSIGNED_CALL.matcher(text.substring(each.end())).lookingAt())
            .toList();
    if (targets.size() != 1) {
      return Optional.empty();
    }
    Entry target = scope.types().target(targets.getFirst().type());
    return Optional.ofNullable(text.startsWith("*") ? scope.types().target(target) : target);
  }

  private static Optional<Entry> returned(Scope scope) {
    // An allocator's result is the block; any other call in the statement may not be.
    boolean returnsBlock = scope.text().matches("return\\b.*(alloc|new|NEW).*");
    return Optional.ofNullable(returnsBlock ? scope.types().target(scope.result()) : null);
  }

  private Stream<Part> asUsed(Scope scope) {
    Types types = scope.types();
    return Expression.allIn(scope).stream()
        .flatMap(expression -> expression.uses().stream())
        .filter(use -> isRoundedUp || types.sizeOf(use.struct()) == size)
        .flatMap(
            use ->
                in(types, use.struct(), false)
                    .filter(part -> part.selectors().matches("\\." + use.member() + "\\b.*"))
                    .stream());
  }

  private Optional<Part> in(Types types, Entry type, boolean mayBeArray) {
    long stride = types.sizeOf(type);
    if (stride <= 0 || stride > size || touch.offset() < 0 || touch.offset() >= size) {
      return Optional.empty();
    }
    boolean isFlexible = endsInOpenArray(types, type);
    if (stride == size || isFlexible || !mayBeArray || isRoundedUp) {
      return touch.offset() < stride || isFlexible
          ? new FieldWalk(types, type, touch).fromType()
          : Optional.empty();
    }
    if (size % stride != 0) {
      return Optional.empty();
    }
    boolean isWhole = touch.offset() == 0 && touch.size() > size;
    String index = isWhole ? "[]" : "[" + touch.offset() / stride + "]";
    return new FieldWalk(types, type, touch.at(touch.offset() % stride))
        .fromType()
        .map(
            part ->
                new Part(
                    part.root(), index + part.selectors(), part.type(), part.size(), part.rest()));
  }

  private static boolean endsInOpenArray(Types types, Entry type) {
    Entry struct = types.plain(type);
    return struct != null
        && Types.fields(struct)
            .anyMatch(
                field -> types.is(Tag.ARRAY, field.type()) && types.sizeOf(field.type()) <= 0);
  }
}
