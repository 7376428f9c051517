package dev.deadheat.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Fingerprints;
import dev.deadheat.model.finding.SearchState;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.LoadedModule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What --resume goes on from. Only one hunt at a time can have it open. */
public final class CampaignFolder implements AutoCloseable {
  private static final String NAME = "campaign-state";
  private static final String STATE = "state.json";
  private static final String CALLS = "calls.bin";
  private static final String QUEUE = "queue";
  private static final String TESTS = "tests";
  private static final int LONGEST_NAME = 60;

  /** A campaign that ran this long is set aside by a new hunt, and not replaced. */
  private static final Duration WORTH_KEEPING = Duration.ofMinutes(1);

  private final Path out;
  private final Path path;
  private final FileChannel lock;
  private final Launch launch;
  private final @Nullable CampaignFile earlier;
  private final CallJournal calls;
  private @Nullable Path setAside;
  private boolean isOurs;
  private int savedInputs;

  private CampaignFolder(
      Path out, FileChannel lock, Launch launch, @Nullable CampaignFile earlier) {
    this.out = out;
    this.path = out.resolve(NAME);
    this.lock = lock;
    this.launch = launch;
    this.earlier = earlier;
    calls = new CallJournal(path.resolve(CALLS), earlier != null);
    isOurs = earlier != null;
    savedInputs = earlierState().inputs().size();
  }

  /**
   * Changes nothing that is in the folder already.
   *
   * @throws BadInputException if another hunt has it, or it cannot be resumed for this launch
   */
  public static CampaignFolder open(Path out, Launch launch, boolean resumes) {
    Path path = out.resolve(NAME);
    if (resumes && !holdsCampaign(out)) {
      throw new BadInputException(
          out + " holds no campaign to resume. Name its folder with --out, or leave out --resume.");
    }
    try {
      FileChannel lock =
          FileChannel.open(
              Files.createDirectories(path).resolve("lock"),
              StandardOpenOption.CREATE,
              StandardOpenOption.WRITE);
      try {
        // The kernel lets go of it when the process ends, in whatever way.
        if (lock.tryLock() == null) {
          throw new BadInputException(
              "another hunt is using "
                  + out
                  + ". Wait for it, or choose another folder with --out.");
        }
        return new CampaignFolder(
            out, lock, launch, resumes ? checked(read(path), launch, out) : null);
      } catch (BadInputException refusal) {
        lock.close();
        throw refusal;
      }
    } catch (IOException e) {
      throw OutFolder.unwritable(out, e);
    }
  }

  public static boolean holdsCampaign(Path out) {
    return Files.exists(out.resolve(NAME, STATE));
  }

  /** Whether the last hunt in the folder was one of a suite. */
  public static boolean holdsSuite(Path out) {
    return !holdsCampaign(out) && Files.isDirectory(out.resolve(NAME, TESTS));
  }

  /** Where one test of a suite has its own report and campaign. */
  public static Path ofTest(Path out, String name) {
    String readable = name.replaceAll("\\W+", "-");
    return out.resolve(
        NAME,
        TESTS,
        readable.substring(0, Math.min(readable.length(), LONGEST_NAME))
            + "-"
            + UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString().substring(24));
  }

  private static CampaignFile read(Path path) {
    try {
      return CampaignFile.decode(Json.read(path.resolve(STATE)), number -> readInput(path, number));
    } catch (IllegalArgumentException | UncheckedIOException | IOException e) {
      String cause = e instanceof JacksonException ? "it is not valid JSON" : e.getMessage();
      throw new BadInputException(
          "%s is damaged: %s. Its report still holds; hunt anew with another --out."
              .formatted(path, cause),
          e);
    }
  }

  private static Input readInput(Path path, int number) {
    try {
      return new Input(Files.readAllBytes(inputFile(path, number)));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + inputFile(path, number), e);
    }
  }

  private static Path inputFile(Path path, int number) {
    return path.resolve(QUEUE, String.format(Locale.ROOT, "%06d", number));
  }

  /** What a campaign has learnt is tied to addresses in its code. */
  private static CampaignFile checked(CampaignFile saved, Launch launch, Path out) {
    List<String> changes = new ArrayList<>();
    if (!saved.program().equals(fingerprint(launch.command().getFirst()))) {
      changes.add("the program");
    }
    saved.libraries().entrySet().stream()
        .filter(library -> !library.getValue().equals(fingerprint(library.getKey())))
        .forEach(library -> changes.add(library.getKey()));
    if (!saved.arguments().equals(arguments(launch))) {
      changes.add("the arguments, which were " + saved.arguments());
    }
    if (!saved.standardInput().equals(standardInput(launch))) {
      changes.add("standard input or the use of --inputs");
    }
    if (changes.isEmpty()) {
      return saved;
    }
    throw new BadInputException(
        "cannot resume %s, because this has changed: %s. Resume with what it began with, or hunt anew with another --out."
            .formatted(out, String.join("; ", changes)));
  }

  private static String fingerprint(String file) {
    return Fingerprints.of(Path.of(file)).orElse("unreadable");
  }

  private static List<String> arguments(Launch launch) {
    return launch.command().subList(1, launch.command().size());
  }

  private static String standardInput(Launch launch) {
    Path input = launch.input();
    return launch.isFuzzed() ? "fuzzed" : input == null ? "none" : fingerprint(input.toString());
  }

  public boolean isResumed() {
    return earlier != null;
  }

  public Optional<VirtualEnvironment> earlierEnvironment() {
    return Optional.ofNullable(earlier).map(CampaignFile::virtualEnvironment);
  }

  public SearchState earlierState() {
    return earlier == null ? SearchState.NONE : earlier.state();
  }

  public CallJournal calls() {
    return calls;
  }

  /** Where an earlier campaign went to make room for this one. */
  public Optional<Path> setAside() {
    return Optional.ofNullable(setAside);
  }

  /** Clears away an earlier campaign, before its report is replaced. */
  public void takeOver() {
    if (isOurs) {
      return;
    }
    try {
      long milliseconds = Json.readIfValid(path.resolve(STATE)).path("milliseconds").asLong();
      if (milliseconds >= WORTH_KEEPING.toMillis()) {
        moveAside();
      }
      Files.deleteIfExists(path.resolve(STATE));
      Files.deleteIfExists(path.resolve(CALLS));
      for (int number = 0; Files.deleteIfExists(inputFile(path, number)); ) {
        number++;
      }
      isOurs = true;
    } catch (IOException e) {
      throw OutFolder.unwritable(out, e);
    }
  }

  private void moveAside() throws IOException {
    Path aside = path.resolve("earlier-1");
    for (int number = 2; Files.exists(aside); number++) {
      aside = path.resolve("earlier-" + number);
    }
    setAside = Files.createDirectory(aside);
    if (Files.exists(SavedReport.fileIn(out))) {
      Files.copy(SavedReport.fileIn(out), SavedReport.fileIn(aside));
    }
    for (String name : List.of(STATE, CALLS, QUEUE)) {
      if (Files.exists(path.resolve(name))) {
        Files.move(path.resolve(name), aside.resolve(name));
      }
    }
  }

  /** The state comes last, so it never names what is not there. */
  public void save(
      SearchState state,
      VirtualEnvironment virtualEnvironment,
      List<LoadedModule> modules,
      Duration elapsed) {
    String program = fingerprint(launch.command().getFirst());
    Map<String, String> libraries = new LinkedHashMap<>();
    modules.stream()
        .filter(LoadedModule::isInstrumented)
        .forEach(module -> libraries.put(module.path(), fingerprint(module.path())));
    libraries.values().remove(program);
    CampaignFile file =
        new CampaignFile(
            program,
            arguments(launch),
            standardInput(launch),
            libraries,
            virtualEnvironment,
            elapsed,
            state);
    try {
      for (; savedInputs < state.inputs().size(); savedInputs++) {
        Files.createDirectories(path.resolve(QUEUE));
        OutFolder.write(inputFile(path, savedInputs), state.inputs().get(savedInputs).bytes());
      }
      calls.save();
      OutFolder.write(path.resolve(STATE), file.encode());
    } catch (IOException e) {
      throw OutFolder.unwritable(out, e);
    }
  }

  @Override
  public void close() {
    try {
      lock.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
