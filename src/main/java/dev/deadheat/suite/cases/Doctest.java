package dev.deadheat.suite.cases;

import dev.deadheat.model.launch.Launch;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Its options have the prefix {@code dt-}, since a program may have turned off those without. */
final class Doctest implements Framework {
  private static final Pattern CHOICE =
      Pattern.compile("-*(dt-)?(test-case|tc|first|f|last|l)=.*", Pattern.DOTALL);
  private static final Pattern ONE_CASE = Pattern.compile("--test-case=[^*?,\\\\]+");

  /** The names stand between two of these. */
  private static final String RULE = "=".repeat(79);

  @Override
  public boolean isIn(List<String> libraries, String constants) {
    return constants.contains("dt-list-test-cases");
  }

  @Override
  public List<String> list(Launch launch, Lister lister) {
    return lister
        .run(launch, "--dt-list-test-cases", "--dt-no-colors")
        .out()
        .lines()
        .dropWhile(line -> !line.equals(RULE))
        .skip(1)
        .takeWhile(line -> !line.equals(RULE))
        .toList();
  }

  @Override
  public Optional<String> soleCase(Launch launch) {
    return Optional.of(launch.command().getLast())
        .filter(word -> launch.command().size() == 2 && ONE_CASE.matcher(word).matches())
        .map(word -> word.split("=", 2)[1]);
  }

  /** Not every version can quote a comma, so the wildcard for one character stands in. */
  @Override
  public Launch choosing(Launch launch, List<String> cases) {
    String filter =
        cases.stream()
            .map(name -> name.replaceAll("[,*\\\\]", "?"))
            .collect(Collectors.joining(","));
    return launch.selecting(
        launch.command().stream().filter(CHOICE.asMatchPredicate().negate()).toList(),
        List.of("--dt-test-case=" + filter));
  }
}
