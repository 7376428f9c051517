package dev.deadheat.sanitizer;

import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Site;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the frames of ThreadSanitizer's stacks, such as {@code f(int) /a/b.c:9:3 (app+0x12ab)}. */
final class TsanFrames {
  private static final Pattern MODULE =
      Pattern.compile(
          "\\((?:[^()]*/)?([^()/]+)\\+0x(\\p{XDigit}{1,15})\\)(?: \\(BuildId: \\p{XDigit}+\\))?");
  private static final Pattern ADDRESS = Pattern.compile("^0x\\p{XDigit}+ +(in )?");
  private static final Pattern LINE = Pattern.compile(":(\\d{1,9})(?::\\d+)?$");
  private static final Pattern START_OF_PATH = Pattern.compile(" \\.{0,2}/");
  private static final Set<String> UNKNOWN = Set.of("", "<null>", "??");

  private static final Pattern RUNTIME_FILE =
      Pattern.compile("libsanitizer/|compiler-rt/|(^|/)lib(clang_rt\\.)?tsan[.-]");

  /** clang links its runtime into the program, where only their names give these away. */
  private static final Pattern INTERCEPTOR =
      Pattern.compile(
          String.join(
              "|",
              "(__tsan|_?__interceptor_|__sanitizer|pthread_|operator (new|delete)).*",
              "mem(cpy|move|set|cmp|chr)|bcmp|str(n?(cpy|cmp|cat|len)|r?chr|dup|str)",
              "free|realloc|p?(read|write)|recv|send|close|v?sn?printf"));

  private final Function<Site, List<Frame>> names;

  /** {@code names} gives the frames at an offset in the log's build, or none. */
  TsanFrames(Function<Site, List<Frame>> names) {
    this.names = names;
  }

  /** A frame with no name has an empty function. */
  Optional<Frame> placeOf(List<String> stack) {
    List<Frame> frames =
        stack.stream()
            .flatMap(text -> parse(text).stream())
            .dropWhile(TsanFrames::isRuntime)
            .toList();
    return frames.isEmpty() ? Optional.empty() : Optional.of(Frame.placeIn(frames));
  }

  private List<Frame> parse(String text) {
    MatchResult module = MODULE.matcher(text).results().reduce((_, last) -> last).orElse(null);
    String named = (module == null ? text : text.substring(0, module.start())).strip();
    Frame frame = frameOf(ADDRESS.matcher(named + " ").replaceFirst("").strip());
    if (module == null) {
      return List.of(frame);
    }
    List<Frame> found =
        frame.line() > 0
            ? List.of()
            : names.apply(new Site(module.group(1), Long.parseLong(module.group(2), 16)));
    return (found.isEmpty() ? List.of(frame) : found)
        .stream().map(each -> each.in(module.group(1))).toList();
  }

  /** Both a function and a path may hold spaces. */
  private static Frame frameOf(String text) {
    Matcher path = START_OF_PATH.matcher(text);
    int split = path.find() ? path.start() : text.lastIndexOf(' ');
    String function = split < 0 ? text : text.substring(0, split);
    String place = split < 0 ? "" : text.substring(split + 1);
    Matcher line = LINE.matcher(place);
    int number = line.find() ? Integer.parseInt(line.group(1)) : 0;
    return new Frame(
        UNKNOWN.contains(function) ? "" : function,
        number == 0 ? null : place.substring(0, line.start()),
        number);
  }

  private static boolean isRuntime(Frame frame) {
    return Stream.of(frame.file(), frame.module())
            .anyMatch(path -> path != null && RUNTIME_FILE.matcher(path).find())
        || (frame.file() == null && INTERCEPTOR.matcher(frame.function()).matches());
  }
}
