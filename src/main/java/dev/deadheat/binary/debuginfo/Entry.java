package dev.deadheat.binary.debuginfo;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One of DWARF's debugging information entries, with the attributes that naming needs. */
final class Entry {
  static final long UNKNOWN = -1;

  /** Damaged debug information may refer in a circle. */
  static final int LONGEST_CHAIN = 64;

  /** DWARF's tags. Those that mean the same here share a constant. */
  enum Tag {
    UNIT,
    NAMESPACE,
    FUNCTION,
    INLINED_CALL,
    BLOCK,
    VARIABLE,
    STRUCT,
    MEMBER,
    BASE_CLASS,
    TEMPLATE_TYPE,
    ARRAY,
    DIMENSION,
    POINTER,
    REFERENCE,
    SCALAR,
    TYPEDEF,
    QUALIFIER,
    ATOMIC
  }

  /** What the {@code offset} of a variable counts from, or what a function's frame base is. */
  enum Base {
    NONE,
    /** The module's addresses. The offset is unknown if it is kept in a table. */
    MODULE,
    /** Static, but an optimiser has split or shrunk it, so its symbols do not have its type. */
    PIECES,
    FRAME_BASE,
    CFA,
    RBP,
    RSP
  }

  final Tag tag;
  final @Nullable Entry parent;
  List<Entry> children = List.of();
  String ownName = "";
  String ownLinkageName = "";
  @Nullable Entry ownType;

  /** The declaration or abstract instance that has its other attributes. */
  @Nullable Entry origin;

  Base base = Base.NONE;

  /** Of a member in its structure, of a variable from its base, or of a function in the module. */
  long offset = UNKNOWN;

  /** In bytes; of a dimension, in elements. */
  long size = UNKNOWN;

  /** Of its declaration, or of an inlined call. */
  int ownLine;

  boolean isDeclaration;
  boolean isBitField;

  Entry(Tag tag, @Nullable Entry parent) {
    this.tag = tag;
    this.parent = parent;
    if (parent != null) {
      if (parent.children.isEmpty()) {
        parent.children = new ArrayList<>(2);
      }
      parent.children.add(this);
    }
  }

  Stream<Entry> children(Tag wanted) {
    return children.stream().filter(child -> child.tag == wanted);
  }

  /** The children, with the contents of each block in its place. */
  Stream<Entry> contents() {
    return children.stream()
        .flatMap(child -> child.tag == Tag.BLOCK ? child.contents() : Stream.of(child));
  }

  String name() {
    return first(entry -> !entry.ownName.isEmpty()).ownName;
  }

  String linkageName() {
    return first(entry -> !entry.ownLinkageName.isEmpty()).ownLinkageName;
  }

  int line() {
    return first(entry -> entry.ownLine != 0).ownLine;
  }

  /** Null for {@code void}. */
  @Nullable Entry type() {
    return first(entry -> entry.ownType != null).ownType;
  }

  private Entry first(Predicate<Entry> has) {
    Entry entry = this;
    for (int i = 0; i < LONGEST_CHAIN && !has.test(entry) && entry.origin != null; i++) {
      entry = entry.origin;
    }
    return entry;
  }

  /** With its namespaces and classes. */
  String qualifiedName() {
    StringBuilder name = new StringBuilder(name());
    for (Entry outer = parent;
        outer != null && (outer.tag == Tag.NAMESPACE || outer.tag == Tag.STRUCT);
        outer = outer.parent) {
      if (!outer.name().isEmpty()) {
        name.insert(0, outer.name() + "::");
      }
    }
    return name.toString();
  }

  /** Whether C and C++ keep its name for their own libraries. */
  boolean isReserved() {
    String name = name();
    return name.length() > 1
        && name.charAt(0) == '_'
        && (name.charAt(1) == '_' || Character.isUpperCase(name.charAt(1)));
  }
}
