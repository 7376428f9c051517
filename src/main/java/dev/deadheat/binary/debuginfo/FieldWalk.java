package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.debuginfo.Entry.Tag;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The way from an object down to the member that has some of its bytes. The members of the C and
 * C++ libraries are left out, so an element of a {@code std::array} is {@code slots[2]}.
 */
final class FieldWalk {
  /** A member or element on the way. {@code selector} is empty if the reader does not know it. */
  private record Level(String selector, @Nullable Entry type, long size, long offset) {}

  private final Types types;
  private final Touch touch;
  private final List<Level> levels = new ArrayList<>();
  private boolean isInLibrary;
  private boolean hidesIndex;

  FieldWalk(Types types, @Nullable Entry type, Touch touch) {
    this.types = types;
    this.touch = touch;
    levels.add(new Level("", type, types.sizeOf(type), touch.offset()));
    boolean goesOn = true;
    while (goesOn && levels.size() < Entry.LONGEST_CHAIN) {
      goesOn = descend(levels.getLast());
    }
  }

  private boolean descend(Level from) {
    Entry type = types.plain(from.type());
    if (type == null || (from.offset() == 0 && from.size() >= 0 && touch.size() > from.size())) {
      return false;
    }
    if (type.tag == Tag.ARRAY) {
      return intoElement(type, from);
    }
    return type.tag == Tag.STRUCT && (intoStored(type, from) || intoMember(type, from));
  }

  private boolean intoElement(Entry array, Level from) {
    long size = types.sizeOf(array.type());
    List<Entry> dimensions = array.children;
    if (size <= 0
        || isWhole(from, size)
        || dimensions.stream().skip(1).anyMatch(dimension -> dimension.size <= 0)) {
      return false;
    }
    StringBuilder selector = new StringBuilder();
    long index = from.offset() / size;
    for (int i = dimensions.size() - 1; i > 0; i--) {
      selector.insert(0, "[" + index % dimensions.get(i).size + "]");
      index /= dimensions.get(i).size;
    }
    selector.insert(0, "[" + index + "]");
    levels.add(
        new Level(hidesIndex ? "" : selector.toString(), array.type(), size, from.offset() % size));
    return true;
  }

  private boolean isWhole(Level level, long sizeOfPart) {
    return level.offset() == 0 && touch.size() == level.size() && sizeOfPart < level.size();
  }

  /**
   * Containers and {@code make_shared} keep an object in a buffer that has its type as argument.
   */
  private boolean intoStored(Entry struct, Level from) {
    if (!struct.isReserved() || !struct.name().contains("aligned")) {
      return false;
    }
    Optional<Entry> stored =
        struct
            .children(Tag.TEMPLATE_TYPE)
            .findFirst()
            .filter(argument -> types.sizeOf(argument.type()) == struct.size);
    stored.ifPresent(it -> levels.add(new Level("", it.type(), struct.size, from.offset())));
    return stored.isPresent();
  }

  private boolean intoMember(Entry struct, Level from) {
    Entry member = memberAt(struct, from.offset());
    if (member == null || isWhole(from, types.sizeOf(member.type()))) {
      return false;
    }
    String name = member.name().startsWith("_vptr") ? "vptr" : member.name();
    isInLibrary = member.isReserved() || (isInLibrary && name.isEmpty());
    hidesIndex = isInLibrary && Types.fields(struct).count() > 1;
    levels.add(
        new Level(
            name.isEmpty() || isInLibrary ? "" : "." + name,
            member.type(),
            types.sizeOf(member.type()),
            member.isBitField ? 0 : from.offset() - member.offset));
    return true;
  }

  /** Null in padding, and where several members have the byte and the source names not just one. */
  private @Nullable Entry memberAt(Entry struct, long offset) {
    List<Entry> all = Types.fields(struct).filter(member -> covers(member, offset)).toList();
    // A member may lie in the padding of a base class, or in the word of a bit field.
    long last = all.stream().mapToLong(member -> member.offset).max().orElse(0);
    List<Entry> found = preferring(all, member -> member.isBitField && isNamed(member));
    found = preferring(found, member -> member.offset == last);
    found = preferring(found, this::isNamed);
    found = preferring(found, member -> !member.isBitField);
    return found.size() == 1 || (!found.isEmpty() && found.getFirst().isReserved())
        ? found.getFirst()
        : null;
  }

  private boolean isNamed(Entry member) {
    return member.name().isEmpty()
        ? touch.words().stream().anyMatch(word -> types.member(member.type(), word).isPresent())
        : touch.words().contains(member.name());
  }

  private static List<Entry> preferring(List<Entry> members, Predicate<Entry> test) {
    List<Entry> passing = members.size() > 1 ? members.stream().filter(test).toList() : members;
    return passing.isEmpty() ? members : passing;
  }

  private boolean covers(Entry member, long offset) {
    long size = types.sizeOf(member.type());
    if (member.isBitField && size > 0) {
      return offset / size == member.offset / size;
    }
    boolean isFlexible = size <= 0 && types.is(Tag.ARRAY, member.type());
    return offset >= member.offset
        && (isFlexible || offset - member.offset < size)
        && !types.isEmpty(member.type());
  }

  boolean isAtomic() {
    return levels.stream().anyMatch(level -> isAtomic(level.type()));
  }

  private static boolean isAtomic(@Nullable Entry type) {
    Entry at = type;
    for (int i = 0; at != null && Types.isAlias(at) && i < Entry.LONGEST_CHAIN; i++) {
      if (at.tag == Tag.ATOMIC) {
        return true;
      }
      at = at.type();
    }
    return false;
  }

  /** As a part of the variable of this name. */
  Part from(String name) {
    return part(name, 0);
  }

  /** As a part of the outermost type that is no library's own, such as a list's node is. */
  Optional<Part> fromType() {
    for (int index = 0; index < levels.size(); index++) {
      Entry type = levels.get(index).type();
      Entry plain = types.plain(type);
      if (plain != null && !plain.isReserved() && (index == 0 || plain.tag == Tag.STRUCT)) {
        String name = types.nameOf(type);
        String root = Types.withoutArguments(name).replaceFirst(".*::", "");
        return name.contains("?") ? Optional.empty() : Optional.of(part(root, index));
      }
    }
    return Optional.empty();
  }

  private Part part(String root, int first) {
    StringBuilder selectors = new StringBuilder();
    Level shown = levels.get(first);
    for (Level level : levels.subList(first + 1, levels.size())) {
      selectors.append(level.selector());
      shown = level.selector().isEmpty() ? shown : level;
    }
    return new Part(
        root,
        selectors.toString(),
        types.nameOf(levels.get(first).type()),
        shown.size(),
        isInLibrary ? 0 : shown.offset());
  }
}
