package dev.deadheat.model.identity;

import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Finds the place of what a thread does. */
final class Places {
  private static final Pattern ADDRESS = Pattern.compile("\\+0x\\p{XDigit}+$");
  private static final Pattern LAYOUT = Pattern.compile("//.*|/\\*.*?(\\*/|$)|\\s+");
  private static final Pattern ON_LOCK = Pattern.compile("\\block\\b");
  private static final Pattern NAMES_LOCK = Pattern.compile("(?<![bc])lock|Lock");

  private final Code code;

  Places(Code code) {
    this.code = code;
  }

  /** Whether it is such as {@code app+0x1149}, for want of a symbol. */
  static boolean isAddress(String name) {
    return ADDRESS.matcher(name).find();
  }

  /** The function and the text of the line. */
  Place of(Activity activity) {
    return at(fromPlace(activity));
  }

  /** The outermost function of the program's own. */
  Place routineOf(Activity activity) {
    List<Frame> stack = activity.stack();
    int index = stack.size() - 1;
    boolean hasSource = activity.place().isOwnSource();
    while (hasSource && !stack.get(index).isOwnSource()) {
      index--;
    }
    return at(stack.subList(index, stack.size())).wholeFunction();
  }

  boolean isOnLock(Activity activity) {
    return ON_LOCK.matcher(activity.action()).find()
        || (activity.action().startsWith("has yet")
            && of(activity).code().stream().anyMatch(NAMES_LOCK.asPredicate()));
  }

  /** A function that does no more than lock serves many locks, so its caller is added. */
  Place ofWait(Activity activity) {
    List<Frame> stack = fromPlace(activity);
    Place place = at(stack);
    boolean endsFunction =
        code.line(stack.getFirst())
            .filter(line -> bare(line.text()).endsWith("}") || bare(line.after()).equals("}"))
            .isPresent();
    if (!endsFunction || !isOnLock(activity) || stack.size() < 2 || !stack.get(1).isOwnSource()) {
      return place;
    }
    Place caller = at(stack.subList(1, stack.size()));
    List<String> more = new ArrayList<>(List.of(FunctionNames.unqualified(caller.function())));
    more.addAll(caller.code());
    return refined(place, more);
  }

  /** The lines that take one lock all look alike, so the nearest line that it guards is added. */
  Place ofLocking(Activity activity) {
    Place place = ofWait(activity);
    boolean releases = place.code().stream().anyMatch(text -> text.contains("nlock"));
    return place.code().size() > 1
        ? place
        : refined(
            place,
            code.line(activity.place()).stream()
                .map(line -> bare(releases ? line.before() : line.after()))
                .filter(text -> !text.isEmpty())
                .toList());
  }

  private static Place refined(Place place, List<String> more) {
    List<String> all = new ArrayList<>(place.code());
    if (place.hasCode()) {
      all.addAll(more);
    }
    return new Place(place.function(), List.copyOf(all), place.address(), place.mayBeMisnamed());
  }

  private static List<Frame> fromPlace(Activity activity) {
    List<Frame> stack = activity.stack();
    return stack.isEmpty()
        ? List.of(activity.place())
        : stack.subList(stack.indexOf(activity.place()), stack.size());
  }

  private Place at(List<Frame> stack) {
    Frame frame = stack.getFirst();
    if (isAddress(frame.function())) {
      return code.unnamed(frame)
          .orElse(new Place(frame.function(), List.of(), frame.function(), false));
    }
    List<String> text =
        code.line(frame).map(Anchor.Line::text).map(Places::bare).stream()
            .filter(line -> !line.isEmpty())
            .toList();
    return new Place(FunctionNames.of(stack), text, null, FunctionNames.mayBeMisnamed(stack));
  }

  private static String bare(String line) {
    return LAYOUT.matcher(line).replaceAll("");
  }
}
