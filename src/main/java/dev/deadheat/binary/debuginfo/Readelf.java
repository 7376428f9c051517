package dev.deadheat.binary.debuginfo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.binary.debuginfo.Entry.Base;
import dev.deadheat.binary.debuginfo.Entry.Tag;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes trees of entries from what {@code readelf} prints of a module and its split DWARF. */
final class Readelf {
  /** About 50 MB of debug information. Of a module with more, nothing is known. */
  private static final long MOST_LINES = 20_000_000;

  private static final int SHORTEST_HEADER = 11;
  private static final int DEEPEST_ENTRY = 200;

  private static final Pattern LOCATION =
      Pattern.compile(
          "\\(DW_OP_(addr|fbreg|breg6|breg7)(?: \\(\\w+\\))?: (-?\\p{XDigit}{1,16})\\)");

  private static final int LINES_BETWEEN_STOP_CHECKS = 200_000;

  private static final Pattern VERSION = Pattern.compile(" \\d+\\.\\d");

  private record Reference(long to, Consumer<@Nullable Entry> link) {}

  private final List<Entry> units = new ArrayList<>();
  private final List<Reference> references = new ArrayList<>();
  private final Long2ObjectMap<Entry> section = new Long2ObjectOpenHashMap<>();
  private final Map<String, String> names = new HashMap<>();
  private final @Nullable Entry[] parents = new Entry[DEEPEST_ENTRY];
  private @Nullable Entry current;

  private final boolean readsOneUnit;

  private Readelf(boolean readsOneUnit) {
    this.readsOneUnit = readsOneUnit;
  }

  /** None if the tool is missing or fails. */
  static List<Entry> unitsOf(String module, BooleanSupplier mustStop) {
    return new Readelf(false).read(mustStop, "readelf", "--debug-dump=info,follow-links", module);
  }

  /** The one that begins at this offset. Its first entry comes after a header of 11 or 12 bytes. */
  static List<Entry> unitAt(String module, long offset, BooleanSupplier mustStop) {
    return new Readelf(true)
        .read(
            mustStop,
            "readelf",
            "--debug-dump=info",
            "--dwarf-start=" + (offset + SHORTEST_HEADER),
            module);
  }

  private List<Entry> read(BooleanSupplier mustStop, String... command) {
    try {
      Process tool = LineTool.start(command);
      try (BufferedReader lines = tool.inputReader(UTF_8)) {
        return read(lines, mustStop);
      } finally {
        tool.destroyForcibly().onExit().join();
      }
    } catch (IOException _) {
      return List.of();
    }
  }

  private List<Entry> read(BufferedReader lines, BooleanSupplier mustStop) throws IOException {
    for (long count = 0; count < MOST_LINES; count++) {
      if (count > 0 && count % LINES_BETWEEN_STOP_CHECKS == 0 && mustStop.getAsBoolean()) {
        break;
      }
      String line = lines.readLine();
      if (line == null || (readsOneUnit && !units.isEmpty() && line.startsWith(" <0>"))) {
        endSection();
        return units;
      }
      try {
        if (line.startsWith(" <")) {
          begin(line);
        } else if (line.startsWith("    <") && current != null) {
          attribute(current, line);
        } else if (line.startsWith("Contents of")) {
          endSection();
        }
      } catch (NumberFormatException | IndexOutOfBoundsException _) {
        // The rest of a name with a line break in it.
        current = null;
      }
    }
    return List.of();
  }

  /** Each file of split DWARF counts its offsets anew. */
  private void endSection() {
    references.forEach(reference -> reference.link().accept(section.get(reference.to())));
    references.clear();
    section.clear();
  }

  /** Such as {@code <1><2d>: Abbrev Number: 5 (DW_TAG_variable)}. */
  private void begin(String line) {
    current = null;
    int depthEnd = line.indexOf('>');
    int depth = Integer.parseInt(line, 2, depthEnd, 10);
    int tagStart = line.indexOf("(DW_TAG_");
    if (depth < 0 || depth >= DEEPEST_ENTRY) {
      return;
    }
    Tag tag =
        tagStart < 0
            ? null
            : tag(line.substring(tagStart + "(DW_TAG_".length(), line.length() - 1));
    Entry parent = depth == 0 ? null : parents[depth - 1];
    // The parameters of declarations are half of a C++ program's entries.
    boolean isNeeded =
        parent == null
            ? depth == 0
            : !(tag == Tag.VARIABLE && parent.tag == Tag.FUNCTION && parent.isDeclaration);
    if (tag != null && isNeeded) {
      Entry entry = new Entry(tag, parent);
      if (parent == null) {
        units.add(entry);
      } else if (tag == Tag.MEMBER) {
        // Those of a union state none.
        entry.offset = 0;
      }
      section.put(Long.parseLong(line, depthEnd + 2, line.indexOf('>', depthEnd + 1), 16), entry);
      current = entry;
    }
    parents[depth] = current;
  }

  private static @Nullable Tag tag(String name) {
    return switch (name) {
      case "compile_unit", "partial_unit", "type_unit" -> Tag.UNIT;
      case "namespace" -> Tag.NAMESPACE;
      case "subprogram" -> Tag.FUNCTION;
      case "inlined_subroutine" -> Tag.INLINED_CALL;
      case "lexical_block" -> Tag.BLOCK;
      case "variable", "formal_parameter" -> Tag.VARIABLE;
      case "structure_type", "class_type", "union_type" -> Tag.STRUCT;
      case "member" -> Tag.MEMBER;
      case "inheritance" -> Tag.BASE_CLASS;
      case "template_type_param" -> Tag.TEMPLATE_TYPE;
      case "array_type" -> Tag.ARRAY;
      case "subrange_type" -> Tag.DIMENSION;
      case "pointer_type" -> Tag.POINTER;
      case "reference_type", "rvalue_reference_type" -> Tag.REFERENCE;
      case "base_type", "enumeration_type" -> Tag.SCALAR;
      case "typedef" -> Tag.TYPEDEF;
      case "const_type", "volatile_type", "restrict_type" -> Tag.QUALIFIER;
      case "atomic_type" -> Tag.ATOMIC;
      default -> null;
    };
  }

  /** Such as {@code <2f> DW_AT_byte_size : 4}. */
  private void attribute(Entry entry, String line) {
    int start = line.indexOf("DW_AT_");
    int colon = line.indexOf(':');
    if (start < 0 || colon < start) {
      return;
    }
    String value = line.substring(colon + 1).strip();
    switch (line.substring(start + "DW_AT_".length(), colon).stripTrailing()) {
      case "name" -> entry.ownName = names.computeIfAbsent(text(value), name -> name);
      case "linkage_name" ->
          entry.ownLinkageName = names.computeIfAbsent(text(value), name -> name);
      case "producer" -> {
        // readelf 2.40 mixes up the strings of gcc's split DWARF 5, and with them all names.
        if (!VERSION.matcher(text(value)).find() && entry.parent == null) {
          units.remove(entry);
        }
      }
      case "type" -> refer(value, type -> entry.ownType = type);
      case "specification", "abstract_origin" -> refer(value, origin -> entry.origin = origin);
      case "declaration" -> entry.isDeclaration = true;
      case "decl_line", "call_line" -> entry.ownLine = (int) number(value);
      case "byte_size", "count" -> entry.size = number(value);
      case "upper_bound" -> entry.size = number(value) < 0 ? Entry.UNKNOWN : number(value) + 1;
      case "data_member_location", "low_pc" -> entry.offset = number(value);
      case "data_bit_offset" -> entry.offset = number(value) / Byte.SIZE;
      case "bit_size" -> entry.isBitField = true;
      case "frame_base" -> entry.base = frameBase(value);
      case "location" -> locate(entry, value);
      default -> {}
    }
  }

  /** A string from a table comes after its place there: {@code (indexed string: 0x2): int}. */
  private static String text(String value) {
    int place = value.startsWith("(") ? value.indexOf("): ") : -1;
    return place < 0 ? value : value.substring(place + "): ".length());
  }

  private void refer(String value, Consumer<@Nullable Entry> link) {
    if (value.startsWith("<0x")) {
      long to = Long.parseLong(value, "<0x".length(), value.indexOf('>'), 16);
      references.add(new Reference(to, link));
    }
  }

  private static long number(String value) {
    if (value.isEmpty() || !Character.isDigit(value.charAt(0)) || value.contains(" ")) {
      return Entry.UNKNOWN;
    }
    return value.startsWith("0x")
        ? Long.parseUnsignedLong(value.substring(2), 16)
        : Long.parseUnsignedLong(value);
  }

  private static Base frameBase(String value) {
    if (value.endsWith("(DW_OP_call_frame_cfa)")) {
      return Base.CFA;
    }
    if (value.endsWith("(DW_OP_reg6 (rbp))")) {
      return Base.RBP;
    }
    return value.endsWith("(DW_OP_reg7 (rsp))") ? Base.RSP : Base.NONE;
  }

  private static void locate(Entry entry, String value) {
    Matcher plain = LOCATION.matcher(value);
    if (plain.find()) {
      entry.base =
          switch (plain.group(1)) {
            case "addr" -> Base.MODULE;
            case "fbreg" -> Base.FRAME_BASE;
            case "breg6" -> Base.RBP;
            default -> Base.RSP;
          };
      entry.offset =
          entry.base == Base.MODULE
              ? Long.parseUnsignedLong(plain.group(2), 16)
              : Long.parseLong(plain.group(2));
    } else if ((value.contains("DW_OP_addr") || value.contains("DW_OP_GNU_addr_index"))
        && (value.contains("DW_OP_piece") || !value.contains("DW_OP_stack_value"))) {
      entry.base = value.contains(";") ? Base.PIECES : Base.MODULE;
    }
  }
}
