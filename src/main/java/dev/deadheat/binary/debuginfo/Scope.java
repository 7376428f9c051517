package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.debuginfo.Entry.Base;
import dev.deadheat.binary.debuginfo.Entry.Tag;
import dev.deadheat.model.plan.Anchor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A source line in a function or an inlined call, and what the names on it mean. */
record Scope(DebugInfo info, Entry function, Anchor.Line line) {
  /** Follows the inlined calls by their lines. Both lists run from the inside out. */
  static List<Scope> along(DebugInfo info, Entry outermost, List<Anchor.Line> lines) {
    List<Scope> scopes = new ArrayList<>();
    Scope outer = new Scope(info, outermost, lines.getLast());
    scopes.add(outer);
    if (lines.size() > 1) {
      List<Anchor.Line> inner = lines.subList(0, lines.size() - 1);
      outermost
          .contents()
          .filter(entry -> entry.tag == Tag.INLINED_CALL && entry.ownLine == outer.line.number())
          .filter(call -> inner.getLast().function().contains(Types.withoutArguments(call.name())))
          .map(call -> along(info, call, inner))
          .max(Comparator.comparingInt(List::size))
          .ifPresent(found -> scopes.addAll(0, found));
    }
    return scopes;
  }

  Types types() {
    return info.types();
  }

  String text() {
    return line.text();
  }

  boolean isOfStandardTemplate() {
    return line.function().matches("(.* )?(std|__gnu_cxx)::.*<.*");
  }

  /** Whether its function has the name among its template arguments or parameters. */
  boolean mentions(String name) {
    return line.function().contains(name);
  }

  /** What the function returns. */
  @Nullable Entry result() {
    return function.type();
  }

  /** The class of {@code this}. */
  @Nullable Entry self() {
    return local("this").map(self -> types().target(self.type())).orElse(null);
  }

  /** The type of the local variable, member of {@code this}, or global of that name. */
  @Nullable Entry typeOf(String name) {
    return local(name)
        .or(() -> types().member(self(), name))
        .or(() -> global(name))
        .map(Entry::type)
        .orElse(null);
  }

  /** Of several, the last one that was declared before the line. */
  private Optional<Entry> local(String name) {
    Entry origin = function.origin;
    return Stream.concat(function.contents(), origin == null ? Stream.empty() : origin.contents())
        .filter(entry -> entry.tag == Tag.VARIABLE && entry.name().equals(name))
        .filter(entry -> entry.line() <= line.number())
        .max(Comparator.comparingInt(Entry::line));
  }

  private Optional<Entry> global(String name) {
    List<Entry> found =
        info.globalsNamed(name).stream().filter(entry -> entry.base == Base.MODULE).toList();
    return found.stream().map(entry -> types().nameOf(entry.type())).distinct().count() == 1
        ? Optional.of(found.getFirst())
        : Optional.empty();
  }
}
