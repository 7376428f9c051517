# Prints a Java class with the enumerators and the structures that `headers` declare.
# Reads gcc's assembly, for the numbers of the files, and then readelf's dump of the DWARF.
#
#   enum { MAX_POINTS = 2048 };       MAX_POINTS
#   struct call_plan { ... };         CallPlan.SIZEOF
#     uint64_t hold_time;             CallPlan.HOLD_TIME, an offset
#     char name[16];                  CallPlan.NAME and CallPlan.NAME_ELEMENTS
#     struct { int phase; } run;      CallPlan.RUN and CallPlan.RUN_PHASE
#     uint32_t kind : 8;              CallPlan.KIND_BIT, an offset in bits, and CallPlan.KIND_WIDTH

# .file 2 "./base/protocol.h"
$1 == ".file" && $2 ~ /^[0-9]+$/ {
  path = $3
  gsub(/^"(\.\/)?|"$/, "", path)
  is_listed[$2] = index(" <stdin> " headers " ", " " path " ")
}

# <DEPTH><ID>: Abbrev Number: 4 (DW_TAG_member)
$2 == "Abbrev" && $NF ~ /DW_TAG/ {
  split($1, part, /[<>]+/)
  id = "<0x" part[3] ">"
  tag[id] = substr($NF, 9, length($NF) - 9)
  last_at_depth[part[2]] = id
  parent = last_at_depth[part[2] - 1]
  child[parent, ++children[parent]] = id
}

# <OFFSET> DW_AT_name : (indirect string, offset: 0x12): hold_time
match($0, /DW_AT_[a-z_]+/) {
  attribute[id, substr($0, RSTART + 6, RLENGTH - 6)] = $NF
}

END {
  print "// Made by scripts/lib/generate-constants. Change the headers instead."
  print "package " package ";\n"
  print "/** From " headers ". */"
  print "@SuppressWarnings(\"JavaLangClash\")"
  print "public final class " class " {"
  print "  private " class "() {}\n"
  unit = last_at_depth[0]
  for (i = 1; i <= children[unit]; i++) {
    id = child[unit, i]
    if (!is_listed[attribute[id, "decl_file"]]) continue
    if (tag[id] == "enumeration_type") print_enumerators(id)
    if (tag[id] == "structure_type" && attribute[id, "name"] != "") print_structure(id)
  }
  print "  /** The enumerator of this name. */"
  print "  public static int named(String name) {"
  print "    return switch (name) {"
  printf "%s", cases
  print "      default -> throw new IllegalArgumentException(\"no C header has \" + name);"
  print "    };\n  }\n}"
}

function print_enumerators(type,    i, name, value) {
  for (i = 1; i <= children[type]; i++) {
    name = attribute[child[type, i], "name"]
    value = attribute[child[type, i], "const_value"]
    sub(/^MACRO_/, "", name)
    if (attribute[type, "byte_size"] > 4) {
      print "  public static final long " name " = " value "L;"
    } else {
      print "  public static final int " name " = " value ";"
      cases = cases "      case \"" name "\" -> " name ";\n"
    }
  }
  print ""
}

function print_structure(type,    count, word, i, name) {
  count = split(attribute[type, "name"], word, "_")
  for (i = 1; i <= count; i++) name = name toupper(substr(word[i], 1, 1)) substr(word[i], 2)
  print "  public static final class " name " {"
  print "    private " name "() {}\n"
  print_field("SIZEOF", attribute[type, "byte_size"])
  print_members(type, "", 0)
  print "  }\n"
}

function print_members(type, prefix, base,    i, member, name, inner) {
  for (i = 1; i <= children[type]; i++) {
    member = child[type, i]
    name = prefix toupper(attribute[member, "name"])
    if ((member, "bit_size") in attribute) {
      print_field(name "_BIT", (base ? "8 * " base " + " : "") attribute[member, "data_bit_offset"])
      print_field(name "_WIDTH", attribute[member, "bit_size"])
      continue
    }
    print_field(name, (base ? base " + " : "") attribute[member, "data_member_location"])
    inner = attribute[member, "type"]
    if (tag[inner] == "structure_type" && attribute[inner, "name"] == "")
      print_members(inner, name "_", name)
    if (tag[inner] == "array_type")
      print_field(name "_ELEMENTS", attribute[child[inner, 1], "upper_bound"] " + 1")
  }
}

function print_field(name, value) {
  print "    public static final int " name " = " value ";"
}
