package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.debuginfo.Entry.Tag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sizes, names and members of one module's types. A null type is void, or not known. */
final class Types {
  private static final int DEEPEST_TYPE = 16;

  private final Map<String, List<Entry>> byName = new HashMap<>();

  void index(Entry entry) {
    boolean isType = entry.tag == Tag.STRUCT || entry.tag == Tag.TYPEDEF || entry.tag == Tag.SCALAR;
    if (isType && !entry.isDeclaration && !entry.name().isEmpty()) {
      byName.computeIfAbsent(withoutArguments(entry.name()), _ -> new ArrayList<>()).add(entry);
    }
  }

  static String withoutArguments(String name) {
    int arguments = name.indexOf('<');
    return arguments > 0 ? name.substring(0, arguments) : name;
  }

  /** In any scope, and with any template arguments. */
  List<Entry> named(String name) {
    return byName.getOrDefault(name, List.of());
  }

  /**
   * Without typedefs and qualifiers. A class that its unit only declares is sought in the others.
   */
  @Nullable Entry plain(@Nullable Entry type) {
    Entry at = type;
    for (int i = 0; at != null && isAlias(at); i++) {
      at = i < Entry.LONGEST_CHAIN ? at.type() : null;
    }
    if (at == null || !at.isDeclaration) {
      return at;
    }
    String name = at.qualifiedName();
    List<Entry> definitions =
        named(withoutArguments(at.name())).stream()
            .filter(other -> other.tag == Tag.STRUCT && other.qualifiedName().equals(name))
            .toList();
    return definitions.stream().map(other -> other.size).distinct().count() == 1
        ? definitions.getFirst()
        : at;
  }

  /** Whether the {@link #plain} type has the tag. */
  boolean is(Tag tag, @Nullable Entry type) {
    Entry plain = plain(type);
    return plain != null && plain.tag == tag;
  }

  static boolean isAlias(Entry type) {
    return type.tag == Tag.TYPEDEF || type.tag == Tag.QUALIFIER || type.tag == Tag.ATOMIC;
  }

  /** Negative if it is not known. */
  long sizeOf(@Nullable Entry type) {
    long count = 1;
    Entry at = plain(type);
    for (int i = 0; at != null && at.tag == Tag.ARRAY && i < DEEPEST_TYPE; i++) {
      for (Entry dimension : at.children) {
        if (dimension.size < 0) {
          return Entry.UNKNOWN;
        }
        count *= dimension.size;
      }
      at = plain(at.type());
    }
    if (at == null) {
      return Entry.UNKNOWN;
    }
    return count * (at.tag == Tag.POINTER || at.tag == Tag.REFERENCE ? Long.BYTES : at.size);
  }

  /** A structure goes by its own name if it has one, so that all its typedefs give the same. */
  String nameOf(@Nullable Entry type) {
    return nameOf(type, "?", 0);
  }

  private String nameOf(@Nullable Entry type, String alias, int depth) {
    if (type == null || depth == DEEPEST_TYPE) {
      return "void";
    }
    return switch (type.tag) {
      case TYPEDEF ->
          is(Tag.SCALAR, type) && type.parent != null && type.parent.tag == Tag.UNIT
              ? type.name()
              : nameOf(type.type(), type.qualifiedName(), depth + 1);
      case QUALIFIER, ATOMIC -> nameOf(type.type(), alias, depth + 1);
      case POINTER -> nameOf(type.type(), alias, depth + 1) + " *";
      case REFERENCE -> nameOf(type.type(), alias, depth + 1) + " &";
      case ARRAY ->
          nameOf(type.type(), alias, depth + 1)
              + type.children.stream()
                  .map(dimension -> dimension.size < 0 ? "[]" : "[" + dimension.size + "]")
                  .collect(Collectors.joining());
      case SCALAR -> type.name().isEmpty() ? alias : asUsuallyWritten(type.qualifiedName());
      default -> type.name().isEmpty() ? alias : type.qualifiedName();
    };
  }

  /** gcc's {@code long unsigned int} is clang's {@code unsigned long}. */
  private static String asUsuallyWritten(String name) {
    return name.replaceFirst("^(short|long|long long) (unsigned )?int$", "$2$1");
  }

  /** What a pointer points to, or an array holds. */
  @Nullable Entry target(@Nullable Entry type) {
    Entry plain = referred(type);
    return plain != null && (plain.tag == Tag.POINTER || plain.tag == Tag.ARRAY)
        ? plain.type()
        : null;
  }

  /** The plain type, or that which a reference refers to. */
  @Nullable Entry referred(@Nullable Entry type) {
    Entry plain = plain(type);
    return plain != null && plain.tag == Tag.REFERENCE ? plain(plain.type()) : plain;
  }

  /** The members and base classes that lie in each object. */
  static Stream<Entry> fields(Entry struct) {
    return struct.children.stream()
        .filter(child -> child.tag == Tag.MEMBER || child.tag == Tag.BASE_CLASS)
        .filter(child -> !child.isDeclaration && child.offset >= 0);
  }

  /** Also in base classes and nameless members. */
  Optional<Entry> member(@Nullable Entry type, String name) {
    return members(type, 0).filter(member -> member.name().equals(name)).findFirst();
  }

  /** An empty class has a size, but shares its place with other members. */
  boolean isEmpty(@Nullable Entry type) {
    Entry plain = plain(type);
    return plain != null
        && plain.tag == Tag.STRUCT
        && !plain.isDeclaration
        && members(plain, 0).findAny().isEmpty();
  }

  private Stream<Entry> members(@Nullable Entry type, int depth) {
    Entry struct = referred(type);
    return struct == null || depth == DEEPEST_TYPE
        ? Stream.empty()
        : fields(struct)
            .flatMap(
                field ->
                    field.name().isEmpty() ? members(field.type(), depth + 1) : Stream.of(field));
  }
}
