package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.debuginfo.Entry.Base;
import dev.deadheat.binary.debuginfo.Entry.Tag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The variables, functions and types of one module. */
final class DebugInfo {
  /**
   * An ELF symbol.
   *
   * @param sourceName without scopes and parameters
   */
  record Symbol(String linkageName, String sourceName, long address, long size) {}

  private final Map<String, List<Entry>> globals = new HashMap<>();
  private final Map<String, List<Entry>> functions = new HashMap<>();
  private final Map<Long, Entry> byAddress = new HashMap<>();
  private final Types types = new Types();

  DebugInfo(List<Entry> units) {
    units.forEach(this::index);
  }

  private void index(Entry entry) {
    boolean isGlobal = entry.base == Base.MODULE || entry.base == Base.PIECES;
    if (isGlobal || (entry.tag == Tag.FUNCTION && entry.base != Base.NONE)) {
      (isGlobal ? globals : functions)
          .computeIfAbsent(Types.withoutArguments(entry.name()), _ -> new ArrayList<>())
          .add(entry);
      if (entry.offset != 0 && entry.offset != Entry.UNKNOWN) {
        byAddress.putIfAbsent(entry.offset, entry);
      }
    }
    types.index(entry);
    entry.children.forEach(this::index);
  }

  Types types() {
    return types;
  }

  List<Entry> globalsNamed(String name) {
    return globals.getOrDefault(name, List.of());
  }

  Optional<Entry> function(Symbol symbol) {
    List<Entry> found = entriesOf(symbol, Tag.FUNCTION, functions);
    // Each unit has its own entry of an inline function, and the linker keeps the first one's code.
    return found.stream()
        .findFirst()
        .filter(first -> found.size() == 1 || first.linkageName().equals(symbol.linkageName()));
  }

  /** By address; else by name, since readelf does not look up the addresses that lie in a table. */
  private List<Entry> entriesOf(Symbol symbol, Tag tag, Map<String, List<Entry>> byName) {
    Entry exact = byAddress.get(symbol.address());
    if (exact != null && exact.tag == tag) {
      return List.of(exact);
    }
    return byName.getOrDefault(symbol.sourceName(), List.of()).stream()
        .filter(entry -> entry.offset == Entry.UNKNOWN)
        .filter(
            entry ->
                entry.linkageName().isEmpty()
                    || symbol.linkageName().startsWith(entry.linkageName()))
        .toList();
  }

  /** Whether the byte is {@code _Atomic} in every variable that the symbol may stand for. */
  boolean isAtomic(Symbol variable, long offset) {
    List<Entry> found = entriesOf(variable, Tag.VARIABLE, globals);
    return !found.isEmpty()
        && found.stream()
            .allMatch(
                entry ->
                    entry.base == Base.MODULE
                        && new FieldWalk(types, entry.type(), new Touch(offset, 1, Set.of()))
                            .isAtomic());
  }

  /** The part of a static variable, whose path begins with {@code name}. */
  Optional<Part> inGlobal(Symbol variable, String name, Touch touch) {
    List<Part> parts =
        entriesOf(variable, Tag.VARIABLE, globals).stream()
            .filter(entry -> entry.base == Base.MODULE)
            .filter(entry -> types.sizeOf(entry.type()) == variable.size())
            .map(entry -> new FieldWalk(types, entry.type(), touch).from(name))
            .distinct()
            .toList();
    return parts.size() == 1 ? Optional.of(parts.getFirst()) : Optional.empty();
  }

  /** The part of a function's local variable. The touch counts from where the bases do. */
  Optional<Part> inFrame(Symbol function, Map<Base, Long> bases, Touch touch) {
    return function(function)
        .flatMap(entry -> new LocalVariables(types, entry, bases).partAt(touch));
  }
}
