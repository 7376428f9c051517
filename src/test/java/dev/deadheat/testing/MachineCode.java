package dev.deadheat.testing;

import dev.deadheat.model.plan.Site;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A linked file as objdump shows it: a view of the code that owes nothing to ours. */
public final class MachineCode {
  private static final Pattern FUNCTION = Pattern.compile("[0-9a-f]+ <(.+)>:");
  private static final Pattern INSTRUCTION = Pattern.compile(" *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)");
  private static final Pattern CALL = Pattern.compile("(?:addr32 )?call .*<([^@>+]+).*");

  private record Line(long address, int length, String text) {}

  private final Path file;
  private final Map<String, List<Line>> functions = new HashMap<>();

  public MachineCode(Path file) {
    this.file = file;
    List<Line> body = new ArrayList<>();
    String listing = Shell.in(file.getParent()).run("objdump", "-dw", file).expect(0).out();
    for (String line : listing.lines().toList()) {
      Matcher function = FUNCTION.matcher(line);
      Matcher instruction = INSTRUCTION.matcher(line);
      if (function.matches()) {
        body = new ArrayList<>();
        functions.put(function.group(1), body);
      } else if (instruction.matches()) {
        int length = instruction.group(2).replace(" ", "").length() / 2;
        long address = Long.parseUnsignedLong(instruction.group(1), 16);
        body.add(new Line(address, length, instruction.group(3)));
      }
    }
  }

  /** The names that a function calls, in order. Tail jumps are not calls. */
  public List<String> callsIn(String function) {
    return functions.get(function).stream()
        .map(line -> CALL.matcher(line.text()))
        .filter(Matcher::matches)
        .map(call -> call.group(1))
        .toList();
  }

  /** The site that the probe would report for the first call whose text holds the pattern. */
  public Site call(String function, String pattern) {
    Line line = first(function, "call .*" + pattern);
    return new Site(file.toString(), line.address() + line.length() - 1);
  }

  /** The start of the first instruction whose text holds the pattern. */
  public Site instruction(String function, String pattern) {
    return new Site(file.toString(), first(function, pattern).address());
  }

  private Line first(String function, String pattern) {
    Pattern wanted = Pattern.compile(pattern);
    return functions.get(function).stream()
        .filter(line -> wanted.matcher(line.text()).find())
        .findFirst()
        .orElseThrow(() -> new AssertionError("no " + pattern + " in " + functions.get(function)));
  }
}
