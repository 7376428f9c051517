package dev.deadheat.suite.cases;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.runner.process.Executable;
import dev.deadheat.runner.process.Program;
import dev.deadheat.runner.process.PytestPlugin;
import dev.deadheat.suite.TestList;
import dev.deadheat.suite.TestList.Member;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Makes a test of each case of a program. The whole is a test too, which shows races between cases,
 * or with a thread that an earlier one left running.
 */
public final class Cases {
  private static final List<Framework> FRAMEWORKS =
      List.of(new Googletest(), new Catch2(2), new Catch2(3), new Doctest(), new Libtest());

  /** Linux takes no argument or variable of 128 KB. */
  private static final int LONGEST_CHOICE = 100_000;

  private record Whole(Framework framework, Launch launch, boolean runsAlone) {}

  private final Map<String, Optional<Framework>> frameworks = new HashMap<>();
  private final Lister lister;

  public Cases(Supervisor supervisor) {
    lister = new Lister(supervisor);
  }

  /** For the user's own command. Empty unless that is pytest, or a program with several cases. */
  public Optional<TestList> of(Launch launch) {
    if (PytestPlugin.serves(launch)) {
      return Optional.of(PytestCases.list(launch, lister.supervisor()).tests());
    }
    return frameworkOf(launch)
        .map(_ -> split(Member.given(launch.named(nameOfWhole(launch)), false), ""))
        .filter(members -> members.size() > 1)
        .map(members -> new TestList(members, List.of()));
  }

  /** Adds the cases of tests that are whole programs, and the wholes of those that are cases. */
  public List<Member> expand(List<Member> tests) {
    List<Member> members = new ArrayList<>();
    Map<Whole, List<String>> casesOfWhole = new LinkedHashMap<>();
    for (Member test : tests) {
      Launch launch = test.launch();
      Framework framework = frameworkOf(launch).orElse(null);
      String sole = framework == null ? null : framework.soleCase(launch).orElse(null);
      if (framework == null || sole == null) {
        members.addAll(split(test, test.name() + ": "));
        continue;
      }
      members.add(Member.given(framework.steadied(launch), test.runsAlone()));
      if (holdsForParts(launch.test().passRule())) {
        Launch bare = framework.choosing(launch.named(nameOfWhole(launch)), List.of());
        casesOfWhole
            .computeIfAbsent(new Whole(framework, bare, test.runsAlone()), _ -> new ArrayList<>())
            .add(sole);
      }
    }
    Map<String, Integer> uses = new HashMap<>();
    casesOfWhole.forEach(
        (whole, cases) -> {
          if (cases.size() > 1 && String.join(",", cases).length() <= LONGEST_CHOICE) {
            Launch launch =
                whole
                    .framework()
                    .steadied(whole.framework().choosing(whole.launch(), cases))
                    .named(TestList.numbered(nameOfWhole(whole.launch()), uses));
            members.add(new Member(launch, true, null, whole.runsAlone(), 1));
          }
        });
    return members;
  }

  /**
   * For a program whose cases are the tests that its runner knows. So a lone case stands for the
   * whole, and a program with none gives nothing.
   */
  public List<Member> casesAndWhole(Launch launch, String prefix) {
    Framework framework = frameworkOf(launch).orElse(null);
    if (framework == null) {
      return List.of(Member.given(launch, false));
    }
    List<String> names = framework.list(launch, lister);
    String whole = names.size() > 1 ? launch.test().name() + " (whole)" : null;
    List<Member> members = new ArrayList<>();
    for (String name : names) {
      Launch one = framework.choosing(launch, List.of(name)).named(prefix + name);
      members.add(new Member(one, false, whole, false, framework.baseThreads()));
    }
    if (whole != null) {
      members.add(new Member(launch.named(whole), true, null, false, 1));
    }
    return members;
  }

  /** Its cases, if it has several, and then itself. */
  private List<Member> split(Member test, String prefix) {
    Framework framework = frameworkOf(test.launch()).orElse(null);
    if (framework == null) {
      return List.of(test);
    }
    Launch whole = framework.steadied(test.launch());
    Launch part =
        holdsForParts(whole.test().passRule())
            ? whole
            : whole.as(whole.test().passingBy(PassRule.PLAIN));
    List<String> names = framework.list(whole, lister).stream().distinct().toList();
    List<Member> members = new ArrayList<>();
    for (String name : names.size() < 2 ? List.<String>of() : names) {
      Launch one = framework.choosing(part, List.of(name)).named(prefix + name);
      members.add(new Member(one, true, test.name(), test.runsAlone(), framework.baseThreads()));
    }
    members.add(Member.given(whole, test.runsAlone()));
    return members;
  }

  /** For a replay that is given another program, or another command. */
  public static Launch keepingCases(Launch launch) {
    return launch.command().size() == 1
        ? launch.selecting(launch.command(), launch.test().selection())
        : Googletest.keepingCases(launch);
  }

  private static String nameOfWhole(Launch launch) {
    return Path.of(Executable.of(launch, "")).getFileName() + " (whole)";
  }

  /** That the whole must fail, or must print something, says nothing of each case. */
  private static boolean holdsForParts(PassRule rule) {
    return !rule.isInverted() && rule.required().isEmpty();
  }

  /** Behind a wrapper, only googletest's variables are sure to reach the program. */
  private Optional<Framework> frameworkOf(Launch launch) {
    try {
      String program = Executable.of(launch, "");
      boolean isDirect =
          program.equals(Program.realPath(launch.command().getFirst(), launch.directory()));
      return frameworks
          .computeIfAbsent(program, _ -> frameworkIn(Path.of(program)))
          .filter(framework -> isDirect || framework instanceof Googletest);
    } catch (BadInputException _) {
      // Its hunt will say what is wrong with it.
      return Optional.empty();
    }
  }

  private static Optional<Framework> frameworkIn(Path program) {
    if (!ElfFile.isElf(program)) {
      return Optional.empty();
    }
    ElfFile file = ElfFile.open(program);
    String constants = file.textOf(".rodata");
    return FRAMEWORKS.stream().filter(each -> each.isIn(file.needed(), constants)).findFirst();
  }
}
