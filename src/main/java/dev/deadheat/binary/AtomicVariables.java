package dev.deadheat.binary;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code _Atomic} parts of one module's static variables, as binutils' {@code readelf} shows
 * their types. Variables go by name, since it does not resolve the addresses that clang writes.
 */
final class AtomicVariables {
  /** About 50 MB of debug information. Of a module with more, nothing is known. */
  private static final long MOST_LINES = 20_000_000;

  /** Damaged debug information may have a type that contains itself. */
  private static final int DEEPEST_TYPE = 32;

  private static final Pattern ENTRY =
      Pattern.compile(
          " <(\\d{1,9})><(\\p{XDigit}{1,15})>: Abbrev Number: \\d+ \\(DW_TAG_(\\w+)\\)");
  private static final Pattern ATTRIBUTE =
      Pattern.compile(
          " +<\\p{XDigit}+> +DW_AT_(name|type|specification|abstract_origin|location|byte_size"
              + "|data_member_location) *:\\s");
  private static final Pattern REFERENCE = Pattern.compile("<0x(\\p{XDigit}{1,15})>");
  private static final Pattern NUMBER = Pattern.compile("(0x\\p{XDigit}{1,15}|\\d{1,18})\\s*");

  /** One of DWARF's debugging information entries. */
  private static final class Entry {
    final String tag;
    final List<Entry> members = new ArrayList<>();
    String name = "";
    long type = -1;
    long declaration = -1;
    long size;
    long offset;
    boolean isStatic;

    /** An optimiser has made a symbol of each part, so offsets in them are not the type's. */
    boolean isSplit;

    Entry(String tag) {
      this.tag = tag;
    }
  }

  /** The part of a type that has atomics in it. */
  private sealed interface Layout {
    record Atomic() implements Layout {}

    record Array(long stride, Layout element) implements Layout {}

    record Struct(List<Member> members) implements Layout {}
  }

  private record Member(long offset, long end, Layout layout) {}

  private final Map<String, List<Layout>> atomic = new HashMap<>();
  private final Set<String> plain = new HashSet<>();
  private final Map<Long, Entry> unit = new HashMap<>();

  private AtomicVariables() {}

  /** Knows nothing if the tool is missing or fails. */
  static AtomicVariables of(String module) {
    ProcessBuilder builder =
        new ProcessBuilder("readelf", "--debug-dump=info,follow-links", module)
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    builder.environment().put("LC_ALL", "C");
    builder.environment().remove("DEBUGINFOD_URLS");
    try {
      Process tool = builder.start();
      try (BufferedReader lines = tool.inputReader(ISO_8859_1)) {
        AtomicVariables variables = new AtomicVariables();
        return variables.read(lines) ? variables : new AtomicVariables();
      } finally {
        tool.destroyForcibly().onExit().join();
      }
    } catch (IOException _) {
      return new AtomicVariables();
    }
  }

  /** Whether the byte at this offset is atomic in every variable of that name. */
  boolean isAtomic(String name, long offset) {
    List<Layout> layouts = atomic.get(name);
    return layouts != null
        && !plain.contains(name)
        && layouts.stream().allMatch(layout -> covers(layout, offset));
  }

  private static boolean covers(Layout layout, long offset) {
    return switch (layout) {
      case Layout.Atomic _ -> true;
      case Layout.Array(long stride, Layout element) -> covers(element, offset % stride);
      case Layout.Struct(List<Member> members) ->
          members.stream()
              .filter(member -> member.offset() <= offset && offset < member.end())
              .anyMatch(member -> covers(member.layout(), offset - member.offset()));
    };
  }

  /** Returns whether it came to the end. */
  private boolean read(BufferedReader lines) throws IOException {
    Map<Integer, Entry> parents = new HashMap<>();
    Entry current = new Entry("");
    for (long count = 0; count < MOST_LINES; count++) {
      String line = lines.readLine();
      if (line == null) {
        finishUnit();
        return true;
      }
      Matcher entry = ENTRY.matcher(line);
      Matcher attribute = ATTRIBUTE.matcher(line);
      if (entry.lookingAt()) {
        int depth = Integer.parseInt(entry.group(1));
        if (depth == 0) {
          finishUnit();
        }
        current = new Entry(entry.group(3));
        unit.put(Long.parseLong(entry.group(2), 16), current);
        parents.put(depth, current);
        Entry parent = parents.get(depth - 1);
        if (parent != null && current.tag.equals("member")) {
          parent.members.add(current);
        }
      } else if (attribute.lookingAt()) {
        set(current, attribute.group(1), line.substring(attribute.end()));
      }
    }
    return false;
  }

  private static void set(Entry entry, String attribute, String value) {
    switch (attribute) {
      case "name" -> entry.name = value.substring(value.lastIndexOf(' ') + 1);
      case "type" -> entry.type = reference(value);
      case "specification", "abstract_origin" -> entry.declaration = reference(value);
      case "location" -> {
        entry.isStatic = value.contains("DW_OP_addr");
        entry.isSplit = value.contains("DW_OP_piece");
      }
      case "byte_size" -> entry.size = number(value);
      default -> entry.offset = number(value);
    }
  }

  private static long reference(String value) {
    Matcher reference = REFERENCE.matcher(value);
    return reference.lookingAt() ? Long.parseLong(reference.group(1), 16) : -1;
  }

  private static long number(String value) {
    Matcher number = NUMBER.matcher(value);
    if (!number.matches()) {
      return -1;
    }
    String digits = number.group(1);
    return digits.startsWith("0x")
        ? Long.parseLong(digits.substring(2), 16)
        : Long.parseLong(digits);
  }

  private void finishUnit() {
    for (Entry variable : unit.values()) {
      if (variable.tag.equals("variable") && variable.isStatic) {
        Entry declared = unit.getOrDefault(variable.declaration, variable);
        Layout layout = layoutOf(unit.get(declared.type), 0);
        if (layout == null || variable.isSplit) {
          plain.add(declared.name);
        } else {
          atomic.computeIfAbsent(declared.name, _ -> new ArrayList<>()).add(layout);
        }
      }
    }
    unit.clear();
  }

  /** Null if the type has no atomic in it. */
  private @Nullable Layout layoutOf(@Nullable Entry type, int depth) {
    if (type == null || depth == DEEPEST_TYPE) {
      return null;
    }
    return switch (type.tag) {
      case "atomic_type" -> new Layout.Atomic();
      case "typedef", "const_type", "volatile_type" -> layoutOf(unit.get(type.type), depth + 1);
      case "array_type" -> arrayOf(unit.get(type.type), depth + 1);
      case "structure_type" -> structOf(type, depth + 1);
      default -> null;
    };
  }

  private @Nullable Layout arrayOf(@Nullable Entry type, int depth) {
    Layout element = layoutOf(type, depth);
    if (!(element instanceof Layout.Struct)) {
      return element;
    }
    // The layout came from a structure, so this ends there.
    Entry struct = type;
    while (struct != null && !struct.tag.equals("structure_type")) {
      struct = unit.get(struct.type);
    }
    return struct != null && struct.size > 0 ? new Layout.Array(struct.size, element) : null;
  }

  /** A member is taken to reach up to the next. */
  private @Nullable Layout structOf(Entry type, int depth) {
    List<Member> members = new ArrayList<>();
    for (int index = 0; index < type.members.size(); index++) {
      Entry member = type.members.get(index);
      Layout layout = layoutOf(unit.get(member.type), depth);
      if (layout != null && member.offset >= 0) {
        long end = index + 1 < type.members.size() ? type.members.get(index + 1).offset : type.size;
        members.add(new Member(member.offset, end, layout));
      }
    }
    return members.isEmpty() ? null : new Layout.Struct(members);
  }
}
