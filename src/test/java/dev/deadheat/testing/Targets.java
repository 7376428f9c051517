package dev.deadheat.testing;

import dev.deadheat.model.Deadline;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.runner.process.ProcessTarget;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** For tests that run single plans, without a hunt around them. */
public final class Targets {
  public static final RunOptions UNRECORDED =
      new RunOptions(
          Duration.ofMinutes(1), Duration.ofSeconds(5), 1 << 20, Set.of(), Recording.NOTHING, null);

  private Targets() {}

  public static ProcessTarget of(Path program) {
    Launch launch =
        new Launch(
            List.of(program.toString()),
            program.getParent(),
            null,
            null,
            null,
            List.of(),
            false,
            false,
            TestSetting.NONE,
            null);
    OutputStream nowhere = OutputStream.nullOutputStream();
    return new ProcessTarget(
        launch,
        new VirtualEnvironment(0, 0, 0, 4, VirtualEnvironment.LATEST_REVISION),
        nowhere,
        nowhere,
        new Supervisor(() -> false, Deadline.after(null)));
  }
}
