package dev.deadheat.suite.cases;

import dev.deadheat.model.launch.Launch;
import java.util.List;
import java.util.Optional;

/** A test framework that is linked into its programs, and that can run some of their cases. */
interface Framework {
  /** By its libraries, or by the text of its help, which outlives strip. */
  boolean isIn(List<String> libraries, String constants);

  /** The same cases, with nothing that would differ from run to run. */
  default Launch steadied(Launch launch) {
    return launch;
  }

  /** The cases that the launch runs. Empty if the program does not answer. */
  List<String> list(Launch launch, Lister lister);

  /** The one case that the launch names, where that shows with no listing. */
  default Optional<String> soleCase(Launch launch) {
    return Optional.empty();
  }

  /** With these cases in place of its own choice. */
  Launch choosing(Launch launch, List<String> cases);

  /** The threads of a case that starts none. */
  default int baseThreads() {
    return 1;
  }
}
