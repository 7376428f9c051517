import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.kernel.KernelTarget;

/**
 * Runs one workload in plain QEMU and under the plugin, with no holds.
 *
 * <p>Arguments: KERNEL MODULE|- DISK|- RUNS WORKLOAD [plain]. A plain run is in a QEMU with no plugin.
 */
void main(String[] words) {
  Path here = Path.of("").toAbsolutePath();
  Guest guest = new Guest(Path.of(words[0]), List.of(), words[2].equals("-") ? null : words[2]);
  Launch launch =
      new Launch(
          List.of(words[4]),
          here,
          null,
          null,
          null,
          words[1].equals("-") ? List.of() : List.of(words[1]),
          false,
          false,
          TestSetting.NONE,
          guest);
  int runs = Integer.parseInt(words[3]);
  Duration limit = Duration.ofSeconds(30);
  RunOptions conditions = new RunOptions(limit, limit, 0, Set.of(), Recording.NOTHING, null);
  Set<Recording.Extra> calls = Set.of(Recording.Extra.CALLS);
  Map<String, Recording> recordings = new LinkedHashMap<>();
  if (words.length == 5) {
  recordings.put("traced", Recording.NOTHING.with(calls));
  recordings.put("recorded", Recording.distinct(2048).with(calls));
  }
  OutputStream nowhere = OutputStream.nullOutputStream();
  try (KernelTarget target = KernelTarget.boot(launch, nowhere, nowhere, () -> false)) {
    long plain = measure("plain", runs, 0, () -> target.runUntouched(limit));
    recordings.forEach(
        (name, recording) ->
            measure(
                name,
                runs,
                plain,
                () ->
                    target.run(
                        Plan.of(Policy.nonPreemptive(0)),
                        conditions.withRecording(recording),
                        TraceSink.NONE)));
  }
}

/** Gives the median time. */
long measure(String name, int runs, long plain, Supplier<Outcome> run) {
  long[] times = new long[runs];
  int failures = 0;
  for (int i = 0; i < runs; i++) {
    long start = System.nanoTime();
    failures += run.get().ending() == Outcome.Ending.EXITED ? 0 : 1;
    times[i] = System.nanoTime() - start;
  }
  Arrays.sort(times);
  long median = times[runs / 2];
  System.out.printf(
      "  %-9s %7.1f ms  %5.2fx  failed %d of %d%n",
      name, median / 1e6, plain == 0 ? 1 : (double) median / plain, failures, runs);
  return median;
}
