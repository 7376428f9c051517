package dev.deadheat.runner.ptrace;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One case of point-rules/cases.txt, whose header describes the notation. */
record PointCase(
    String title,
    List<String> targets,
    List<Chain> chains,
    List<Event> events,
    List<String> states) {
  /** As in point-rules/driver.h. */
  static final int THREADS = 5;

  private static final int NAME_OF_THREAD_0 = 100;

  /** The words of a point or an event. An option is a word and the value after it. */
  record Words(List<String> all) {
    static Words of(String text) {
      return new Words(List.of(text.strip().split(" +", -1)));
    }

    String option(String name, String absent) {
      return all.contains(name) ? all.get(all.indexOf(name) + 1) : absent;
    }

    int number(String name) {
      return Integer.parseInt(option(name, "0"));
    }

    List<Site> sites(String name) {
      return option(name, "").chars().mapToObj(PointCase::site).toList();
    }
  }

  sealed interface Event {}

  /** In the order of the driver's {@code kinds}. */
  enum Kind {
    WRITE,
    LOCK,
    WAIT
  }

  record Arrival(int thread, Site site, Kind kind, int address, List<Site> callers)
      implements Event {}

  record Pass(int thread) implements Event {}

  record GiveUp(boolean wholeChain) implements Event {}

  static List<PointCase> parse(String table) {
    List<PointCase> cases = new ArrayList<>();
    for (String line : table.lines().filter(it -> !it.isBlank() && !it.startsWith("#")).toList()) {
      String[] parts = line.split(" ", 2);
      switch (parts[0]) {
        case "=" -> cases.add(empty(parts[1]));
        case "only" -> cases.getLast().targets.retainAll(Words.of(parts[1]).all());
        case "chain" -> cases.getLast().chains.add(chain(parts[1]));
        default -> {
          String[] sides = line.split("->", 2);
          cases.getLast().events.add(event(sides[0]));
          cases.getLast().states.add(sides[1].strip());
        }
      }
    }
    return cases;
  }

  static PointCase empty(String title) {
    List<String> targets = new ArrayList<>(List.of("probe", "plugin", "ptrace"));
    return new PointCase(title, targets, new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
  }

  static Chain chain(String text) {
    return new Chain(Stream.of(text.split(",", -1)).map(Words::of).map(PointCase::point).toList());
  }

  private static Point point(Words words) {
    Set<Point.Flag> flags =
        Stream.of(Point.Flag.values())
            .filter(flag -> words.all().contains(flag.label()))
            .collect(Collectors.toSet());
    int thread = words.number("by");
    return new Point(
        site(words.all().getFirst().charAt(0)),
        words.sites("from"),
        thread == 0 ? null : name(thread),
        words.number("nth"),
        flags,
        Choice.numbered(words.number("chooses")));
  }

  static Event event(String text) {
    Words words = Words.of(text);
    List<String> all = words.all();
    if (all.equals(List.of("idle")) || all.equals(List.of("busy"))) {
      return new GiveUp(all.contains("busy"));
    }
    int thread = Integer.parseInt(all.getFirst());
    Kind kind = all.contains("locks") ? Kind.LOCK : all.contains("waits") ? Kind.WAIT : Kind.WRITE;
    return all.contains("passes")
        ? new Pass(thread)
        : new Arrival(
            thread, words.sites("at").getFirst(), kind, words.number("on"), words.sites("from"));
  }

  private static Site site(int letter) {
    return new Site("program", letter - 'A' + 1);
  }

  static ThreadName name(int thread) {
    return new ThreadName(Integer.toString(NAME_OF_THREAD_0 + thread));
  }

  /** What point-rules/driver.h reads. */
  String driverInput() {
    List<Object> words = new ArrayList<>();
    words.add(chains.stream().mapToInt(chain -> chain.points().size()).sum());
    for (int chain = 0; chain < chains.size(); chain++) {
      for (Point point : chains.get(chain).points()) {
        ThreadName thread = point.thread();
        Choice choice = point.choice();
        words.addAll(List.of(chain, point.site().offset(), thread == null ? 0 : thread.path()));
        words.add(point.nth());
        words.add(point.flags().stream().mapToInt(flag -> 1 << numberOf(flag)).sum());
        words.add(choice == null ? 0 : choice.number());
        addCallers(words, point.callers());
      }
    }
    for (Event event : events) {
      switch (event) {
        case Arrival(int thread, Site site, Kind kind, int address, List<Site> callers) -> {
          words.addAll(List.of("a", thread, site.offset(), numberOf(kind), address));
          addCallers(words, callers);
        }
        case Pass(int thread) -> words.addAll(List.of("p", thread));
        case GiveUp(boolean wholeChain) -> words.add(wholeChain ? "b" : "i");
      }
    }
    return words.stream().map(Object::toString).collect(Collectors.joining(" "));
  }

  @SuppressWarnings("EnumOrdinal") // both enums are in the C's order
  private static int numberOf(Enum<?> constant) {
    return constant.ordinal();
  }

  private static void addCallers(List<Object> words, List<Site> callers) {
    words.add(callers.size());
    callers.forEach(caller -> words.add(caller.offset()));
  }

  @Override
  public String toString() {
    return title;
  }
}
