package dev.deadheat.cli;

import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.runner.Target;
import dev.deadheat.runner.kernel.KernelTarget;
import dev.deadheat.runner.process.ProcessTarget;
import java.io.OutputStream;
import java.util.function.Supplier;

/**
 * The targets of a search, which show none of the program's output.
 *
 * @param twins makes a target like the first for each further job
 * @param launch gives the launch as the target has come to know it
 */
record Targets(Target first, Supplier<Target> twins, Supplier<Launch> launch)
    implements AutoCloseable {

  static Targets open(Launch launch, VirtualEnvironment virtualEnvironment, Supervisor supervisor) {
    OutputStream nowhere = OutputStream.nullOutputStream();
    if (launch.guest() != null) {
      KernelTarget kernel = KernelTarget.boot(launch, nowhere, nowhere, supervisor::mustStop);
      return new Targets(kernel, kernel::twin, () -> launch);
    }
    ProcessTarget target =
        new ProcessTarget(launch, virtualEnvironment, nowhere, nowhere, supervisor);
    return new Targets(target, target::twin, target::launch);
  }

  @Override
  public void close() {
    first.close();
  }
}
