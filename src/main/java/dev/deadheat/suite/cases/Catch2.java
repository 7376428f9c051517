package dev.deadheat.suite.cases;

import dev.deadheat.model.launch.Launch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Catch2 2 or 3, which differ in how they list. */
record Catch2(int version) implements Framework {
  private static final String LISTING_OF_2 = "--list-test-names-only";
  private static final String SEED = "--rng-seed";

  /** These options, with their values, choose cases as a test spec does. */
  private static final Set<String> CHOOSING =
      Set.of("-f", "--input-file", "--shard-count", "--shard-index");

  private static final Pattern OPERATORS = Pattern.compile("[\\\\,\\[\\]\"~]|^-|(?<=exclude):");
  private static final Pattern ONE_CASE = Pattern.compile("([^\\\\,\\[\\]\"~*]|\\\\.)++");

  @Override
  public boolean isIn(List<String> libraries, String constants) {
    return version == 2
        ? constants.contains(LISTING_OF_2)
        : libraries.stream().anyMatch(name -> name.startsWith("libCatch2"))
            || constants.contains("--list-listeners");
  }

  /** Catch2 3 draws its seed from the processor, and may shuffle its cases with it. */
  @Override
  public Launch steadied(Launch launch) {
    List<String> command = new ArrayList<>(launch.command());
    if (version > 2 && command.stream().noneMatch(word -> word.startsWith(SEED))) {
      command.addAll(List.of(SEED, "1"));
    }
    return launch.startedAs(command, launch.directory());
  }

  @Override
  public List<String> list(Launch launch, Lister lister) {
    String listing =
        (version == 2
                ? lister.run(launch, LISTING_OF_2)
                : lister.run(launch, "--list-tests", "--verbosity", "quiet", "--order", "decl"))
            .out();
    return listing
        .lines()
        .filter(line -> !line.isBlank())
        .map(line -> line.startsWith("\"#") ? line.substring(1, line.length() - 1) : line)
        .toList();
  }

  @Override
  public Optional<String> soleCase(Launch launch) {
    List<String> command = launch.command();
    return Optional.of(command.getLast())
        .filter(spec -> command.size() == 2 && isChoice(command, 1))
        .filter(ONE_CASE.asMatchPredicate())
        .map(spec -> spec.replaceAll("\\\\(.)", "$1"));
  }

  @Override
  public Launch choosing(Launch launch, List<String> cases) {
    List<String> command = launch.command();
    List<String> kept =
        IntStream.range(0, command.size())
            .filter(index -> !isChoice(command, index))
            .mapToObj(command::get)
            .toList();
    String spec =
        cases.stream()
            .map(name -> OPERATORS.matcher(name).replaceAll("\\\\$0"))
            .collect(Collectors.joining(","));
    return launch.selecting(kept, List.of(spec));
  }

  /** A word after an option may be its value, and stays. If it is a spec, both must match. */
  private static boolean isChoice(List<String> command, int index) {
    String word = command.get(index);
    return index > 0
        && (CHOOSING.contains(word.split("=", 2)[0])
            || CHOOSING.contains(command.get(index - 1))
            || (!word.startsWith("-") && !isOptionWithValue(command.get(index - 1))));
  }

  private static boolean isOptionWithValue(String word) {
    return word.startsWith("-") && !word.contains("=");
  }
}
