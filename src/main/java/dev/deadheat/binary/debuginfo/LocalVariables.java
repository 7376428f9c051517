package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.debuginfo.Entry.Base;
import dev.deadheat.binary.debuginfo.Entry.Tag;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The variables in one frame of a function, those of inlined calls among them. */
record LocalVariables(Types types, Entry function, Map<Base, Long> bases) {
  /** Variables of different blocks may share their place. Then the source has to name one. */
  Optional<Part> partAt(Touch touch) {
    List<Part> parts = within(function).flatMap(each -> part(each, touch)).distinct().toList();
    List<Part> named =
        parts.size() == 1 ? parts : parts.stream().filter(part -> isNamed(part, touch)).toList();
    return named.size() == 1 ? Optional.of(named.getFirst()) : Optional.empty();
  }

  private static boolean isNamed(Part part, Touch touch) {
    return touch.words().contains(part.path().replaceAll(".*\\.|\\[\\d+]", ""));
  }

  private static Stream<Entry> within(Entry scope) {
    return scope
        .contents()
        .flatMap(child -> child.tag == Tag.INLINED_CALL ? within(child) : Stream.of(child))
        .filter(entry -> entry.tag == Tag.VARIABLE)
        .filter(entry -> !entry.name().isEmpty() && !entry.isReserved());
  }

  private Stream<Part> part(Entry variable, Touch touch) {
    Base base = variable.base == Base.FRAME_BASE ? function.base : variable.base;
    return Optional.ofNullable(bases.get(base)).stream()
        .map(start -> touch.offset() - start - variable.offset)
        .filter(offset -> offset >= 0 && offset < types.sizeOf(variable.type()))
        .map(offset -> new FieldWalk(types, variable.type(), touch.at(offset)))
        .map(walk -> walk.from(variable.name()));
  }
}
