package dev.deadheat.suite.runners;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.os.Scratch;
import dev.deadheat.os.Subprocess;
import dev.deadheat.suite.TestList;
import dev.deadheat.suite.cases.Cases;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The tests of a Cargo package or workspace. Cargo starts each test program through a runner that
 * only notes its folder and its environment.
 */
public final class Cargo implements TestRunner {
  private static final Tool CARGO = new Tool("cargo", "Install Rust (apt-get install cargo)");
  private static final Pattern TARGET_OPTION =
      Pattern.compile("--(lib|all-targets|(bin|test|example|bench)(s|es|=.*)?)");

  /** It is given the file to append to, and the program. An empty word ends each record. */
  private static final String RECORDER =
      "{ printf '%s\\0%s\\0' \"$1\" \"$PWD\"; env -0; printf '\\0'; } >>\"$0\"";

  private static final Set<String> OF_SHELL = Set.of("PWD", "OLDPWD", "SHLVL", "_");

  private final List<String> options;
  private final List<String> filters;
  private final List<Launch> programs = new ArrayList<>();

  /** {@code options} are those of cargo test, and {@code filters} those of its programs. */
  public Cargo(List<String> options, List<String> filters) {
    this.options = options;
    this.filters = filters;
  }

  @Override
  public boolean isOf(Path folder) {
    return Files.exists(folder.resolve("Cargo.toml"));
  }

  @Override
  public List<String> command(Path folder) {
    Path manifest = folder.toAbsolutePath().normalize().resolve("Cargo.toml");
    return List.of("cargo", "test", "--manifest-path", manifest.toString());
  }

  @Override
  public void build(Path folder, Supervisor supervisor) {
    if (options.contains("--doc")) {
      throw new BadInputException(
          "a doctest cannot be hunted, because rustdoc builds it anew for each run. Move it into a"
              + " #[test] function.");
    }
    try (Scratch scratch = Scratch.onDisk()) {
      Path record = Files.createFile(scratch.path().resolve("started"));
      Subprocess cargo = CARGO.run(arguments(record), folder, "the build", supervisor);
      if (cargo.status() != 0) {
        String errors =
            cargo
                .err()
                .lines()
                .dropWhile(line -> !line.startsWith("error"))
                .limit(10)
                .collect(Collectors.joining("\n"));
        throw new BadInputException(
            "the build fails. See that cargo test --no-run works there.\n"
                + (errors.isEmpty() ? cargo.lastWords() : errors));
      }
      Map<String, String> names = namesOfPrograms(cargo.out());
      Map<String, Integer> uses = new HashMap<>();
      for (String each : new String(Files.readAllBytes(record), UTF_8).split("\0\0", -1)) {
        if (!each.isEmpty()) {
          List<String> words = List.of(each.split("\0", -1));
          String name =
              TestList.numbered(names.getOrDefault(words.getFirst(), words.getFirst()), uses);
          programs.add(launchOf(words).named(name));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<String> arguments(Path record) throws IOException {
    // An array of JSON strings is one of TOML too.
    String runner =
        new ObjectMapper()
            .writeValueAsString(List.of("/bin/sh", "-c", RECORDER, record.toString()));
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "test",
                "--message-format=json-render-diagnostics",
                "--color=never",
                "--config=target.x86_64-unknown-linux-gnu.runner=" + runner));
    if (options.stream().noneMatch(TARGET_OPTION.asMatchPredicate())) {
      arguments.add("--tests");
    }
    arguments.addAll(options);
    return arguments;
  }

  private static Map<String, String> namesOfPrograms(String messages) throws IOException {
    Map<String, String> names = new HashMap<>();
    ObjectMapper json = new ObjectMapper();
    for (String line :
        messages.lines().filter(each -> each.contains("\"executable\":\"")).toList()) {
      JsonNode artifact = json.readTree(line);
      names.put(artifact.path("executable").asText(), artifact.at("/target/name").asText());
    }
    return names;
  }

  /** From the program, its folder, and its variables. */
  private Launch launchOf(List<String> words) {
    Map<String, String> variables = new HashMap<>();
    for (String setting : words.subList(2, words.size())) {
      String[] parts = setting.split("=", 2);
      variables.put(parts[0], parts[parts.length - 1]);
    }
    return Launch.ofTest(
        Stream.concat(Stream.of(words.getFirst()), filters.stream()).toList(),
        Path.of(words.get(1)),
        List.of(),
        TestSetting.NONE.changing(Tool.changesIn(variables, OF_SHELL)));
  }

  @Override
  public TestList list(Path folder, List<String> modules, Supervisor supervisor) {
    Cases cases = new Cases(supervisor);
    List<TestList.Member> members = new ArrayList<>();
    for (Launch program : programs) {
      Launch launch =
          Launch.ofTest(program.command(), program.directory(), modules, program.test());
      members.addAll(cases.casesAndWhole(launch, program.test().name() + ": "));
    }
    if (members.isEmpty()) {
      throw new BadInputException(
          "cargo lists no test in %s. See what cargo test --tests -- --list gives with the same filters. Doctests are not hunted."
              .formatted(folder));
    }
    return new TestList(members, List.of());
  }
}
