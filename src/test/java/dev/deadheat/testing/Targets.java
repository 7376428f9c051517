package dev.deadheat.testing;

import dev.deadheat.model.Conditions;
import dev.deadheat.model.Launch;
import dev.deadheat.model.Recording;
import dev.deadheat.model.World;
import dev.deadheat.target.process.ProcessTarget;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** For tests that run single plans, without a hunt around them. */
public final class Targets {
  public static final Conditions UNRECORDED =
      new Conditions(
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
            false);
    OutputStream nowhere = OutputStream.nullOutputStream();
    return new ProcessTarget(launch, new World(0, 0, 0, 4), nowhere, nowhere, () -> false);
  }
}
