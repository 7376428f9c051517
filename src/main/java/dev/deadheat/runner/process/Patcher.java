package dev.deadheat.runner.process;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.patch.PatchImage;
import dev.deadheat.runner.protocol.Channel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides for each module that the probe lists whether it is patched, and hands over its image. */
final class Patcher {

  private static final Pattern JIT_RUNTIME =
      Pattern.compile("/lib(jvm|node|v8|coreclr|monosgen|luajit|mozjs|julia)[.-][^/]*$");

  /** Added to a prebuilt module's number, to name its image for feedback. */
  private static final int SECOND_IMAGES = Probe.MAX_MODULES;

  private final Channel channel;
  private final Path handOver;
  private final Path scratch;
  private final Supervisor supervisor;
  private final List<String> wanted;
  private final boolean isFuzzed;
  private final boolean isPytest;
  private final PythonLibraries ofPython;
  private final boolean waitsForRequests;
  private final Map<String, Double> seenShares = new HashMap<>();
  private final Set<String> withoutCode = new HashSet<>();
  private @Nullable PatchCache cache;
  private int decided;

  Patcher(Channel channel, Path handOver, Path scratch, Launch launch, Supervisor supervisor) {
    this.supervisor = supervisor;
    this.channel = channel;
    this.handOver = handOver;
    this.scratch = scratch;
    wanted = launch.modules();
    isFuzzed = launch.isFuzzed();
    ofPython = new PythonLibraries(channel);
    isPytest = PytestPlugin.serves(launch);
    waitsForRequests = launch.client() == null && wanted.isEmpty() && !isFuzzed;
  }

  /**
   * Whether a process gets patches only if it asks. A prebuilt program does at its start, and one
   * that a script or a parent has executed does when it creates its first thread or enters a
   * sandbox.
   */
  boolean waitsForRequests() {
    return waitsForRequests;
  }

  /** Returns whether there was any to decide. By default all of a prebuilt program is patched. */
  boolean decideNewModules(boolean isPrebuilt) throws IOException {
    boolean defers = waitsForRequests && !(isPrebuilt && decided == 0);
    boolean hasDecided = decided < channel.moduleCount();
    for (; decided < channel.moduleCount(); decided++) {
      String path = channel.modulePath(decided);
      if (JIT_RUNTIME.matcher(path).find()) {
        throw new BadInputException(
            "the program loads " + Path.of(path).getFileName() + ", " + Program.JIT_RUNTIME);
      }
      if (channel.isPatchRequested(decided)) {
        decide(decided, true);
      } else if (defers) {
        channel.deferPatching(decided);
      } else {
        decide(decided, isPrebuilt);
      }
    }
    for (int index = 0; index < decided; index++) {
      if (channel.isPatchRequested(index)) {
        decide(index, true);
        hasDecided = true;
      }
    }
    return hasDecided;
  }

  private void decide(int index, boolean isPrebuilt) throws IOException {
    String path = channel.modulePath(index);
    boolean isWanted =
        wanted.isEmpty()
            ? isPrebuilt && !isOfInterpreter(path)
            : wanted.stream().anyMatch(name -> LoadedModule.isNamed(path, name));
    Path image = LoadedModule.isInterposed(path) ? null : imageOf(path, isWanted);
    if (image != null) {
      handOver(index + 1, image);
      if (isFuzzed && seenShares.containsKey(path) && new LoadedModule(path, true, 1).isOwn()) {
        handOver(
            index + 1 + SECOND_IMAGES,
            cache().get(Path.of(path), PatchImage.Hooks.ACCESSES_AND_FEEDBACK).image());
      }
    }
    channel.decidePatching(index, image != null);
  }

  private boolean isOfInterpreter(String path) {
    return LoadedModule.isOfInterpreter(path) || (isPytest && ofPython.includes(path));
  }

  private void handOver(int number, @Nullable Path image) throws IOException {
    if (image != null) {
      Files.createSymbolicLink(handOver.resolve("patch-" + number), image);
    }
  }

  private @Nullable Path imageOf(String path, boolean isWanted) throws IOException {
    Path file = Path.of(path);
    if (!(isWanted || isFuzzed) || !ElfFile.isElf(file)) {
      return null;
    }
    if (Program.hasProbe(ElfFile.open(file))) {
      return isFuzzed ? cache().get(file, PatchImage.Hooks.FEEDBACK).image() : null;
    }
    if (!isWanted) {
      return null;
    }
    PatchCache.Entry entry = cache().get(file, PatchImage.Hooks.ACCESSES);
    seenShares.put(path, entry.seenShare());
    if (entry.image() == null && entry.seenShare() == 1) {
      withoutCode.add(path);
    }
    return entry.image();
  }

  private PatchCache cache() {
    if (cache == null) {
      cache = new PatchCache(scratch, supervisor);
    }
    return cache;
  }

  List<LoadedModule> modules() {
    List<LoadedModule> modules = new ArrayList<>();
    for (int index = 0; index < channel.moduleCount(); index++) {
      String path = channel.modulePath(index);
      if (isPytest
          && index > 0
          && !channel.isPatched(index)
          && !channel.hasOwnHooks(index)
          && isOfInterpreter(path)) {
        continue;
      }
      boolean isPatched = channel.isPatched(index) && !channel.hasOwnHooks(index);
      double share =
          channel.hasOwnHooks(index) || withoutCode.contains(path)
              ? 1
              : isPatched ? seenShares.getOrDefault(path, 0.0) : 0;
      modules.add(new LoadedModule(path, isPatched, share));
    }
    return modules;
  }
}
