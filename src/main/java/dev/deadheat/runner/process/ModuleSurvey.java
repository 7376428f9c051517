package dev.deadheat.runner.process;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.hookless.HooklessCode;
import dev.deadheat.binary.hookless.Imports;
import dev.deadheat.model.Phase;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.runner.protocol.Channel;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Tells the probe where each module may synchronise with no hook. */
final class ModuleSurvey {
  /** What the jobs of one hunt share, so that each module is read once. */
  static final class Results {
    private final Modules modules = new Modules();
    private final Map<String, HooklessCode.Marks> marks = new ConcurrentHashMap<>();
  }

  private final Channel channel;
  private final Supervisor supervisor;
  private final Results results;
  private int surveyed;

  ModuleSurvey(Channel channel, Supervisor supervisor, Results results) {
    this.channel = channel;
    this.supervisor = supervisor;
    this.results = results;
  }

  /** Returns whether there was a module to read. */
  boolean catchUp() {
    int count = channel.moduleCount();
    if (surveyed == count) {
      return false;
    }
    Imports imports = importsAmong(count);
    for (; surveyed < count; surveyed++) {
      String path = channel.modulePath(surveyed);
      HooklessCode.Marks marks = marksOf(path, imports).orElse(null);
      if (marks == null) {
        int kind = Imports.isRuntime(path) ? Probe.MODULE_RUNTIME : Probe.MODULE_FOREIGN;
        channel.describeModule(surveyed, kind, Collections.emptySortedMap());
      } else {
        int kind = marks.isPartlyHooked() ? Probe.MODULE_PARTLY_HOOKED : Probe.MODULE_HOOKED;
        channel.describeModule(surveyed, kind, marks.bySite());
      }
    }
    return true;
  }

  /** Empty unless it has compiled hooks. */
  private Optional<HooklessCode.Marks> marksOf(String path, Imports imports) {
    return results
        .modules
        .of(path)
        .filter(file -> !Imports.isRuntime(path) && Program.hasProbe(file))
        .flatMap(
            file ->
                supervisor.unlessStopped(
                    Phase.READING_CODE,
                    () ->
                        results.marks.computeIfAbsent(path, _ -> HooklessCode.of(file, imports))));
  }

  private Imports importsAmong(int count) {
    Imports imports = new Imports();
    for (int index = 0; index < count; index++) {
      String path = channel.modulePath(index);
      results.modules.of(path).ifPresent(file -> imports.add(path, file, Program.hasProbe(file)));
    }
    return imports;
  }
}
