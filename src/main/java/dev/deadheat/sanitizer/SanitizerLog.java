package dev.deadheat.sanitizer;

import dev.deadheat.model.plan.Site;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the warnings of ThreadSanitizer and AddressSanitizer, and says how they must be written.
 */
public final class SanitizerLog {
  /** A warning before its frames are named. */
  record Entry(String tool, String kind, List<List<Site>> stacks) {}

  private static final Pattern HEADING =
      Pattern.compile(
          "(?:WARNING|ERROR): (\\w+Sanitizer): (?:attempting )?(.+?)(?: \\(.*| on .*|:.*)?$");
  private static final Pattern FRAME = Pattern.compile("#(\\d+) 0x(\\p{XDigit}{1,16}) (.*)");
  private static final int MOST_STACKS = 2;

  private SanitizerLog() {}

  /** The variables that send warnings to files in the folder. The user's own options stay. */
  public static Map<String, String> variables(Path folder, Map<String, String> users) {
    Map<String, String> variables = new HashMap<>();
    for (String name : List.of("TSAN_OPTIONS", "ASAN_OPTIONS")) {
      String own = users.getOrDefault(name, "");
      // Names are slow to find, and only suppressions need them. The leak check cannot be traced.
      variables.put(
          name,
          "%s symbolize=%d detect_leaks=0 atexit_sleep_ms=0 color=never log_path=\"%s\" stack_trace_format=\"#%%n %%o %%m\""
              .formatted(own, own.contains("suppressions") ? 1 : 0, folder.resolve("log")));
    }
    return variables;
  }

  static List<Entry> parse(List<String> lines) {
    List<Entry> entries = new ArrayList<>();
    List<Site> stack = new ArrayList<>();
    for (String line : lines) {
      Matcher heading = HEADING.matcher(line);
      Matcher frame = FRAME.matcher(line.strip());
      if (heading.find()) {
        entries.add(new Entry(heading.group(1), heading.group(2), new ArrayList<>()));
      } else if (frame.matches() && !entries.isEmpty()) {
        if (frame.group(1).equals("0")) {
          stack = new ArrayList<>();
          if (entries.getLast().stacks().size() < MOST_STACKS) {
            entries.getLast().stacks().add(stack);
          }
        }
        Site site = new Site(frame.group(3), Long.parseUnsignedLong(frame.group(2), 16));
        // With names, an address comes once for each function that was inlined at it.
        if (stack.isEmpty() || !stack.getLast().equals(site)) {
          stack.add(site);
        }
      }
    }
    return entries;
  }
}
