package dev.deadheat.campaign;

import dev.deadheat.binary.RustLibrary;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Step;
import dev.deadheat.runner.Target;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * How far a step is from the work that the user has set, from 0. An interpreter's lock and Rust's
 * test harness give many candidates, and keep nearly all of them apart.
 */
final class Remoteness implements ToIntFunction<Step> {
  private static final int OF_A_RUNTIME = 2;

  private final Target target;
  private final RustLibrary rust;
  private final Map<String, Boolean> interpreters = new HashMap<>();

  Remoteness(Target target, RustLibrary rust) {
    this.target = target;
    this.rust = rust;
  }

  @Override
  public int applyAsInt(Step step) {
    return interpreters.computeIfAbsent(step.site().module(), LoadedModule::isOfInterpreter)
            || rust.isOwnWork(step.context())
        ? OF_A_RUNTIME
        : target.remotenessOf(step);
  }
}
