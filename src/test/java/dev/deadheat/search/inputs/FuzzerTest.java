package dev.deadheat.search.inputs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.run.FeedbackSink;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

/** The programs here are functions of their input that tell a sink what a probe would. */
class FuzzerTest {
  private static final Input HELLO = text("hello world, and good morning");

  private interface Program {
    /** Returns whether the input reached the goal. */
    boolean run(byte[] input, FeedbackSink sink);
  }

  private static Input text(String text) {
    return new Input(text.getBytes(ISO_8859_1));
  }

  private static Outcome outcome(Outcome.Ending ending, long steps) {
    return new Outcome(
        ending,
        0,
        null,
        List.of(),
        List.of(),
        new Outcome.Tally(
            1,
            steps,
            0,
            0,
            Duration.ZERO,
            0,
            0,
            0,
            false,
            Duration.ZERO,
            0,
            Duration.ZERO,
            Duration.ZERO,
            0),
        new Outcome.Output(OptionalLong.empty(), "", ""));
  }

  private static boolean reaches(
      Program program, Input seed, List<byte[]> tokens, long random, int runs) {
    Fuzzer fuzzer = new Fuzzer(List.of(seed), tokens, random);
    for (int run = 0; run < runs; run++) {
      Trial trial = fuzzer.next();
      FeedbackSink onlyBranches =
          new FeedbackSink() {
            @Override
            public void branch(long branch) {
              trial.sink().branch(branch);
            }
          };
      boolean compares = trial.extras().contains(Recording.Extra.COMPARISONS);
      if (program.run(trial.input().bytes(), compares ? trial.sink() : onlyBranches)) {
        return true;
      }
      fuzzer.learn(trial, 0, outcome(Outcome.Ending.EXITED, 10));
    }
    return false;
  }

  private static boolean equal(long left, long right, int width, FeedbackSink sink) {
    sink.comparison(
        Replacements.encode(left, width, false), Replacements.encode(right, width, false));
    return left == right;
  }

  private static ByteBuffer buffer(byte[] input) {
    return ByteBuffer.wrap(Arrays.copyOf(input, 64));
  }

  @Property(tries = 20, seed = "1")
  void passesNumbersOfEitherByteOrder(@ForAll long random) {
    Program program =
        (input, sink) -> {
          if (!equal(buffer(input).getInt(3), 0xCAFEBABE, 4, sink)) {
            return false;
          }
          sink.branch(1);
          return equal(
              buffer(input).order(ByteOrder.LITTLE_ENDIAN).getLong(12),
              0x1122334455667788L,
              8,
              sink);
        };
    assertThat(reaches(program, HELLO, List.of(), random, 30)).isTrue();
  }

  @Property(tries = 20, seed = "1")
  void passesALoopOverWidenedBytesThatRunsPastTheEnd(@ForAll long random) {
    String magic = "a-MISSISSIPPI-steamboat";
    Program program =
        (input, sink) ->
            IntStream.range(0, magic.length())
                .allMatch(
                    i -> equal(i < input.length ? input[i] & 0xFF : -1, magic.charAt(i), 4, sink));
    assertThat(reaches(program, text("xxxxxxxx"), List.of(), random, 200)).isTrue();
  }

  @Property(tries = 20, seed = "1")
  void passesAValueFarBeyondTheEnd(@ForAll long random) {
    Program program = (input, sink) -> equal(buffer(input).getInt(40), 0x5EED1E55, 4, sink);
    assertThat(reaches(program, text("hi"), List.of(), random, 100)).isTrue();
  }

  @Property(tries = 20, seed = "1")
  void givesAnInputTheLengthThatIsAskedFor(@ForAll long random) {
    Program program = (input, sink) -> equal(input.length, 5000, 8, sink);
    assertThat(reaches(program, HELLO, List.of(), random, 10)).isTrue();
  }

  @Property(tries = 20, seed = "1")
  void replacesAWordByALongerOneAndANumberInDigits(@ForAll long random) {
    Program program =
        (input, sink) -> {
          String[] words = new String(input, ISO_8859_1).split(" ", -1);
          sink.comparison(text(words[0] + "\0").bytes(), text("SUBSCRIBE\0").bytes());
          if (!words[0].equals("SUBSCRIBE") || words.length < 2 || !words[1].matches("\\d{1,9}")) {
            return false;
          }
          sink.branch(1);
          return equal(Integer.parseInt(words[1]), 987_654, 4, sink);
        };
    assertThat(reaches(program, text("GET 42 now"), List.of(), random, 30)).isTrue();
  }

  @Property(tries = 20, seed = "1")
  void onlyADictionaryPassesWhatNoComparisonShows(@ForAll long random) {
    Program program = (input, _) -> new String(input, ISO_8859_1).startsWith("sesame");
    assertThat(reaches(program, HELLO, List.of(text("sesame").bytes()), random, 1000)).isTrue();
    assertThat(reaches(program, HELLO, List.of(), random, 1000)).isFalse();
  }

  @Test
  void keepsSeedsAndNewsButNoFailure() {
    Fuzzer fuzzer = new Fuzzer(List.of(HELLO, text("second")), List.of(), 1);
    List<Trial> trials = Stream.generate(fuzzer::next).limit(7).toList();
    Outcome exited = outcome(Outcome.Ending.EXITED, 1);
    trials.subList(3, 7).forEach(trial -> trial.sink().branch(5));

    assertThat(fuzzer.learn(trials.get(0), 0, exited)).isTrue();
    assertThat(fuzzer.learn(trials.get(1), 0, exited)).isTrue();
    assertThat(fuzzer.learn(trials.get(2), 1, exited)).isTrue();
    assertThat(fuzzer.learn(trials.get(3), 1, outcome(Outcome.Ending.KILLED, 1))).isFalse();
    assertThat(fuzzer.learn(trials.get(4), 1, outcome(Outcome.Ending.TIMED_OUT, 1))).isFalse();
    assertThat(fuzzer.learn(trials.get(5), 0, exited)).isTrue();
    assertThat(fuzzer.learn(trials.get(6), 0, exited)).isFalse();

    assertThat(fuzzer.kept())
        .containsExactly(HELLO, text("second"), trials.get(2).input(), trials.get(5).input());
    assertThat(fuzzer.branches()).isEqualTo(1);
  }

  @Test
  void prefersCallPairsThenBranchesThenQuickInputs() {
    List<Input> seeds = Stream.of("slow", "dull", "edge", "pair").map(FuzzerTest::text).toList();
    Fuzzer fuzzer = new Fuzzer(seeds, List.of(), 1);
    for (int index = 0; index < seeds.size(); index++) {
      Trial trial = fuzzer.next();
      if (index == 2) {
        trial.sink().branch(1);
      }
      fuzzer.learn(trial, 0, outcome(Outcome.Ending.EXITED, index == 0 ? 1_000_000 : 10));
    }
    fuzzer.credit(text("pair"), 3);

    List<Input> parents =
        Stream.generate(fuzzer::next)
            .limit(2000)
            .map(trial -> requireNonNull(trial.parent()))
            .toList();

    assertThat(seeds.stream().map(seed -> Collections.frequency(parents, seed)))
        .isSorted()
        .doesNotHaveDuplicates();
  }

  @Property(tries = 30, seed = "1")
  void aSeedRepeatsItsTrialsWhateverIsCompared(
      @ForAll long random,
      @ForAll @Size(max = 40) byte[] seed,
      @ForAll @Size(max = 9) byte[] left,
      @ForAll @Size(max = 9) byte[] right) {
    Supplier<List<Input>> hunt =
        () -> {
          List<Input> tried = new ArrayList<>();
          Program program =
              (input, sink) -> {
                sink.branch(input.length % 7);
                sink.comparison(left, right);
                sink.comparison(Arrays.copyOf(input, left.length), left);
                IntStream.range(0, input.length % 5).forEach(_ -> sink.comparison(left, left));
                return !tried.add(new Input(input));
              };
          reaches(program, new Input(seed), List.of(), random, 300);
          return tried;
        };
    assertThat(hunt.get()).hasSize(300).isEqualTo(hunt.get());
  }

  @Test
  void noMutantOutgrowsTheLimit() {
    Fuzzer fuzzer = new Fuzzer(List.of(new Input(new byte[Input.MOST_BYTES])), List.of(), 1);
    fuzzer.learn(fuzzer.next(), 0, outcome(Outcome.Ending.EXITED, 1));
    assertThat(
            Stream.generate(fuzzer::next).limit(50).mapToInt(trial -> trial.input().length()).max())
        .hasValue(Input.MOST_BYTES);
  }
}
